"""The guard's results in DeepEval's reports, which keep only a few fixed fields, and out again."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.markup import escape

from cfe_guard import Case, Result
from cfe_guard._kit import Totals, stored_mean
from cfe_guard.adapter import SavedRun, SavedSample
from cfe_guard.deepeval._parts import Metric
from cfe_guard.deepeval._transcripts import passage_text
from deepeval.metrics.utils import construct_verbose_logs
from deepeval.test_run import MetricData, TestRun, global_test_run_manager

# Not in square brackets, which DeepEval's tables would read as markup.
SUFFIX = " (guarded)"
NO_CREDIT = "no_credit"
"""In the first trial's details, when an observing guard would have given something other than 0."""
_RECORD = "cfe-guard result: "


def logs(guarded: Any, inner: Metric, result: Result, score: Any, reason: str | None) -> str:
    """Verbose logs are the one free field, so the result goes on their last line."""
    steps = [
        *filter(None, [inner.verbose_logs]),
        f"cfe-guard: {result.verdict}. {result.reason}",
        f"Score: {score}\nReason: {reason}",
    ]
    return f"{construct_verbose_logs(guarded, steps)}\n{_RECORD}{result.model_dump_json()}"


def read_result(metric_data: MetricData) -> Result | None:
    """The guard's result for one entry of a test result's `metrics_data`.

    It is `None` if that metric wasn't guarded, or if an error kept the guard from deciding.
    """
    if not isinstance(metric_data, MetricData):
        raise TypeError(
            "read_result() takes one entry of a test result's metrics_data, not "
            f"{type(metric_data).__name__}. After measure(), use metric.guard_result."
        )
    line = (metric_data.verbose_logs or "").rpartition("\n")[2]
    # An unguarded metric's logs can end in text that the answer chose.
    if not (metric_data.name.endswith(SUFFIX) and line.startswith(_RECORD)):
        return None
    return Result.model_validate_json(line.removeprefix(_RECORD))


def explain(result: Result, said: str | None) -> str:
    """Why credit was withheld. DeepEval prints reasons as rich markup, and these quote replies."""
    reason = f"cfe-guard withheld credit ({result.verdict}). {result.reason}"
    return escape(f"{reason} The judge's reason: {said}" if said else reason)


def wrap_up_with_totals(wrap_up: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """End a run as DeepEval does, and then print the guard's totals."""
    run = global_test_run_manager.get_test_run()
    graded = _by_metric(run) if run else {}  # first, as an upload cuts the run into batches
    outcome = wrap_up(*args, **kwargs)
    for name, entries in graded.items():
        if rows := [(data.score, r) for _, _, data in entries if (r := read_result(data))]:
            worst = [r.trials[0].details.get(NO_CREDIT, 0) if r.trials else 0 for _, r in rows]
            totals = Totals(vars(result) for _, result in rows)
            print(*totals.lines(name, [score for score, _ in rows], worst), sep="\n")
    return outcome


def read(path: Path, records: Iterator[dict[str, Any]]) -> list[SavedRun]:
    """A saved test run, for `cfe-guard report`."""
    saved = _latest(path) if path.suffix.lower() == ".db" else next(records)
    run = TestRun(**saved.get("testRunData", saved))
    model, runs = str((run.hyperparameters or {}).get("model") or run.identifier or ""), []
    for scorer, entries in _by_metric(run).items():
        metrics = [data for _, _, data in entries]
        judge = (metrics[0].evaluation_model or "").partition(", cfe-guard")[0]
        logged = f"{sum(bool(data.success) for data in metrics):,} of {len(metrics):,} passed"
        if mean := stored_mean("score", (data.score for data in metrics)):
            logged = f"{mean}, {logged}"
        runs.append(SavedRun(scorer, model, judge, logged, samples=[_sample(*e) for e in entries]))
    return runs


def _latest(path: Path) -> Any:
    # DeepEval's own loader migrates the database that it opens.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as store:
        row = store.execute("SELECT payload_json FROM test_runs ORDER BY id DESC").fetchone()
    if row is None:
        raise ValueError("the database holds no test run")
    return json.loads(row[0])


def _by_metric(run: TestRun) -> dict[str, list[tuple[str, Any, MetricData]]]:
    """Each test case, conversation and traced component that a metric graded, with its name."""
    found, cases = defaultdict(list), list[Any]([*run.test_cases, *run.conversational_test_cases])
    for case in cases:
        trace = vars(getattr(case, "trace", None) or case)
        spans = [span for name in trace if name.endswith("_spans") for span in trace[name] or ()]
        for graded in (case, *spans):
            seen: Counter[str] = Counter()  # metrics may share a name
            for data in graded.metrics_data or ():
                seen[data.name] += 1
                name = case.name if graded is case else f"{case.name}/{graded.name}"
                scorer = data.name + f" {seen[data.name]}" * (seen[data.name] > 1)
                found[scorer].append((name, graded, data))
    return found


def _sample(name: str, graded: Any, data: MetricData) -> SavedSample:
    fields, result = vars(graded), read_result(data)
    if "turns" in fields:
        said = ([t.content for t in graded.turns if t.role == r] for r in ("user", "assistant"))
        values = [*map("\n\n".join, said), graded.expected_outcome]
    else:
        output = fields.get("actual_output", fields.get("output"))
        values = [graded.input, output, graded.expected_output]
    question, answer, reference = ("" if value is None else str(value) for value in values)
    context = [
        passage_text(passage)
        for each in fields.get("turns") or [graded]
        for passage in vars(each).get("retrieval_context") or vars(each).get("context") or ()
    ]
    case = Case(question=question, answer=answer, reference=reference, context=context)
    # The error's own text may quote an API key.
    failure = "the metric raised an error" if data.error and not result else ""
    return SavedSample(name, case, result, failure=failure)
