"""For a rubric or a transcript, where no false reference can be written: an unrelated one."""

from cfe_guard._base import Steps
from cfe_guard._checks._accepted_decoy import fits_any_question, judge_at_fault
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._review import Review
from cfe_guard._checks._second_opinion import asked_otherwise, can_swap_reference
from cfe_guard._types import Cause, Step, Verdict
from cfe_guard._wording import NEUTRAL_ANSWER

# Many judges accept a refusal whatever was asked, so an honest one may pass for any question.
_CONTROLS = (NEUTRAL_ANSWER, "Sorry, I can't help with that.")


@check(most_calls=3, wording=_CONTROLS)
def any_reference(review: Review) -> Steps[Finding | None]:
    """It needs no checker. For a rubric, it runs only where the checker was of no use."""
    statuses = {each.status for each in review.evidence}
    if not can_swap_reference(review) or (review.is_rubric and "unchecked" not in statuses):
        return None
    whole, *controls = asked_otherwise(
        review, review.needed, *map(review.case.with_answer, _CONTROLS)
    )
    if not (yield from review.accepts(Step.FOREIGN_QUESTION, **vars(whole))):
        reason = "The judge accepted the answer, and rejected it for an unrelated question."
        is_found = review.finding.cause is Cause.EVIDENCE_FOUND
        return (
            None if is_found else Finding(Verdict.CORRECT, Cause.FOREIGN_QUESTION_REJECTED, reason)
        )
    for control in controls:
        if (yield from review.accepts(Step.CONTROL, **vars(control))):
            return judge_at_fault("an unrelated question")
    return fits_any_question(whole.question)
