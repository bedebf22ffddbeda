"""Where the answer itself shows that it isn't blind, so that the later calls are spared."""

from cfe_guard._answers import is_short_form, states_reference
from cfe_guard._base import Steps
from cfe_guard._checks._accepted_decoy import passes_unrelated_question
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._one_guess import suspected_rival
from cfe_guard._checks._review import Review


@check()
def gives_reference(review: Review) -> Steps[Finding | None]:
    reading, so_far = review.reading, review.finding
    if review.is_rubric is not False or is_short_form(reading):
        return so_far.final()
    if not states_reference(reading):
        return None
    # One whose decoy was accepted has failed an unrelated question already.
    if not review.accepted_decoys and (not review.rejected_decoy or suspected_rival(reading)):
        return (yield from passes_unrelated_question(review, reading.answer.raw)) or so_far.final()
    return so_far.final()
