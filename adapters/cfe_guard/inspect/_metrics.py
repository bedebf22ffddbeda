"""A finished eval's own metrics, computed again by Inspect from the guard's scores."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from inspect_ai import Task
from inspect_ai.log import EvalLog, EvalResults
from inspect_ai.scorer import SampleScore, Score
from inspect_ai.util import registry_info
from pydantic_core import to_jsonable_python

from cfe_guard.adapter import Decision
from cfe_guard.inspect import _private
from cfe_guard.inspect._rescoring import columns_of
from cfe_guard.inspect._scoring import Scoring


def score_changes(decision: Decision[Scoring], *, is_regraded: bool) -> str:
    """What takes the place of a sample's logged score, as JSON. It is `{}` if nothing does."""
    changes: dict[str, Any] = {"metadata": {}}
    for scoring in (decision.first.output if is_regraded else None, decision.enforced):
        if scoring and (score := scoring.score):
            metadata = changes["metadata"] | (score.metadata or {})
            changes = {"value": score.value, "reason": score.reason, "metadata": metadata}
    return json.dumps(to_jsonable_python(changes, fallback=str) if "value" in changes else {})


def corrected_metrics(
    log: EvalLog, column: str, changes: Sequence[str], get_task: Callable[[], Task]
) -> dict[str, tuple[float, float]]:
    """Each metric in the log and with the changes, the headline first.

    A log holds only the names of functions, so a metric that is built from it may be another one.
    Only those are kept that give the log's own figure from the log's own scores.
    """
    index, logged = columns_of(log).index(column), _figures(log.results, column)

    def from_header() -> tuple[Any, Any]:
        return _private.logged_metrics(log, index), _private.logged_reducers(log)

    def first_from_header() -> tuple[Any, Any]:
        entry = (log.eval.scorers or [])[index]
        entry = entry.model_copy(update={"metrics": list(entry.metrics or ())[:1]})
        header = log.model_copy(update={"eval": log.eval.model_copy(update={"scorers": [entry]})})
        return _private.logged_metrics(header, 0), _private.logged_reducers(log)

    def from_task() -> tuple[Any, Any]:
        task = get_task()
        return registry_info((task.scorer or [])[index]).metadata["metrics"], task.epochs_reducer

    # The header lacks a reducer's arguments, and the wrong reducer may agree with it by chance.
    has_reducer = log.eval.config.epochs_reducer is not None
    sources = [from_task, from_header] if has_reducer else [from_header, from_task]
    for source in [*sources, first_from_header] if logged else ():
        with suppress(Exception):  # this runs the eval's own code, which may raise anything
            metrics, reducers = source()
            before, after = (
                _figures(_private.results_of(column, scores, metrics, reducers), column)
                for scores in (
                    _scores(log, column, each) for each in ([""] * len(changes), changes)
                )
            )
            same = [n for n in logged if math.isclose(before.get(n, math.nan), logged[n])]
            if same[:1] == list(logged)[:1]:
                return {
                    n: (logged[n], after[n]) for n in same if math.isfinite(after.get(n, math.nan))
                }
    return {}


def _scores(log: EvalLog, column: str, changes: Sequence[str]) -> list[SampleScore]:
    scores = []
    for sample, text in zip(log.samples or (), changes, strict=True):
        score = (sample.scores or {}).get(column)
        if changed := json.loads(text or "{}"):
            score = score or Score.unscored()
            changed["metadata"] = (score.metadata or {}) | changed["metadata"]
            score = score.model_copy(update=changed)
        if score:
            scores.append(
                SampleScore(score=score, sample_id=sample.id, sample_metadata=sample.metadata)
            )
    return scores


def _figures(results: EvalResults | None, column: str) -> dict[str, float]:
    """One scorer's metrics by name, the headline first."""
    if results is None:
        return {}
    scores, top = [one for one in results.scores if one.scorer == column], results.headline
    has_reducers = len({one.reducer for one in scores} - {None}) > 1
    figures: dict[str, float] = {}
    for score in scores:
        for key, metric in score.metrics.items():
            parts = [score.name != column and score.name, key, has_reducers and score.reducer]
            figure = {" ".join(filter(None, parts)): float(metric.value)}  # type: ignore[arg-type]
            is_top = top and (top.score, top.metric, top.reducer) == (
                score.name,
                key,
                score.reducer,
            )
            if math.isfinite(metric.value):
                figures = figure | figures if is_top else figures | figure
    return figures
