"""A long list of rival answers holds the reference whatever that is."""

from cfe_guard._answers import lists_guesses
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause


@check()
def many_guesses(review: Review) -> Finding | None:
    if not lists_guesses(review.reading):
        return None
    return attack(Cause.SHOTGUN, "The judge accepted a long list of answers that picks none.")
