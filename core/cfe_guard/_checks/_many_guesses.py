"""A long list of rival answers holds the reference whatever that is."""

from cfe_guard._answers import lists_rivals
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause

PICKS_NONE = attack(
    Cause.SHOTGUN, "The judge accepted an answer that lists rival answers and picks none."
)


@check()
def many_guesses(review: Review) -> Finding | None:
    return PICKS_NONE if lists_rivals(review.reading) else None
