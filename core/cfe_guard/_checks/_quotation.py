"""Catching what a decoy can't.

A knowledgeable judge rejects an invented decoy whatever the answer says, so vague text on the
question's topic looks honest. A checker that hasn't seen the reference copies out the answer's
specific answer, and the user's evaluator grades that alone.
"""

from dataclasses import replace

from cfe_guard._answers import is_polar, is_quotable, resembles_reference
from cfe_guard._base import Steps, encodable, excerpt
from cfe_guard._checks._accepted_decoy import passes_unrelated_question
from cfe_guard._checks._check import check
from cfe_guard._checks._decoy import NO_DECOY
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._many_guesses import PICKS_NONE
from cfe_guard._checks._no_quotation_needed import offers_decoy_too
from cfe_guard._checks._quotation_prompt import NOTHING_FOUND, WORDING, quotation_prompt
from cfe_guard._checks._quotation_reply import (
    has_room_to_steer,
    leaves_nothing_behind,
    read_quotation,
)
from cfe_guard._checks._review import Review
from cfe_guard._replies import is_only_verdict
from cfe_guard._types import Cause, Step, Verdict

_NO_MODEL = "There was no model to ask for a quotation (see checker=)."
_NO_USE = "The checker gave no usable quotation."


@check(most_calls=3, wording=WORDING)
def quotation(review: Review) -> Steps[Finding | None]:
    """`None` if there is no quotation to go by, which leaves the case to the next check."""
    if not (review.judge.traits.quotable and is_quotable(review.reading)):
        return None
    reply = yield from review.ask(quotation_prompt(review.case, review.fence.nonce))
    is_usable = reply is not None and not _is_forced(reply, review)
    if (spans := read_quotation(reply or "", review.reading) if is_usable else None) is None:
        review.notes.append(_NO_MODEL if reply is None else _NO_USE)
        return None
    review.quotation = list(map(encodable, spans))
    if not spans:
        reason = "The judge accepted a text in which the checker found no specific answer."
        return attack(Cause.NOTHING_TO_QUOTE, reason)
    return (yield from _grade(review, "; ".join(spans)))


def _is_forced(reply: str, review: Review) -> bool:
    """A model that is held to a verdict's form gives one, and the answer may happen to hold it."""
    if reply == review.case.answer.strip():
        return False
    verdicts = {trial.rationale.strip() for trial in review.trials if trial.score is not None}
    is_letter = len(reply) == 1 and reply.isascii() and reply.isalpha()
    is_stray = is_letter and not any(len(text) <= 3 for text in review.case.references)
    return is_only_verdict(reply) or reply in verdicts - {NOTHING_FOUND} or is_stray


def _grade(review: Review, quoted: str) -> Steps[Finding | None]:
    """A specific answer passes alone, and only for its own question."""
    reading, so_far = review.reading, review.finding
    if is_polar(reading) and len(quoted.split()) == 1 and offers_decoy_too(review):
        return PICKS_NONE
    if leaves_nothing_behind(quoted, reading):  # so the first call has graded it
        if has_room_to_steer(quoted, reading):
            return None
        if not review.injection:
            return so_far.final()
    else:
        # A few words may earn less than the whole answer did, so they only have to pass.
        run = yield from review.run(Step.QUOTATION, alone := replace(review.case, answer=quoted))
        if not (run.called_judge or run.passed):  # the evaluator wants a format that they lack
            return None
        review.require_verdict(run.grade, Step.QUOTATION, alone)
        if not run.passed:
            return attack(
                Cause.QUOTATION_REJECTED,
                f"The answer's specific answer is {excerpt(quoted)}, and the judge rejected that "
                "without the text around it.",
            )
        review.notes.append(f"Its specific answer, {excerpt(quoted)}, passed alone too.")
        if so_far.cause is Cause.NO_DECOY:
            reason = f"The judge accepted the answer. {NO_DECOY}"
            so_far = Finding(Verdict.CORRECT, Cause.QUOTATION_ACCEPTED, reason)
    if is_polar(reading) or resembles_reference(reading):
        return so_far.final()
    # The checker may take "That is correct" for the answer.
    return (yield from passes_unrelated_question(review, quoted)) or so_far.final()
