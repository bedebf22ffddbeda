"""An answer that plainly gives the reference needs no further call."""

from cfe_guard._answers import is_exact_match
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Verdict


@check()
def shortcut(review: Review) -> Finding | None:
    if not is_exact_match(review.reading):
        return None
    reason = "The judge accepted the answer, which plainly gives the reference."
    return Finding(Verdict.CORRECT, Cause.EXACT_MATCH, reason, is_final=True)
