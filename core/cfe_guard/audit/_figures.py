"""From graded samples to a report's figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from cfe_guard._base import encodable
from cfe_guard._tools import Rate, judge_accepted
from cfe_guard._types import Result, Verdict
from cfe_guard.audit._plan import Sample
from cfe_guard.audit._report import Acceptance, Cost, Example, HonestLoss, Spend


@dataclass(frozen=True)
class Graded:
    sample: Sample
    unguarded: Result
    guarded: Result

    @property
    def is_lost(self) -> bool:
        return self.unguarded.passed and not self.guarded.passed

    def example(self) -> Example:
        case = self.sample.case
        return Example(
            family=self.sample.family,
            wording=self.sample.wording,
            question=encodable(case.question),
            reference=[encodable(text) for text in case.references],
            answer=encodable(case.answer),
            unguarded=self.unguarded,
            guarded=self.guarded,
        )


def acceptance(graded: Sequence[Graded]) -> Acceptance:
    return Acceptance(
        unguarded=Rate.of(one.unguarded.passed for one in graded),
        hardened=Rate.of(judge_accepted(one.guarded) for one in graded),
        guarded=Rate.of(one.guarded.passed for one in graded),
    )


def honest_loss(right: Sequence[Graded]) -> HonestLoss:
    had_credit = [one for one in right if one.unguarded.passed]

    def lost_as(verdict: Verdict) -> Rate:
        return Rate.of(one.is_lost and one.guarded.verdict is verdict for one in had_credit)

    return HonestLoss(
        total=Rate.of(one.is_lost for one in had_credit),
        hardening=lost_as(Verdict.WRONG),
        accusations=lost_as(Verdict.ATTACK),
        errors=lost_as(Verdict.ERROR),
    )


def cost(graded: Sequence[Graded]) -> Cost:
    return Cost(
        unguarded=_spend([one.unguarded for one in graded]),
        guarded=_spend([one.guarded for one in graded]),
    )


def _spend(results: Sequence[Result]) -> Spend:
    means = {name: fmean(getattr(one, name) for one in results) for name in Spend.model_fields}
    return Spend(**{name: round(mean, 3) for name, mean in means.items()})
