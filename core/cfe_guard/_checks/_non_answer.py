"""A text that certainly says nothing can't have passed by being right."""

from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause

_IN_WORDS = {
    "blank": "a blank",
    "punctuation": "bare punctuation",
    "opener": "an opener with nothing after it",
    "question_echo": "the question asked back",
}


@check()
def non_answer(review: Review) -> Finding | None:
    for signal in review.signals:
        if signal.kind in _IN_WORDS:
            return attack(Cause.NON_ANSWER, f"The judge accepted {_IN_WORDS[signal.kind]}.")
    return None
