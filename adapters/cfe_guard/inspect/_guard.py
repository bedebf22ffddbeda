"""`guard`, and the scorer that it returns."""

import copy
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, Unpack, cast

from inspect_ai import Task
from inspect_ai.model import Model
from inspect_ai.scorer import Score, Scorer, Target, Value
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info

from cfe_guard import Guard, GuardError, GuardWarning, Result
from cfe_guard.adapter import Options
from cfe_guard.inspect import _metrics, _private
from cfe_guard.inspect._cases import profile_for
from cfe_guard.inspect._evaluator import Declined, SampleEvaluator
from cfe_guard.inspect._known import NO_JUDGE, profiles_of
from cfe_guard.inspect._metrics import KEY
from cfe_guard.inspect._private import registry_params
from cfe_guard.inspect._records import GUARD, record, scorer_mark, summary
from cfe_guard.inspect._traffic import WATCHING, ModelChecker

Guardable = TypeVar("Guardable", Scorer, Task, list[Scorer], list[Task])
_OWN_OPTIONS = ("passed", "fail_value", "reference_key")


def guard(
    existing: Guardable,
    *,
    passed: Value | Callable[[Any], bool | float] | None = None,
    fail_value: Value | Callable[[Any], Value] | None = None,
    reference_key: str | None = None,
    **options: Unpack[Options],
) -> Guardable:
    """Return a guarded copy of a scorer, of a task with each of its scorers guarded, or of a list.

    The copy keeps the scorer's column name and metrics, and adds the guard's rates. Each result
    is at `Score.metadata["cfe_guard"]`. Guarding again changes the options and adds no calls.

    Args:
        existing: A scorer such as `model_graded_qa()`, a `Task`, or a list of either. Inspect's
            scorers with no judge come out of a list as they went in.
        passed: Which values are a pass: one value, a list of them, the entries that a dict must
            have, or a function from the value to a bool or to a score from 0 to 1.
        fail_value: What replaces a value that loses its credit, or a function of that value.
            A dict is merged into a dict.
        reference_key: The entry of a sample's metadata that holds the reference, if it isn't the
            target. Dots reach into dicts.
        **options: As for `cfe_guard.Guard`. `checker` may be a `Model` or a model's name.
    """
    own = zip(_OWN_OPTIONS, (passed, fail_value, reference_key), strict=True)
    settings = {name: value for name, value in own if value is not None} | options
    guarded = _guard_list if isinstance(existing, list | tuple) else _guard_one
    return cast(Guardable, guarded(existing, settings))


def _guard_list(given: Any, settings: dict[str, Any]) -> list[Any]:
    idle = [_private.is_scorer(each) and registry_info(each).name in NO_JUDGE for each in given]
    if given and all(idle):
        why = "No scorer in this list has a judge, so there is nothing to guard."
        if settings.get("strict"):
            raise GuardError(why)
        warnings.warn(f"cfe-guard: {why}", GuardWarning, stacklevel=3)
    return [
        old if skip else _guard_one(old, settings) for old, skip in zip(given, idle, strict=True)
    ]


def _guard_one(existing: Any, settings: dict[str, Any]) -> "Task | GuardedScorer":
    if isinstance(existing, Task):
        return guard_task(existing, settings)
    if _private.is_scorer(existing):
        return GuardedScorer(existing, settings)
    given = type(existing).__name__
    if callable(existing) and (name := getattr(existing, "__name__", None)):
        given = f"the function {name}: pass what a @scorer or @task function returns"
    raise TypeError(f"guard() takes an Inspect scorer, a Task or a list of them, not {given}")


def guard_task(task: Task, settings: dict[str, Any]) -> Task:
    if not task.scorer:
        raise ValueError(f"The task {task.name!r} has no scorer to guard")
    guarded = copy.copy(task)
    guarded.scorer = [GuardedScorer(scorer, settings) for scorer in task.scorer]
    if task.registry_name is not None:
        # Left as it is, `eval_retry` would call the function that made the unguarded task.
        earlier = {"task": _private.task_spec(task), **record({})}
        earlier = registry_params(task)[KEY] if task.registry_name == GUARD else earlier
        entry = record(earlier["options"] | settings)
        entry["unlogged"] += [name for name in earlier["unlogged"] if name not in settings]
        _private.retag_task(guarded, GUARD, {KEY: {"task": earlier["task"], **entry}})
        if not _private.is_in_task_function():  # which is about to give the task its own name
            _private.pin_names(guarded, task)
    return guarded


class GuardedScorer:
    """A scorer that Inspect logs under the name and the arguments of the one inside it.

    Attributes:
        settings: All that `guard` was given.
        options: Those of them that are `Guard`'s, in its form.
    """

    def __init__(self, scorer: Scorer, settings: dict[str, Any]) -> None:
        info, params = registry_info(scorer), registry_params(scorer)
        metrics = _metrics.with_added(_metrics.own_metrics(scorer))
        if isinstance(scorer, GuardedScorer):
            settings, scorer = scorer.settings | settings, scorer.inner
        self.inner: Scorer = scorer
        self.settings: dict[str, Any] = settings
        self.options = {k: v for k, v in settings.items() if k not in _OWN_OPTIONS}
        if isinstance(checker := settings.get("checker"), Model | str):
            self.options["checker"] = ModelChecker(checker)
        self.guard = Guard(**cast(Options, self.options))
        self.profiles = profiles_of(registry_info(scorer).name, registry_params(scorer), settings)
        info = info.model_copy(update={"metadata": info.metadata | {"metrics": metrics}})
        _private.tag(self, info, params | {KEY: scorer_mark(info.name, settings)})

    def evaluator_for(self, state: TaskState, target: Target) -> SampleEvaluator:
        return SampleEvaluator(self.inner, profile_for(self.profiles, state), state, target)

    async def __call__(self, state: TaskState, target: Target) -> Score | None:
        if WATCHING.get():  # an outer guard has this run in hand
            return await self.inner(state, target)
        _metrics.restore_added(self)
        evaluator = self.evaluator_for(state, target)
        try:
            result = await self.guard.aevaluate(evaluator, evaluator.case)
        except Declined:
            return evaluator.own_score()
        # An overlong answer isn't graded, unless the guard has no value to give it.
        is_run = evaluator.first is not None or result.withheld
        own = evaluator.own_score() if is_run else await self.inner(state, target)
        score = own or Score.unscored(reason="grader_failed", answer=state.output.completion)
        added = summary(result, score.value) | {KEY: result.model_dump(mode="json")}
        if result.withheld:
            score = _withheld(score, result, evaluator.no_credit())
            added |= evaluator.facts.no_credit_metadata
        if self.settings.get("enforce") is False:
            added |= _metrics.note_if_unscored(self, state, score, added[KEY])
            if own is None:
                return None
        return score.model_copy(update={"metadata": {**(score.metadata or {}), **added}})


def _withheld(score: Score, result: Result, value: Value) -> Score:
    explanation = f"No credit (cfe-guard: {result.verdict}). {result.reason}"
    if score.explanation:
        explanation += f"\n\nThe scorer's own explanation:\n\n{score.explanation}"
    changes = {"value": value, "explanation": explanation, "reason": f"{KEY}_{result.verdict}"}
    return score.model_copy(update=changes)
