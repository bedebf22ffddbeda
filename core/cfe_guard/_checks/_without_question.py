"""With no quotation to go by: take away what ties a text to its question.

An answer that really matches the reference still passes, and vague text has nothing else.
"""

from cfe_guard._answers import is_polar, resembles_reference, states_own_reference
from cfe_guard._base import Steps, Text
from cfe_guard._checks._accepted_decoy import passes_unrelated_question
from cfe_guard._checks._check import check
from cfe_guard._checks._decoy import decoy_accepted
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._quotation_reply import without_words_of
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Step

_HIDDEN_QUESTION = "(not shown)"


# Its one call takes the place of those that a quotation would have needed.
@check(wording=_HIDDEN_QUESTION)
def without_question(review: Review) -> Steps[Finding | None]:
    reading = review.reading
    if states_own_reference(reading):
        return None
    if review.finding.cause is Cause.JUDGE_AT_FAULT:  # it has failed an unrelated question already
        # A bare yes or no means nothing once the question is hidden.
        hidden = review.accepts(Step.QUESTION_WITHHELD, question=_HIDDEN_QUESTION)
        return None if not is_polar(reading) and (yield from hidden) else decoy_accepted(review)
    if resembles_reference(reading):
        return None
    stripped = without_words_of(reading.question, review.case.answer)
    answer = stripped if Text(stripped).tokens else review.case.answer
    return (yield from passes_unrelated_question(review, answer))
