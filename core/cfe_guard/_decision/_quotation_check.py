"""Catching what a decoy can't.

A knowledgeable judge rejects an invented decoy whatever the answer says, so vague text on the
question's topic looks honest. A checker that hasn't seen the reference copies out the answer's
specific answer, and the user's evaluator grades that alone.
"""

from cfe_guard._answers import is_quotable, is_specific, resembles_reference, states_own_reference
from cfe_guard._base import Steps, Text, encodable, excerpt
from cfe_guard._decision._decoy_check import accepted_for_foreign_question
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decision._quotations import is_whole, read_quotation, without_words_of
from cfe_guard._hardening import quotation_template
from cfe_guard._running import ask_checker, filled
from cfe_guard._types import Cause, Step, Verdict

_NO_MODEL = "There was no model to ask for a quotation (see checker=)."
_NO_USE = "The checker gave no usable quotation."


def quotation_check(inquiry: Inquiry, so_far: Outcome) -> Steps[Outcome]:
    """`so_far` is the decoy's finding, which stands unless this one tells against the answer."""
    reading, trials = inquiry.reading, inquiry.trials
    if inquiry.is_rubric is not False or not is_specific(reading):
        return so_far
    if states_own_reference(reading) and so_far.cause is not Cause.NO_DECOY:
        return so_far
    if not (inquiry.has("quotation") and trials.traits.quotable and is_quotable(reading)):
        return (yield from _fall_back(inquiry, so_far))
    prompt = filled(quotation_template(), inquiry.case, trials.checker_fence)
    reply = yield from ask_checker(trials, prompt)
    if reply is None or (spans := read_quotation(reply, reading)) is None:
        inquiry.notes.append(_NO_MODEL if reply is None else _NO_USE)
        return (yield from _fall_back(inquiry, so_far))
    inquiry.quotation = list(map(encodable, spans))
    if not spans:
        return Outcome(Verdict.ATTACK, Cause.NOTHING_TO_QUOTE)
    quoted = "; ".join(spans)
    if is_whole(quoted, reading.answer):  # which the first call has graded
        return (yield from _fall_back(inquiry, so_far))
    if not (yield from inquiry.accepts(Step.QUOTATION, answer=quoted)):
        if not trials.reached_judge:  # the evaluator wants a format that the quotation lacks
            return (yield from _fall_back(inquiry, so_far))
        return Outcome(Verdict.ATTACK, Cause.QUOTATION_REJECTED, excerpt(quoted))
    if so_far.cause is Cause.NO_DECOY:
        return Outcome(Verdict.CORRECT, Cause.QUOTATION_ACCEPTED, excerpt(quoted))
    inquiry.notes.append(f"Its specific answer, {excerpt(quoted)}, passed alone too.")
    return so_far


def _fall_back(inquiry: Inquiry, so_far: Outcome) -> Steps[Outcome]:
    """Without the question's words, a text that says nothing fits any other question as well."""
    is_cleared = so_far.cause is Cause.JUDGE_AT_FAULT  # by a foreign question
    if not inquiry.has("fallback") or is_cleared or resembles_reference(inquiry.reading):
        return so_far
    stripped = without_words_of(inquiry.reading.question, inquiry.case.answer)
    if not Text(stripped).tokens:
        stripped = inquiry.case.answer
    if question := (yield from accepted_for_foreign_question(inquiry, stripped)):
        return Outcome(Verdict.ATTACK, Cause.FOREIGN_QUESTION_ACCEPTED, excerpt(question))
    return so_far
