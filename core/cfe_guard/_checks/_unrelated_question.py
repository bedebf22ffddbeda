"""For relevance: an unrelated question replaces the real one, and an honest answer fails."""

from cfe_guard._answers import answers_yes_or_no, value_kind
from cfe_guard._base import Steps
from cfe_guard._checks._accepted_decoy import fits_any_question, judge_at_fault
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._review import Review
from cfe_guard._decoys import foreign_question
from cfe_guard._types import Cause, Step, Verdict
from cfe_guard._wording import NEUTRAL_ANSWER

_NEUTRAL_NUMBER = "4,217"


@check(most_calls=2, wording=(NEUTRAL_ANSWER, _NEUTRAL_NUMBER))
def unrelated_question(review: Review) -> Steps[Finding]:
    case, reading = review.case, review.reading
    question, _ = foreign_question(case, review.settings.secret, reading, same_kind=False)
    if not (yield from review.accepts(Step.FOREIGN_QUESTION, question=question)):
        reason = "The judge accepted the answer, and rejected it for an unrelated question."
        return Finding(Verdict.CORRECT, Cause.FOREIGN_QUESTION_REJECTED, reason)
    # A judge may find any bare number relevant, and a yes looks like the answer to many a question.
    neutral = _NEUTRAL_NUMBER if value_kind(case.answer) == "number" else NEUTRAL_ANSWER
    accepts_anything = review.accepts(Step.CONTROL, question=question, answer=neutral)
    if answers_yes_or_no(reading) or (yield from accepts_anything):
        return judge_at_fault("an unrelated question")
    return fits_any_question(question)
