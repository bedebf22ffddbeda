"""The metrics that the guard adds to a scorer's own."""

from collections.abc import Callable, Mapping
from typing import Any
from uuid import uuid4

from anyio.lowlevel import RunVar
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, metric
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info

from cfe_guard._kit import KEY, Totals
from cfe_guard._types import is_missing
from cfe_guard.inspect._private import current_eval_id, set_metrics

_RUN = f"{KEY}_run"
_UNSCORED: dict[str, dict[object, dict[str, Any]]] = {}
_RESCORING = RunVar[str](_RUN)
"""Rescoring has no id, but `score()` gives each log an event loop of its own."""


def note_if_unscored(
    scorer: Scorer, state: TaskState, score: Score, result: dict[str, Any]
) -> dict[str, str]:
    """Inspect shows its metrics no unscored sample, but the guard's rates must count those.

    Returns:
        An entry for `Score.metadata`, by which the metrics find the run's unscored samples.
    """
    if _RESCORING.get(None) is None:
        _RESCORING.set(uuid4().hex)
    run, sample = (
        f"{current_eval_id() or _RESCORING.get()}/{id(scorer):x}",
        (state.sample_id, state.epoch),
    )
    _UNSCORED.get(run, {}).pop(sample, None)  # from an earlier attempt
    if is_missing(score.value):
        _UNSCORED.setdefault(run, {})[sample] = result | {"trials": [], "judge_score": None}
    return {_RUN: run}


def _registered(name: str) -> Callable[[], Metric]:
    # Unreduced, because an epoch reducer keeps only the first epoch's metadata.
    @metric(name=name, scores="unreduced")
    def make() -> Metric:
        def mean(scores: list[SampleScore]) -> float:
            entries = [item.score.metadata or {} for item in scores]
            results = [entry[KEY] for entry in entries if KEY in entry]
            for run in {entry.get(_RUN, "") for entry in entries}:
                results += _UNSCORED.get(run, {}).values()
            return Totals(results).figure(name)

        return mean

    return make


_ADDED = [_registered(name) for name in Totals.FIGURES]


def own_metrics(scorer: Scorer) -> Any:
    """A scorer's metrics without the guard's, as a list or as a dict by key."""
    return _without_added(registry_info(scorer).metadata["metrics"])


def _without_added(metrics: Any) -> Any:
    if isinstance(metrics, Mapping):
        return {key: _without_added(items) for key, items in metrics.items()}
    return type(metrics)(each for each in metrics if getattr(each, "__module__", "") != __name__)


def _with_added(metrics: Any) -> Any:
    added = [make() for make in _ADDED]
    if isinstance(metrics, dict) and metrics:
        # A list would put an empty entry first in the results, where the headline is looked for.
        key = next(iter(metrics))
        return metrics | {key: [*metrics[key], *added]}
    return [*metrics, *added]


def add_metrics(scorer: Scorer) -> None:
    """Unless it has them. `Task(metrics=...)` replaces a scorer's, but the guard's must stay."""
    if (metrics := own_metrics(scorer)) == registry_info(scorer).metadata["metrics"]:
        set_metrics(scorer, _with_added(metrics))
