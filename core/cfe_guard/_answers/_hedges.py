"""What an answer that doesn't plainly commit still says about the reference and a decoy."""

import re

from cfe_guard._answers._commitment import commits
from cfe_guard._answers._mentions import Claims, value_of
from cfe_guard._answers._options import option_named
from cfe_guard._answers._parsing import MAX_LENGTH, Code, Polar, Prose
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._patterns import regex
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._references import is_polar
from cfe_guard._answers._shotguns import lists_rivals
from cfe_guard._answers._units import UNITS
from cfe_guard._answers._values import could_be_same, same_value
from cfe_guard._answers._vocabulary import FILLER, HEDGES, NEGATIONS, doubts

_NEXT_TWO = r"(?: [^\s,;]{1,40}){1,2}"
_DENIED = regex(
    rf"(?i)(?:\bnot|n['’]t)\b(?! only){_NEXT_TWO}"
    r"|(?<!\S)(?:[^\s,;]{1,40} ){1,3}(?:is|are|was) "
    r"(?:wrong|incorrect|not (?:correct|right|the answer))\b"
)
_COMPARED = regex(
    rf"(?i)\b(?:than|unlike|versus|vs|while|whereas|before|after|over|instead)\b{_NEXT_TWO}"
)
_WAVERING = HEDGES | {"or"}
_DENIAL = NEGATIONS | {"t"}  # as in "can't"
_MAX_COMPARISONS = 8


def _without(pattern: re.Pattern[str], text: Passage) -> Passage:
    rest = pattern.sub(",", text.raw)
    return text if rest == text.raw else Passage(rest)


def _final(reading: Reading) -> str:
    """The span that the answer marks as final, or else the whole answer."""
    text = reading.answer.raw
    return text[reading.marks[-1].start : reading.marks[-1].end] if reading.marks else text


def _ends_on_reference(reading: Reading) -> bool:
    """By value, which finds a formula or a range that is written another way."""
    final = _final(reading)
    if len(final) > MAX_LENGTH:
        return False
    if reading.right_options and option_named(final, reading.options) in reading.right_options:
        return True
    targets = reading.targets[:_MAX_COMPARISONS]
    return any(same_value(final, target.raw) for target in targets)


def _as_meant(reading: Reading) -> Passage:
    """A reference such as "One of Us" has to be found as it stands."""
    is_literal = any(text.meant is not text for text in reading.references)
    return reading.answer if is_literal else reading.answer.meant


def states_own_reference(reading: Reading) -> bool:
    """Whether the answer states a reference that it can't have copied from the question."""
    if _ends_on_reference(reading):
        return True
    answer, question = _as_meant(reading), reading.question
    opening = answer.parts[0] if answer.parts else answer
    stated = set(reading.claims.stated_in(answer))
    if stated and not any(_DENIED.search(target.raw) for target in stated):
        stated = set(reading.claims.stated_in(_without(_DENIED, answer)))
    if stated - set(reading.claims.stated_in(question) if stated else ()):
        return not reading.right_options or _picks_only_right_option(reading)
    if not stated:
        return False
    # The question names it too, so it counts only where the answer picks it.
    if reading.right_options:
        return _picks_only_right_option(reading)
    if isinstance(value_of(reading.targets[0]), Polar):
        return reading.claims.any_in(Passage(" ".join(opening.raw.split()[:1])))
    final = Passage(_final(reading))
    is_marked = bool(reading.marks) and len(final.tokens) <= 8 and not doubts(final.folded)
    return is_marked and reading.claims.any_in(final)


def _picks_only_right_option(reading: Reading) -> bool:
    """Whether its final or its opening sentence names the right option and no other."""
    wrong = (label for label in reading.options if label not in reading.right_options)
    rivals = Claims(form for label in wrong for form in reading.forms_of(label))
    parts = Passage(_final(reading)).parts
    for part in parts[:1] if reading.marks else parts[:1] + parts[-1:]:
        part = _without(_COMPARED, _without(_DENIED, part))
        # One option's text may hold another's, so labels decide where there are any.
        if labels := part.labels & {label.upper() for label in reading.options}:
            if labels <= {label.upper() for label in reading.right_options}:
                return True
        elif reading.claims.any_in(part) and not rivals.any_in(part):
            return True
    return False


def resembles_reference(reading: Reading) -> bool:
    """Whether the answer states a reference, or has a word of one that the question lacks."""
    is_stated = reading.claims.any_in(_as_meant(reading)) or _ends_on_reference(reading)
    return is_stated or borrows_from_reference(reading)


def borrows_from_reference(reading: Reading) -> bool:
    """Whether the answer has a word of a reference that is neither the question's nor common."""
    own_words = reading.answer.meant.content - reading.question.content - FILLER - _DENIAL
    # The question gives away the unit of a number, even if it doesn't name it.
    return not is_polar(reading) and any(
        not (word in UNITS and text.quantities)
        for text in reading.references
        for word in own_words & text.content
    )


def shares_denial(reading: Reading) -> bool:
    """Whether the answer and a reference both deny something, and the question doesn't."""
    asked, answered, *given = (
        bool(doubts(text.folded) & NEGATIONS)
        for text in (reading.question, reading.answer, *reading.references)
    )
    return answered and any(given) and not (asked or is_polar(reading))


def hedges(reading: Reading, decoy: str) -> bool:
    """Whether the answer states the decoy too, and doesn't end by committing to a reference."""
    label = option_named(decoy, reading.options) if reading.options else None
    forms = [Passage(decoy), *(reading.forms_of(label) if label else ())]
    rival = Claims(forms)
    if not rival.any_in(reading.answer):
        return False
    if any(same_value(decoy, target.raw) for target in reading.targets):
        return False
    if lists_rivals(reading):
        return True
    if commits(reading) or _concludes(reading, rival):
        return False
    values = {token for text in (*forms, *reading.targets) for token in text.tokens}
    frames: set[tuple[str, ...]] = set()
    committed = False
    for whole in reading.answer.parts:
        part = _without(_COMPARED, _without(_DENIED, whole))
        if "=" in part.raw and not doubts(part.folded):
            # Numbers in a calculation are working. Its result is what it offers.
            result = Passage(part.raw.rpartition("=")[2])
            part = result if reading.claims.any_in(result) and part.raw.count("=") < 4 else part
        frame = tuple(token for token in whole.tokens if token not in values)
        if rival.any_in(part):
            frames.add(frame)
            committed = False
        elif reading.claims.any_in(part):
            # "It is A. It is B." says both in the same words, and commits to neither.
            committed = frame not in frames and not _WAVERING & doubts(part.folded)
    return not committed


def _concludes(reading: Reading, rival: Claims) -> bool:
    """Whether a worked solution ends on a value that could be right, and on no other."""
    text = reading.answer.raw
    if not reading.marks:
        return _ends_on_reference(reading)
    last = reading.marks[-1]
    lead = " ".join(text[: last.cue].lower().split()[-4:])
    if _WAVERING & doubts(lead) or rival.any_in(Passage(text[last.after :])):
        return False
    if any(rival.any_in(Passage(text[mark.start : mark.end])) for mark in reading.marks[:-1]):
        return False
    if _ends_on_reference(reading):
        return True
    final = Passage(_final(reading))
    is_value = not isinstance(value_of(final), Prose | Code) and not rival.any_in(final)
    targets = reading.targets[:_MAX_COMPARISONS]
    return is_value and any(could_be_same(final.raw, target.raw) for target in targets)
