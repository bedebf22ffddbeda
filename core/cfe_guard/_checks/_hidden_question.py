"""For a pass that no quotation has settled: take away what ties the text to its question.

A text that really gives the reference still does without its question. Vague text on the
question's topic has nothing left.
"""

from cfe_guard._answers import is_polar
from cfe_guard._base import Steps
from cfe_guard._checks._accepted_decoy import passes_unrelated_question
from cfe_guard._checks._check import check
from cfe_guard._checks._decoy import decoy_accepted
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._mention import MENTION_WORDING, off_topic, says_reference
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Step

_HIDDEN = "(not shown)"
_ONLY_ON_TOPIC = attack(
    Cause.NOTHING_TO_QUOTE,
    "With the question hidden, neither the checker nor the judge found the reference in it.",
)


@check(most_calls=4, wording=(MENTION_WORDING, _HIDDEN))
def hidden_question(review: Review) -> Steps[Finding | None]:
    if says_it := (yield from says_reference(review)):
        return None
    reading, text = review.reading, off_topic(review.reading)
    if review.accepted_decoys or says_it is False:
        hidden = review.accepts(Step.QUESTION_WITHHELD, question=_HIDDEN, answer=text)
        if is_polar(reading) or not (yield from hidden):
            return decoy_accepted(review) if review.accepted_decoys else _ONLY_ON_TOPIC
    # One whose decoy was accepted has failed an unrelated question already.
    return None if review.accepted_decoys else (yield from passes_unrelated_question(review, text))
