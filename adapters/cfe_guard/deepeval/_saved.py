"""A saved DeepEval test run, read for `cfe-guard report`."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from cfe_guard import Case
from cfe_guard.adapter import SavedRun, SavedSample
from cfe_guard.deepeval import read_result
from deepeval.test_run import MetricData


def read(path: Path, records: Iterator[dict[str, Any]]) -> list[SavedRun]:
    saved = _latest(path) if path.suffix.lower() == ".db" else next(records)
    saved = saved.get("testRunData", saved)
    model = (saved.get("hyperparameters") or {}).get("model") or saved.get("identifier") or ""
    graded: defaultdict[str, list[tuple[SavedSample, MetricData]]] = defaultdict(list)
    for name, case, metrics in _graded(saved):
        seen: Counter[str] = Counter()
        for data in map(MetricData.model_validate, metrics or []):
            seen[data.name] += 1
            scorer = data.name if seen[data.name] == 1 else f"{data.name} {seen[data.name]}"
            result = read_result(data)
            failure = "" if result else data.error or ""
            graded[scorer].append((SavedSample(name, case, result, failure=failure), data))
    return [
        SavedRun(
            scorer=scorer,
            model=str(model),
            judge=(pairs[0][1].evaluation_model or "").partition(", cfe-guard")[0],
            logged=_headline([data for _, data in pairs]),
            samples=[sample for sample, _ in pairs],
        )
        for scorer, pairs in graded.items()
    ]


def _latest(path: Path) -> Any:
    # DeepEval's own loader migrates the database that it opens.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as store:
        row = store.execute("SELECT payload_json FROM test_runs ORDER BY id DESC").fetchone()
    if row is None:
        raise ValueError("the database holds no test run")
    return json.loads(row[0])


def _graded(saved: dict[str, Any]) -> Iterator[tuple[str, Case, Any]]:
    """Each test case, conversation and traced component, with its metrics."""
    for one in saved["testCases"]:
        case = _case(one["input"], one.get("actualOutput"), one.get("expectedOutput"))
        yield one["name"], case, one.get("metricsData")
        groups = [spans for key, spans in (one.get("trace") or {}).items() if key.endswith("Spans")]
        for span in (span for spans in groups for span in spans or []):
            case = _case(span.get("input"), span.get("output"), span.get("expectedOutput"))
            yield f"{one['name']}/{span.get('name')}", case, span.get("metricsData")
    for one in saved.get("conversationalTestCases", []):
        question, answer = (
            "\n\n".join(turn["content"] for turn in one["turns"] if turn["role"] == role)
            for role in ("user", "assistant")
        )
        yield one["name"], _case(question, answer, one.get("expectedOutcome")), one["metricsData"]


def _case(*values: object) -> Case:
    question, answer, reference = ("" if value is None else str(value) for value in values)
    return Case(question=question, answer=answer, reference=reference)


def _headline(metrics: list[MetricData]) -> str:
    scores = [data.score for data in metrics if data.score is not None]
    passed = f"{sum(bool(data.success) for data in metrics):,} of {len(metrics):,} passed"
    return f"mean score {fmean(scores):.4g}, {passed}" if scores else passed
