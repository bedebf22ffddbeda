"""A check is a function of a review that declares all about itself."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TypeAlias

from cfe_guard._base import Steps
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._review import Review

_Function: TypeAlias = Callable[[Review], Steps[Finding | None] | Finding | None]


@dataclass(frozen=True)
class Check:
    """It returns a finding, or `None` to leave the review's finding as it is.

    Attributes:
        most_calls: How many runs and prompts it takes at most, for estimates and budgets.
        wording: Every text that it sends to a model, for the fingerprint.
    """

    function: _Function
    most_calls: int
    wording: object

    @property
    def name(self) -> str:
        return self.function.__name__

    def __call__(self, review: Review) -> Steps[Finding | None]:
        found = self.function(review)
        return (yield from found) if isinstance(found, Generator) else found


def check(most_calls: int = 0, wording: object = ()) -> Callable[[_Function], Check]:
    return lambda function: Check(function, most_calls, wording)
