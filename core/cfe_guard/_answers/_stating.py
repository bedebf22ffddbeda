"""How much of the reference an answer gives."""

import re

from cfe_guard._answers._mentions import opposite
from cfe_guard._answers._options import option_named
from cfe_guard._answers._parsing import MAX_LENGTH
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._values import same_value
from cfe_guard._answers._vocabulary import DOUBT, FILLER, stem

DENIED = re.compile(
    r"(?i)(?:\b(?:not|than|unlike)|n['’]t)\b(?! only)(?: [^\s,;]{1,40}){1,2}"
    r"|(?<!\S)[^\s,;]{1,40} is (?:wrong|incorrect)\b"
)


def is_reference(text: str, reading: Reading) -> bool:
    """Whether a short text has the value of a reference, or names the right option."""
    if reading.right_options and option_named(text, reading.options) in reading.right_options:
        return True
    return len(text) <= MAX_LENGTH and any(same_value(text, t.raw) for t in reading.targets[:60])


def states_reference(reading: Reading) -> bool:
    """Whether the answer gives a reference that it can't have copied from the question."""
    answer = reading.answer
    final = answer.raw[reading.marks[-1].start : reading.marks[-1].end] if reading.marks else ""
    if is_reference(final or answer.raw, reading):
        return True
    # A reference such as "One of Us" or "Not guilty" has to be found as it stands.
    if all(text.meant is text and not DENIED.search(text.raw) for text in reading.references):
        answer = Passage(DENIED.sub(",", answer.meant.raw))
    stated = set(reading.claims.stated_in(answer))
    if stated - set(reading.claims.stated_in(reading.question)):
        return True
    # The question names it too, so it counts only where the answer opens by picking it.
    opening = re.split(r"[,.;:!\n]| (?:is|because)\b", (final or answer.raw).lstrip())[0]
    return bool(stated) and is_reference(opening, reading)


def own_words(text: Passage, reading: Reading) -> frozenset[str]:
    """The stems of the words that are neither the question's nor filler."""
    words = text.meant.content - FILLER - DOUBT - {"t"}
    return frozenset(map(stem, words)) - reading.question.stems


def is_short_form(reading: Reading) -> bool:
    """Whether all the answer's own words are those of one short reference, as in "Fleming did"."""
    own = own_words(reading.answer, reading)
    return bool(own) and any(
        len(text.content) <= 4 and own <= text.stems and not text.quantities
        for text in reading.targets
    )


def shares_word(text: Passage, reading: Reading) -> bool:
    """Whether a text has an uncommon word of a reference, or opens with the same yes or no."""
    own = own_words(text, reading)
    return any(
        not own.isdisjoint(target.stems)
        or (opposite(target) is not None and opposite(target) == opposite(text))
        for target in reading.targets
    )
