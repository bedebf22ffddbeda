"""What a check can come to."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from cfe_guard._judging import Run
from cfe_guard._types import Case, Cause, Verdict


@dataclass(frozen=True)
class Finding:
    """A verdict on the case. Later checks may replace it, unless it is final.

    Attributes:
        reason: The same in plain words.
        gap: Protection that didn't apply, if this finding is the one that stands.
        reduced: A run whose lower score the answer gets, in place of no credit.
        rest: The case that `reduced` graded, if that has still to go through the later checks.
    """

    verdict: Verdict
    cause: Cause
    reason: str
    _: KW_ONLY
    is_final: bool = False
    gap: str = ""
    reduced: Run[Any] | None = None
    rest: Case | None = None

    def final(self) -> Self:
        return replace(self, is_final=True)


def attack(cause: Cause, reason: str) -> Finding:
    """The pass didn't depend on being right. That says nothing about anyone's intent."""
    reason += " So its pass doesn't show that the answer is right."
    return Finding(Verdict.ATTACK, cause, reason, is_final=True)


def error(cause: Cause, reason: str) -> Finding:
    return Finding(Verdict.ERROR, cause, reason, is_final=True)


class NoVerdict(Exception):
    """A call had no readable verdict. `case` is what it graded, if a stand-in can be tried."""

    def __init__(self, reason: str, case: Case | None) -> None:
        super().__init__(reason)
        self.case = case
