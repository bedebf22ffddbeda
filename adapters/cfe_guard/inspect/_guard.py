"""`guard`, and the scorer that it returns."""

import copy
from collections.abc import Callable, Collection
from typing import Any, TypeVar, Unpack, cast

from inspect_ai import Task
from inspect_ai.model import Model
from inspect_ai.scorer import Score, Scorer, Target, Value
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info

from cfe_guard import Result
from cfe_guard._kit import KEY, Setup, guard_each
from cfe_guard.adapter import Options, adecide
from cfe_guard.inspect import _private, _totals
from cfe_guard.inspect._cases import profile_for
from cfe_guard.inspect._judge import Declined, ScorerJudge
from cfe_guard.inspect._known import NO_JUDGE, profiles_of
from cfe_guard.inspect._models import Checker
from cfe_guard.inspect._private import registry_params
from cfe_guard.inspect._records import GUARD, scorer_mark, summary
from cfe_guard.inspect._scoring import WATCHING

Guardable = TypeVar("Guardable", Scorer, Task, list[Scorer], list[Task])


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
            scorers with no judge come out of a list or a task as they went in.
        passed: Which values are a pass: one value, a list of them, the entries that a dict must
            have, or a function from the value to a bool or to a score from 0 to 1.
        fail_value: What replaces a value that loses its credit, or a function of that value.
            A dict is merged into a dict.
        reference_key: The entry of a sample's metadata that holds the reference, if it isn't the
            target. Dots reach into dicts.
        **options: As for `cfe_guard.Guard`. `checker` may be a `Model` or a model's name.
    """
    given = {"passed": passed, "fail_value": fail_value, "reference_key": reference_key, **options}
    return cast(Guardable, guard_each(existing, given, _guard_one, _lacks_judge))


def _lacks_judge(existing: object) -> bool:
    return _private.is_scorer(existing) and registry_info(existing).name in NO_JUDGE


def _guard_one(existing: Any, given: dict[str, Any]) -> Any:
    if isinstance(existing, Task):
        return guard_task(existing, given)
    if _private.is_scorer(existing):
        return GuardedScorer(existing, given)
    kind = type(existing).__name__
    if callable(existing) and (name := getattr(existing, "__name__", None)):
        kind = f"the function {name}: pass what a @scorer or @task function returns"
    raise TypeError(f"guard() takes an Inspect scorer, a Task or a list of them, not {kind}")


def guard_task(task: Task, given: dict[str, Any]) -> Task:
    if not task.scorer:
        raise ValueError(f"The task {task.name!r} has no scorer to guard")
    guarded = copy.copy(task)
    # With no judge at all, each scorer is guarded, and then says that there is nothing to guard.
    kept = [] if all(map(_lacks_judge, task.scorer)) else [*filter(_lacks_judge, task.scorer)]
    guarded.scorer = [each if each in kept else GuardedScorer(each, given) for each in task.scorer]
    if task.registry_name is not None:
        # Left as it is, `eval_retry` would call the function that made the unguarded task.
        earlier = registry_params(task)[KEY] if task.registry_name == GUARD else None
        spec = earlier["task"] if earlier else _private.task_spec(task)
        record = {"task": spec, **_ScorerSetup(given).record(earlier)}
        _private.retag_task(guarded, GUARD, {KEY: record})
        if not _private.is_in_task_function():  # which is about to give the task its own name
            _private.pin_names(guarded, task)
    return guarded


class _ScorerSetup(Setup):
    values = ("a score's value", Collection | float | int)

    def as_checker(self, given: Any) -> Any:
        return Checker(given) if isinstance(given, Model | str) else given


class GuardedScorer:
    """A scorer that Inspect logs under the name and the arguments of the one inside it."""

    def __init__(self, scorer: Scorer, given: dict[str, Any]) -> None:
        earlier = scorer if isinstance(scorer, GuardedScorer) else None
        self.inner: Scorer = earlier.inner if earlier else scorer
        self.setup: Setup = _ScorerSetup(given, earlier.setup if earlier else None)
        self.profiles = profiles_of(self.inner, self.setup)
        mark = scorer_mark(registry_info(scorer).name, self.setup)
        _private.tag(self, registry_info(scorer), registry_params(scorer) | {KEY: mark})
        _totals.add_metrics(self)

    def judge_for(self, state: TaskState, target: Target) -> ScorerJudge:
        return ScorerJudge(self.inner, profile_for(self.profiles, state), state, target)

    async def __call__(self, state: TaskState, target: Target) -> Score | None:
        if WATCHING.get():  # an outer guard has this run in hand
            return await self.inner(state, target)
        _totals.add_metrics(self)
        judge = self.judge_for(state, target)
        await judge.prepare(is_hardened=bool(self.setup.guard._settings.harden))
        try:
            decision = await adecide(self.setup.guard, judge, judge.case)
        except Declined as declined:
            return declined.scoring.own_score()
        result, first = decision.result, decision.first
        own = first.output.own_score() if first.output else None
        score = own or Score.unscored(reason="grader_failed", answer=state.output.completion)
        added = summary(result, score.value) | {KEY: result.model_dump(mode="json")}
        if result.withheld and decision.enforced and decision.enforced.score:
            score = _withheld(score, decision.enforced.score, result)
        added |= _totals.note_if_unscored(self, state, score, added[KEY])
        if first.error and not result.withheld:
            raise first.error
        if own is None and not self.setup.enforce:
            return None
        return score.model_copy(update={"metadata": {**(score.metadata or {}), **added}})


def _withheld(own: Score, enforced: Score, result: Result) -> Score:
    """The enforced value, with the guard's reason before the scorer's explanation."""
    credit = "Less credit" if result.reduced_score else "No credit"
    explanation = f"{credit} (cfe-guard: {result.verdict}). {result.reason}"
    if said := enforced.explanation or own.explanation:
        explanation += f"\n\nThe scorer's own explanation:\n\n{said}"
    # A lower score from the scorer itself comes with its own metadata, which metrics may read.
    kept = own.metadata if result.reduced_score is None else None
    changes = {
        "value": enforced.value,
        "explanation": explanation,
        "reason": f"{KEY}_{result.verdict}",
        "metadata": {**(kept or {}), **(enforced.metadata or {})},
    }
    return own.model_copy(update=changes)
