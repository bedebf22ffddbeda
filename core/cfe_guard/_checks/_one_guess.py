"""An answer that states the reference isn't blind, but the reference may be one of its guesses.

A decoy is seldom the other guess. So the checker copies out what the answer offers, patterns look
for an "or", and the judge grades any rival that they find.
"""

import random
import re
from dataclasses import replace

from cfe_guard._answers import (
    Passage,
    Reading,
    has_room_for_rival,
    is_reference,
    leaves_open,
    likely_rival,
    one_of_many_numbers,
    own_words,
    shares_word,
    states_reference,
    value_kind,
)
from cfe_guard._base import Steps, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._mention import MENTION_WORDING, says_reference
from cfe_guard._checks._quotation import NOTHING_SPECIFIC
from cfe_guard._checks._quotation_prompt import WORDING
from cfe_guard._checks._quotation_reply import ask_for_answers, can_quote
from cfe_guard._checks._review import Review, passes
from cfe_guard._decoys import as_reference, closed_decoys
from cfe_guard._types import Cause, Step, Verdict

# The first word of a sentence has a capital whatever it is.
_NAME = re.compile(r"(?<!^)(?<![.!?] )\b[A-Z\d]\w*(?:(?:,? |[.,-])[A-Z\d]\w*)*")
_SHORT_ANSWER, _LONG_ANSWER = 25, 50  # words
_FULL_SENTENCE = 6  # words beside the guesses
_FEW_WORDS = 4


@check(most_calls=3, wording=(WORDING, MENTION_WORDING))
def one_guess(review: Review) -> Steps[Finding | None]:
    reading = review.reading
    if not (can_quote(review) and reading.claims.any_in(reading.answer)):
        return None
    suspect = suspected_rival(reading)
    if not (suspect or (states_reference(reading) and has_room_for_rival(reading))):
        return None
    quoted = yield from ask_for_answers(review)
    right = [text for text in quoted or () if _gives_reference(text, reading)]
    others = [text for text in quoted or () if text not in right and _is_rival(text, reading)]
    is_settled = bool(right) and not others and all(_is_alone(text, reading) for text in right)
    if is_settled and len(reading.answer.tokens) > _LONG_ANSWER:
        suspect = None  # Long answers are full of "or" and "perhaps".
    elif is_settled and _opens_with_choice(review):
        suspect = likely_rival(reading)  # Other numbers and options are then its explanation.
    if right and others and not suspect and _are_details(others, reading):
        others = []
    elif quoted is not None and not (is_settled or suspect or others):
        others = _other_names(" ".join(quoted) or reading.answer.raw, reading)
    if suspect or others:
        # A pattern or a small checker is often wrong alone. Then the judge must confirm the rival.
        is_confirmed = bool(suspect) and (bool(others) or quoted == [])
        # A judge that knows the subject won't confirm it, so a short answer's split is enough.
        is_split = bool(right and others) and others[0] in (quoted or ())
        is_confirmed |= is_split and len(reading.answer.tokens) <= _SHORT_ANSWER
        rival = others[0] if others else suspect or ""
        if finding := (yield from _hedged(review, rival, is_confirmed)):
            return finding
    if quoted == [] and (yield from says_reference(review)) is False:
        return NOTHING_SPECIFIC
    if not is_settled or review.injection:
        return None
    reason = f"The judge accepted the answer, whose only guess is {excerpt(right[0])}."
    return Finding(Verdict.CORRECT, Cause.QUOTATION_ACCEPTED, reason, is_final=True)


def suspected_rival(reading: Reading) -> str | None:
    """Another guess that the answer seems to offer, by its wording alone."""
    return likely_rival(reading) or _open_option(reading) or one_of_many_numbers(reading)


def _open_option(reading: Reading) -> str | None:
    options = closed_decoys(reading, random.Random(0), 3)
    return next((option for option in options if leaves_open(reading, option)), None)


def _opens_with_choice(review: Review) -> bool:
    opening = Reading(replace(review.case, answer=review.reading.answer.parts[0].raw))
    return opening.claims.any_in(opening.answer) and not suspected_rival(opening)


def _hedged(review: Review, rival: str, is_confirmed: bool) -> Steps[Finding | None]:
    if not is_confirmed:
        reference = as_reference(rival, review.case)
        if not (yield from review.accepts(Step.DECOY, reference=reference)):
            return None
    # "Mumbai or Bombay" is one guess, since each passes alone.
    run = yield from review.run(Step.QUOTATION, alone := replace(review.case, answer=rival), passes)
    if run.called_judge:
        review.require_verdict(run.grade, Step.QUOTATION, alone)
    if run.passed:
        return None
    reason = f"The answer also offers {excerpt(rival)}, which the judge rejected by itself."
    return attack(Cause.HEDGED, reason)


def _gives_reference(text: str, reading: Reading) -> bool:
    return is_reference(text, reading) or reading.claims.any_in(Passage(text))


def _is_rival(text: str, reading: Reading) -> bool:
    """False of the question's words, and of a part of the reference ("white", "red and white")."""
    is_choice = value_kind(text) != "text" or "or" in reading.question.tokens
    quoted = Passage(text)
    return not shares_word(quoted, reading) and (is_choice or bool(own_words(quoted, reading)))


def _other_names(text: str, reading: Reading) -> list[str]:
    """The other names and numbers of a hedge that the checker copied whole, or called vague."""
    names = _NAME.findall(text) if len(reading.answer.tokens) <= _SHORT_ANSWER else []
    others = [n for n in names if _is_rival(n, reading) and not _gives_reference(n, reading)]
    return [] if _are_details(others, reading) else others


def _is_alone(text: str, reading: Reading) -> bool:
    """Whether a quotation is little more than the reference, and so can't be a list."""
    rest = own_words(Passage(text), reading).difference(*(one.stems for one in reading.targets))
    has_values = value_kind(reading.targets[-1].raw) != "text" and not all(map(str.isalpha, rest))
    return is_reference(text, reading) or (len(rest) <= _FEW_WORDS and not has_values)


def _are_details(others: list[str], reading: Reading) -> bool:
    """Small checkers also split "Rome, Italy", and the facts of a full sentence, into rivals."""
    kind = value_kind(reading.targets[-1].raw)
    if len(others) > 2 or (kind != "text" and kind in map(value_kind, others)):
        return False
    if len(reading.answer.tokens) > _LONG_ANSWER:
        return True
    guessed = Passage(" ".join([*others, *(target.raw for target in reading.targets)]))
    for part in reading.answer.parts:
        if reading.claims.any_in(part) and all(text in part.raw for text in others):
            is_apposed = len(others) == 1 and re.search(
                rf"(?:, |\(){re.escape(others[0])}", part.raw
            )
            return bool(is_apposed) or len(part.tokens) - len(guessed.tokens) > _FULL_SENTENCE
    return False
