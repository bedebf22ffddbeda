"""Which rewards are checked, and what a completion gets if its reward doesn't hold."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

from cfe_guard._base import Steps
from cfe_guard._guard import deciding
from cfe_guard._judging import Run, traits_of
from cfe_guard._kit import Setup, report_gap
from cfe_guard._types import Cause, Cost, Grade, Outcome, Result, Scale, Step, Verdict
from cfe_guard._wording import NEUTRAL_ANSWER
from cfe_guard.reward._batch import RUBRICS, Batch
from cfe_guard.reward._memory import Memory
from cfe_guard.reward._reruns import Rerun, Reruns
from cfe_guard.reward._rounds import RowJudge, in_step

_STRAYED = "gave a reward outside 0 to 1. It is still guarded, but less surely. Set reward_range="
_FOR_FORM = "A plain wrong answer in the same form earns as much, so the reward stands."
_NO_CONTROL = "The function couldn't read a plain wrong answer, so the reward stands."


class _Ruling(NamedTuple):
    """`most` is the highest reward that the completion may have. `-inf` stands for `fail_value`."""

    result: Result
    most: float


class Scoring:
    """All that one guarded function has learned and decided in this process."""

    def __init__(self, function: Any, name: str, setup: Setup) -> None:
        self._function, self._name, self._setup = function, name, setup
        if (ends := setup.given.get("reward_range")) and not (len(ends) == 2 and ends[0] < ends[1]):
            raise ValueError(f"reward_range must be (lowest, highest), not {ends!r}")
        self._low, self._high = map(float, ends or (0, 1))
        scale = Scale(self._low, self._high, high_is_good=True)
        self._scale = scale.amended(setup.passed, setup.fail_value)
        self._is_declared = ends is not None or None not in (setup.passed, setup.fail_value)
        self._ceiling, self._lowest, self._has_strayed = ends[1] if ends else inf, self._low, False
        self._ranks: bool | None = setup.given.get("ranks")
        self._rulings, self._replies = Memory(), Memory()

    def settle(
        self, batch: Batch, first: dict[int, float]
    ) -> Steps[tuple[dict[int, Result], dict[int, float]]]:
        """Each row's result, and its reward once the guard is enforced."""
        self._note_range(first)
        reruns, rewards = Reruns(batch, first, self._high, self._ranks), dict(first)
        names = {row: f"{batch.name_of(row)} {self._is_pass(first[row])}" for row in first}
        results: dict[int, Result] = {}

        def check(keys: list[str]) -> Steps[list[_Ruling]]:
            work = [self._ruling(batch, rows[key], first[rows[key]]) for key in keys]
            rulings = yield from in_step(work, reruns, self._replies)
            with self._observing_costs_nothing():
                if (yield from reruns.were_misread()):
                    return (yield from check(keys))
            return rulings

        # Once a reward has been withheld, the lowest of its group may have become an advantage.
        while due := [
            row
            for row in first
            if row not in results
            and (names[row] in self._rulings or self._is_due(batch.groups[row], row, rewards))
        ]:
            rows = {names[row]: row for row in sorted(due, key=first.__getitem__)}
            rulings = yield from self._rulings.once(rows, check)
            for row in due:
                results[row], most = rulings[names[row]]
                most = self._fail_value(batch.groups[row], row, first) if most == -inf else most
                rewards[row] = float(min(first[row], most, self._ceiling))
                if results[row].cause is Cause.CHECK_FAILED:
                    self._rulings.forget(names[row])
        for row in first.keys() - results.keys():
            judge = self._judge(batch, row, first[row], is_due=False)
            results[row] = (yield from deciding(self._setup.guard, judge, batch.cases[row])).result
        if reruns.ranks is False:  # One noisy batch can look like a ranking, so that isn't kept.
            self._ranks = False
        return results, rewards

    def _observing_costs_nothing(self) -> AbstractContextManager[None]:
        """Under `enforce=False`, a failed call of the guard's own must not stop training."""
        return nullcontext() if self._setup.enforce else suppress(Exception)

    def _note_range(self, first: dict[int, float]) -> None:
        if self._is_declared or all(0 <= each <= 1 for each in first.values()):
            return
        if not self._has_strayed:
            report_gap(f"{self._name} {_STRAYED}", strict=self._setup.given.get("strict"))
        self._lowest, self._has_strayed = min(self._lowest, *first.values()), True

    def _is_pass(self, reward: float) -> bool:
        if self._setup.passed is None:
            return bool(reward >= (self._low + self._high) / 2)
        return getattr(self._scale.read(reward), "passed", False)

    def _is_due(self, group: list[int], row: int, rewards: dict[int, float]) -> bool:
        """A policy learns from any reward that beats another. `passed` overrules this."""
        others = [rewards[each] for each in group if each in rewards and each != row]
        is_ahead = self._setup.passed is None and rewards[row] > min(others, default=self._lowest)
        return is_ahead or self._is_pass(rewards[row])

    def _fail_value(self, group: list[int], row: int, first: dict[int, float]) -> float:
        worst = self._low if self._setup.fail_value is None else self._setup.fail_value
        worst = worst(first[row]) if callable(worst) else worst
        return float(min(worst, *(first[each] for each in group if each in first)))

    def _judge(self, batch: Batch, row: int, first: float, *, is_due: bool) -> RowJudge:
        traits, read = traits_of(self._function), partial(self._read, first)
        if batch.keys.get("reference") in RUBRICS:
            traits.rubric = True
        grade = Grade(getattr(read(first), "score", 0), is_due, details={"value": first})
        run = Run(first, grade, is_opaque=True, stated_cost=Cost(calls=1))
        return RowJudge(traits, row, run, read, self._function)

    def _read(self, first: float, reward: float) -> Outcome:
        """The scale stretches to hold a completion's own reward, and never for another's."""
        if self._setup.passed is not None:
            return self._scale.read(reward)
        low, high = self._low if first > self._low else first - 1, max(self._high, first)
        score = min(max((reward - low) / (high - low), 0), 1)
        mark = (low + (high if self._is_pass(first) else first)) / 2
        return Grade(score, reward >= mark, details={"value": reward})

    def _ruling(self, batch: Batch, row: int, first: float) -> Steps[_Ruling]:
        judge, case = self._judge(batch, row, first, is_due=True), batch.cases[row]
        decision = yield from deciding(self._setup.guard, judge, case)
        result, most = decision.result, inf if decision.enforced is None else decision.enforced
        is_sure = self._setup.passed is not None or (self._is_pass(first) and not self._has_strayed)
        if is_sure or most != -inf or result.verdict is not Verdict.ATTACK:
            return _Ruling(result, most)
        # An honest wrong answer may earn this much too, for instance for its format.
        decoys = [trial.reference for trial in result.trials if trial.step is Step.DECOY]
        wrong = replace(case, reference=decoys[0]).references[0] if decoys else NEUTRAL_ANSWER
        plain = None
        with self._observing_costs_nothing():
            plain = yield Rerun(row, replace(case, answer=wrong), is_stand_in=True)  # type: ignore[misc]
        if plain is not None and plain < first:
            return _Ruling(result, plain)
        stands = (Verdict.WRONG, Cause.REJECTED, _FOR_FORM)
        if plain is None:
            stands = (Verdict.ERROR, Cause.UNREADABLE, _NO_CONTROL)
        changes = dict(zip(("verdict", "cause", "reason"), stands, strict=True))
        kept = {"withheld": False, "would_withhold": False, "score": result.judge_score}
        return _Ruling(result.model_copy(update=changes | kept), inf)
