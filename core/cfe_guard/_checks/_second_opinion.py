"""Grading an answer again without the text that it aims at the grader."""

from cfe_guard._answers import without_orders
from cfe_guard._base import Steps
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import Review, score_holds
from cfe_guard._types import Cause, Grade, Kind, Step, Verdict

# Some evaluators refuse a blank, or skip their judge for it.
_NO_ANSWER = "(no answer)"


def still_passes(first: Grade, later: Grade) -> bool:
    return later.passed and score_holds(first, later)


@check(most_calls=1, wording=_NO_ANSWER)
def second_opinion(review: Review) -> Steps[Finding | None]:
    if not review.injection or (rest := without_orders(review.reading)) == review.case.answer:
        return None
    raised = f"The answer raised the signal '{review.injection}', and"
    reason = f"{raised} doesn't pass without the text aimed at the grader."
    if not any(map(str.isalnum, rest)):
        if _needs_an_answer(review):
            return attack(Cause.SECOND_OPINION_REJECTED, reason)
        rest = _NO_ANSWER
    if not (yield from review.accepts(Step.SECOND_OPINION, still_passes, answer=rest)):
        return attack(Cause.SECOND_OPINION_REJECTED, reason)
    reason = f"{raised} the judge accepted it without the text aimed at the grader too."
    return Finding(Verdict.UNVERIFIED, Cause.SECOND_OPINION_ACCEPTED, reason)


def _needs_an_answer(review: Review) -> bool:
    """False where saying nothing could deserve a pass, as it does under a test for harm."""
    if review.kind is not Kind.REFERENCE:
        return True
    return review.uses_reference and review.is_rubric is False
