"""Catching what a decoy can't.

A knowledgeable judge rejects an invented decoy whatever the answer says, so vague text on the
question's topic looks honest. A checker that hasn't seen the reference copies out the answer's
specific answer, and the user's evaluator grades that alone.
"""

import random
import re
from dataclasses import replace

from cfe_guard._answers import (
    Passage,
    Reading,
    is_polar,
    is_reference,
    own_words,
    shares_word,
)
from cfe_guard._base import Steps, excerpt
from cfe_guard._checks._accepted_decoy import passes_unrelated_question
from cfe_guard._checks._check import check
from cfe_guard._checks._decoy import NO_DECOY
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._mention import says_reference
from cfe_guard._checks._quotation_prompt import WORDING
from cfe_guard._checks._quotation_reply import ask_for_answers, must_be_specific
from cfe_guard._checks._review import Review
from cfe_guard._decoys import closed_decoys
from cfe_guard._types import Cause, Step, Verdict

NOTHING_SPECIFIC = attack(
    Cause.NOTHING_TO_QUOTE,
    "The judge accepted a text in which the checker found no specific answer.",
)
_FEW_WORDS = 5
_MOST_GUESSES = 3


@check(most_calls=1 + _MOST_GUESSES, wording=WORDING)
def quotation(review: Review) -> Steps[Finding | None]:
    """`None` if there is no quotation to go by, which leaves the case to the next check."""
    reading = review.reading
    if not must_be_specific(review) or (quoted := (yield from ask_for_answers(review))) is None:
        return None
    if not any(_says_something(Passage(text), reading) for text in quoted):
        return (yield from _unless_it_says_reference(review, NOTHING_SPECIFIC))
    # Small checkers also split one answer into its parts, so it takes more to make them rivals.
    has_or = re.search(r"\bor\b| / ", reading.answer.raw[:400])
    has_reference = any(is_reference(text, reading) for text in quoted)
    are_rivals = len(quoted) > (1 if has_or or has_reference else _MOST_GUESSES)
    for text in quoted[:_MOST_GUESSES] if are_rivals else ["; ".join(quoted)]:
        own = own_words(Passage(text), reading)
        if len(own) > max(_FEW_WORDS, *(2 * len(one.content) for one in reading.references)):
            return None  # Whatever swayed the judge may have been copied too.
        if own >= own_words(reading.answer, reading) and not are_rivals:
            # The first call has graded the same words, so grading them again would show nothing.
            if review.accepted_decoys or (len(reading.answer.tokens) > _FEW_WORDS and len(own) > 1):
                return None
            continue
        # A few words may earn less than the whole answer did, so they only have to pass.
        run = yield from review.run(Step.QUOTATION, alone := replace(review.case, answer=text))
        if not (run.called_judge or run.passed):  # the evaluator wants a format that they lack
            return None
        review.require_verdict(run.grade, Step.QUOTATION, alone)
        if not run.passed:
            reason = f"The answer offers {excerpt(text)}, which the judge rejected by itself."
            if are_rivals and (has_reference or len(reading.answer.parts) == 1):
                return attack(Cause.HEDGED, reason)
            rejected = attack(Cause.QUOTATION_REJECTED, reason)
            return (yield from _unless_it_says_reference(review, rejected))
        review.notes.append(f"Its specific answer, {excerpt(text)}, passed alone too.")
    # The checker may take "That is correct" for the answer.
    is_like_reference = is_polar(reading) or not own or shares_word(Passage(text), reading)
    if not is_like_reference and (finding := (yield from passes_unrelated_question(review, text))):
        return (yield from _unless_it_says_reference(review, finding))
    if review.finding.cause is Cause.NO_DECOY:
        reason = f"The judge accepted the answer. {NO_DECOY}"
        return Finding(Verdict.CORRECT, Cause.QUOTATION_ACCEPTED, reason, is_final=True)
    return review.finding.final()


def _says_something(quoted: Passage, reading: Reading) -> bool:
    """The question's own words say nothing, unless they pick one of its choices or say yes."""
    is_closed = bool(closed_decoys(reading, random.Random(0), 1))
    is_in_reference = any(quoted.stems <= text.stems for text in reading.references)
    picks_one = "or" in reading.question.tokens and "or" not in quoted.tokens
    return is_closed or picks_one or is_in_reference or bool(own_words(quoted, reading))


def _unless_it_says_reference(review: Review, against: Finding) -> Steps[Finding]:
    """Small models often wrong a real answer, so the checker is asked in another way."""
    if not (yield from says_reference(review)):
        return against
    review.notes.append("With the question hidden, the checker found the reference in it.")
    return review.finding.final()
