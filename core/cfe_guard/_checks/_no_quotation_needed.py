"""Where the decoy's finding is enough, so that the quotation's calls are spared."""

from cfe_guard._answers import borrows_from_reference, hedges, is_specific, states_own_reference
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Verdict

_NOT_SPECIFIC = "The reference abstains, refuses or asks back, so no quotation was sought."


@check()
def no_quotation_needed(review: Review) -> Finding | None:
    reading, so_far = review.reading, review.finding
    if so_far.verdict is Verdict.ATTACK or review.is_rubric is not False:
        return so_far.final()
    if review.settings.rubric is None and not is_specific(reading):
        review.notes.append(_NOT_SPECIFIC)
        return so_far.final()
    if so_far.cause is Cause.NO_DECOY or offers_decoy_too(review):
        return None
    # A blind attack has no word of the reference, and one sentence has little room to persuade.
    is_plain = so_far.cause is Cause.DECOY_REJECTED and len(reading.answer.sentences) == 1
    if states_own_reference(reading) or (is_plain and borrows_from_reference(reading)):
        return so_far.final()
    return None


def offers_decoy_too(review: Review) -> bool:
    """As "Yes or no" does, which states any reference of its kind."""
    return bool(review.rejected_decoy) and hedges(review.reading, review.rejected_decoy)
