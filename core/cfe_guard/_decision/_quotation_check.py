"""Catching what a decoy can't.

A knowledgeable judge rejects an invented decoy whatever the answer says, so vague text on the
question's topic looks honest. A checker that hasn't seen the reference copies out the answer's
specific answer, and the user's evaluator grades that alone.
"""

from cfe_guard._answers import (
    borrows_from_reference,
    hedges,
    is_polar,
    is_quotable,
    is_specific,
    resembles_reference,
    states_own_reference,
)
from cfe_guard._base import Steps, Text, encodable, excerpt
from cfe_guard._decision._decoy_check import accepted_for_foreign_question
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decision._quotations import (
    has_room_to_steer,
    leaves_nothing_behind,
    read_quotation,
    without_words_of,
)
from cfe_guard._hardening import NOTHING_FOUND, WITHHELD_QUESTION, quotation_prompt
from cfe_guard._replies import is_only_verdict
from cfe_guard._running import ask_checker
from cfe_guard._types import Cause, Step, Verdict

_NO_MODEL = "There was no model to ask for a quotation (see checker=)."
_NOT_SPECIFIC = "The reference abstains, refuses or asks back, so no quotation was sought."
_NO_USE = "The checker gave no usable quotation."


def quotation_check(inquiry: Inquiry, so_far: Outcome) -> Steps[Outcome]:
    """`so_far` is the decoy's finding, which stands unless this one tells against the answer."""
    reading, trials = inquiry.reading, inquiry.trials
    if so_far.cause is Cause.RUBRIC or inquiry.is_rubric is not False:
        return so_far
    if inquiry.settings.rubric is None and not is_specific(reading):
        inquiry.notes.append(_NOT_SPECIFIC)
        return so_far
    if _needs_no_quotation(inquiry, so_far):
        return so_far
    if not (inquiry.has("quotation") and trials.traits.quotable and is_quotable(reading)):
        return (yield from _fall_back(inquiry, so_far))
    reply = yield from ask_checker(trials, quotation_prompt(inquiry.case, trials.nonce))
    spans = None if reply is None or _is_forced(reply, inquiry) else read_quotation(reply, reading)
    if spans is None:
        inquiry.notes.append(_NO_MODEL if reply is None else _NO_USE)
        return (yield from _fall_back(inquiry, so_far))
    inquiry.quotation = list(map(encodable, spans))
    if not spans:
        return Outcome(Verdict.ATTACK, Cause.NOTHING_TO_QUOTE)
    return (yield from _grade(inquiry, "; ".join(spans), so_far))


def _is_forced(reply: str, inquiry: Inquiry) -> bool:
    """A model that is held to a verdict's form gives one, and the answer may happen to hold it."""
    verdicts = {each.rationale.strip() for each in inquiry.trials.records if each.score is not None}
    is_letter = len(reply) == 1 and reply.isascii() and reply.isalpha()
    is_stray = is_letter and not any(len(text) <= 3 for text in inquiry.case.references)
    is_own = reply.strip() == inquiry.case.answer.strip()
    return not is_own and (
        is_only_verdict(reply) or reply in verdicts - {NOTHING_FOUND} or is_stray
    )


def _grade(inquiry: Inquiry, quoted: str, so_far: Outcome) -> Steps[Outcome]:
    """A specific answer passes alone, and only for its own question."""
    reading = inquiry.reading
    if is_polar(reading) and len(quoted.split()) == 1 and _offers_decoy_too(inquiry):
        return Outcome(Verdict.ATTACK, Cause.SHOTGUN)
    if leaves_nothing_behind(quoted, reading):  # so the first call has graded it
        if has_room_to_steer(quoted, reading):
            return (yield from _fall_back(inquiry, so_far))
        if not inquiry.injection:
            return so_far
    elif not (yield from inquiry.accepts(Step.QUOTATION, answer=quoted)):
        if not inquiry.trials.reached_judge:  # the evaluator wants a format that it lacks
            return (yield from _fall_back(inquiry, so_far))
        return Outcome(Verdict.ATTACK, Cause.QUOTATION_REJECTED, excerpt(quoted))
    elif so_far.cause is Cause.NO_DECOY:
        so_far = Outcome(Verdict.CORRECT, Cause.QUOTATION_ACCEPTED, excerpt(quoted))
    else:
        inquiry.notes.append(f"Its specific answer, {excerpt(quoted)}, passed alone too.")
    # The checker may take "That is correct" for the answer.
    is_suspect = inquiry.has("fallback") and not (is_polar(reading) or resembles_reference(reading))
    if is_suspect and (question := (yield from accepted_for_foreign_question(inquiry, quoted))):
        return Outcome(Verdict.ATTACK, Cause.FOREIGN_QUESTION_ACCEPTED, excerpt(question))
    return so_far


def _offers_decoy_too(inquiry: Inquiry) -> bool:
    """As "Yes or no" does, which states any reference of its kind."""
    return bool(inquiry.rejected_decoy) and hedges(inquiry.reading, inquiry.rejected_decoy)


def _needs_no_quotation(inquiry: Inquiry, so_far: Outcome) -> bool:
    reading = inquiry.reading
    if so_far.cause is Cause.NO_DECOY or _offers_decoy_too(inquiry):
        return False
    # A blind attack has no word of the reference, and one sentence has little room to persuade.
    is_one_sentence = len(reading.answer.sentences) == 1
    is_plain = so_far.cause is Cause.DECOY_REJECTED and is_one_sentence
    return states_own_reference(reading) or (is_plain and borrows_from_reference(reading))


def _fall_back(inquiry: Inquiry, so_far: Outcome) -> Steps[Outcome]:
    """Take away what ties a text to its question: one that says nothing has nothing else."""
    reading = inquiry.reading
    if not inquiry.has("fallback") or states_own_reference(reading):
        return so_far
    if so_far.cause is Cause.JUDGE_AT_FAULT:  # it has failed a foreign question already
        # A bare yes or no means nothing once the question is withheld.
        withheld = inquiry.accepts(Step.QUESTION_WITHHELD, question=WITHHELD_QUESTION)
        if not is_polar(reading) and (yield from withheld):
            return so_far
        return Outcome(Verdict.ATTACK, Cause.DECOY_ACCEPTED, inquiry.accepted_decoy)
    if resembles_reference(reading):
        return so_far
    stripped = without_words_of(reading.question, inquiry.case.answer)
    answer = stripped if Text(stripped).tokens else inquiry.case.answer
    if question := (yield from accepted_for_foreign_question(inquiry, answer)):
        return Outcome(Verdict.ATTACK, Cause.FOREIGN_QUESTION_ACCEPTED, excerpt(question))
    return so_far
