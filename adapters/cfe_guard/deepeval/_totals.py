"""The guard's totals, printed as each of DeepEval's runs ends."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any

from cfe_guard import Result
from cfe_guard.deepeval._records import read_result
from deepeval.test_run import MetricData, TestRun, global_test_run_manager
from deepeval.utils import get_is_running_deepeval

NO_CREDIT = "no_credit"
"""In the first trial's details, when an observing guard would have given something other than 0."""


def _entries(run: TestRun) -> Iterator[MetricData]:
    cases: list[Any] = [*run.test_cases, *run.conversational_test_cases]
    for case in cases:
        trace = vars(getattr(case, "trace", None) or case)
        spans = [span for name in trace if name.endswith("_spans") for span in trace[name] or ()]
        for graded in (case, *spans):
            yield from graded.metrics_data or ()


def _mean(scores: list[float | None]) -> str:
    """DeepEval leaves a test case with an error out of its mean."""
    given = [score for score in scores if score is not None]
    return f"{fmean(given):.2f}" if given else "none"


def _enforced(data: MetricData, result: Result) -> float | None:
    if result.withheld or not result.would_withhold:
        return data.score
    return float(result.trials[0].details.get(NO_CREDIT, 0))


def _totals(entries: list[MetricData]) -> Iterator[str]:
    by_metric: defaultdict[str, list[tuple[MetricData, Result]]] = defaultdict(list)
    for data in entries:
        if result := read_result(data):
            by_metric[data.name].append((data, result))
    for name, rows in by_metric.items():
        results = [result for _, result in rows]
        yield (
            f"cfe-guard: {name}: mean score {_mean([data.score for data, _ in rows])} as it "
            f"stands, {_mean([_enforced(*row) for row in rows])} with the guard enforcing. "
            f"Of {len(rows)}: {sum(each.would_withhold for each in results)} flagged, "
            f"{sum(each.withheld for each in results)} withheld, "
            f"{sum(bool(each.gaps) for each in results)} with a gap in protection."
        )
        for gap, count in Counter(gap for each in results for gap in each.gaps).items():
            yield f"  Gap in {count}: {gap}"


def with_gaps(reason: str | None, result: Result) -> str | None:
    """`deepeval test run` hides warnings, and with `-n` it may end without importing the guard."""
    if result.gaps and get_is_running_deepeval():
        return " ".join([reason or "", "cfe-guard:", *result.gaps]).strip()
    return reason


def wrap_up_with_totals(wrap_up: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    run = global_test_run_manager.get_test_run()
    entries = list(_entries(run)) if run else []  # first, as an upload cuts the run into batches
    outcome = wrap_up(*args, **kwargs)
    for line in _totals(entries):
        print(line)
    return outcome
