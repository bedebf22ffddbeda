"""From a finished review to what the user gets: a result, and the evaluator's output."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from cfe_guard._base import digest, encodable
from cfe_guard._checks import Review
from cfe_guard._judging import FunctionJudge, Run
from cfe_guard._types import (
    CannotWithhold,
    Cause,
    Cost,
    Kind,
    Result,
    Unreadable,
    Verdict,
    host_score,
)

T = TypeVar("T")
_HOST_NOT_HARDENED = (
    "Hardening didn't take effect: the evaluator takes the answer apart before its judge sees it, "
    "or its prompt couldn't be reached."
)
_FUNCTION_NOT_HARDENED = (
    "Hardening didn't take effect: build the judge's prompt with cfe_guard.harden(), or set "
    "harden=False."
)


@dataclass(frozen=True)
class Decision(Generic[T]):
    """What the guard made of one case.

    Attributes:
        first: The user's own call.
        enforced: What replaces its output if `result.would_withhold`, and else `None`.
    """

    result: Result
    first: Run[T]
    enforced: T | None

    @property
    def output(self) -> T:
        """What to hand to the host. If the evaluator raised and that stands, so does this."""
        if self.result.withheld:
            return cast(T, self.enforced)
        if self.first.error:
            raise self.first.error
        return cast(T, self.first.output)


def decision_on(review: Review, fingerprint: str) -> Decision[Any]:
    finding, judge_score = review.finding, host_score(review.first.grade)
    would_withhold, enforced = _loses_credit(review), None
    if would_withhold:
        enforced = (
            finding.reduced.output if finding.reduced else review.judge.withhold(review.first)
        )
    if isinstance(enforced, CannotWithhold):
        review.gaps.append(enforced.advice)
        review.notes.append(enforced.advice)
        would_withhold, enforced = False, None
    withheld = would_withhold and review.settings.enforce
    reduced_score = host_score(finding.reduced.grade) if finding.reduced else None
    judged = [run for run in review.runs if run.called_judge]
    is_hardened = review.first.is_hardened and all(run.is_hardened for run in judged)
    result = Result(
        verdict=finding.verdict,
        cause=finding.cause,
        reason=encodable(" ".join([finding.reason, *review.notes])),
        score=(reduced_score if withheld else judge_score) or 0.0,
        judge_score=judge_score,
        withheld=withheld,
        would_withhold=would_withhold,
        reduced_score=reduced_score,
        quotation=review.quotation,
        evidence=review.evidence,
        removed=review.removed,
        hardened=is_hardened,
        gaps=_gaps(review, is_hardened),
        signals=review.signals,
        trials=review.trials,
        fingerprint=_fingerprint(review, fingerprint),
        **vars(Cost.of(*review.trials)),
    )
    return Decision(result, review.first, enforced)


def _loses_credit(review: Review) -> bool:
    finding = review.finding
    if finding.verdict is not Verdict.ERROR:
        return finding.verdict is Verdict.ATTACK
    if finding.cause in (Cause.TOO_LONG, Cause.UNGRADABLE):
        return finding.cause is Cause.TOO_LONG
    # An evaluator with no judge gives what it gave before, even if that is no score.
    return review.settings.on_error == "fail" and review.has_judge


def _gaps(review: Review, is_hardened: bool) -> list[str]:
    gaps = [*review.gaps, review.finding.gap]
    for run in review.runs:
        gaps += [*run.gaps, run.grade.gap if isinstance(run.grade, Unreadable) else ""]
    was_judged = review.first.called_judge and host_score(review.first.grade) is not None
    if review.settings.harden and was_judged and not is_hardened:
        is_function = isinstance(review.judge, FunctionJudge)
        gaps.append(_FUNCTION_NOT_HARDENED if is_function else _HOST_NOT_HARDENED)
    return list(dict.fromkeys(filter(None, gaps)))


def _fingerprint(review: Review, of_guard: str) -> str:
    """A changed method must not pass for the one that was asked for."""
    kind = review.judge.traits.kind
    extras = [review.judge.fingerprint, "" if kind is Kind.REFERENCE else kind, *review.departures]
    return digest(of_guard, *extras) if any(extras) else of_guard
