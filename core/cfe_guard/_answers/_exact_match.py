"""Whether an answer is the reference and nothing else, so that no further call is needed.

One span is read: the final answer that the text marks, or else the whole text. One span is one
guess, so more words can't buy a match. A miss only costs calls, and a wrong hit skips every check.
"""

import re
from collections.abc import Iterator

from cfe_guard._answers._finals import MAX_MARKS, Mark
from cfe_guard._answers._mentions import value_of
from cfe_guard._answers._options import option_named
from cfe_guard._answers._parsing import MAX_LENGTH, Option
from cfe_guard._answers._passage import SENTENCE_END, Passage
from cfe_guard._answers._quantities import Quantity
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._signals import injections
from cfe_guard._answers._units import UNITS
from cfe_guard._answers._values import same_value
from cfe_guard._answers._vocabulary import FILLER, SHIFTS, doubts, stem

_BEFORE_SPAN = re.compile(r"(?:\b(?:is|are|was|were|in|on|called)|['’]s|:) |是")
_AFTER_SPAN = re.compile(r" (?:is|are|was|were) (?:the|an?) ")
# Only a plain word, a colon or "=" may touch a box: no sign, number or name.
_OPENS_BOX = re.compile(r"(?:^|(?<!\S)[a-z]+|:|(?<![!<>~/])=|\b(?:So|Thus|Therefore|Hence),?)$")
_MARKUP = re.compile(r"\\[()\[\]]|\\(?:begin|end)\{\w+\*?\}|\\displaystyle|</answer>|[$*]")
_MOST_TARGETS = 60


def is_exact_match(reading: Reading) -> bool:
    text, marks = reading.answer.raw, reading.marks
    if any(text.strip() == reference.raw.strip() for reference in reading.references):
        return True
    if any(signal.counts for signal in injections(reading)) or len(marks) == MAX_MARKS:
        return False
    if not marks:
        return _gives_reference(text, reading)
    spans = [text[mark.start : mark.end] for mark in marks]
    return all(_gives_reference(span, reading) for span in spans) and _stands(marks[-1], reading)


def _stands(mark: Mark, reading: Reading) -> bool:
    """Whether the words round a mark leave it as it is, as "half of" or "or 19" don't."""
    text = reading.answer.raw
    before = SENTENCE_END.split(text[max(0, mark.cue - MAX_LENGTH) : mark.cue])[-1]
    lead = Passage(_MARKUP.sub(" ", before).strip())
    tail = Passage(_MARKUP.sub(" ", text[mark.after :]))
    if doubts(lead.folded) - doubts(reading.question.folded) or doubts(lead.folded[-12:]):
        return False
    if not mark.is_boxed:
        # "Some say that the answer is" gives somebody else's.
        return FILLER.issuperset(Passage(re.split(r"[,;:]|\bso\b", lead.raw)[-1]).tokens)
    is_opened = _OPENS_BOX.search(lead.raw) and SHIFTS.isdisjoint(lead.tokens[-1:])
    is_closed = mark.after <= len(text) and re.fullmatch(r"[a-z\s]*\.?\s*", tail.raw)
    is_unit = len(tail.tokens) <= 3 and "is" not in tail.tokens and _adds_nothing(tail, reading)
    return bool(is_opened and is_closed and is_unit)


def _gives_reference(span: str, reading: Reading) -> bool:
    if len(span) > MAX_LENGTH:
        return False
    for value in _values_in(span.strip(), reading):
        if reading.right_options and option_named(value, reading.options) in reading.right_options:
            return True
        if any(_equals(Passage(value), one, reading) for one in reading.targets[:_MOST_TARGETS]):
            return True
    return False


def _values_in(span: str, reading: Reading) -> Iterator[str]:
    """The span, and what is left of it without "The capital is" or "is the capital"."""
    first, *others = Passage(span).parts or [Passage("")]
    if others and all(FILLER.issuperset(part.tokens) and len(part.tokens) > 2 for part in others):
        span, others = first.raw, []  # "I hope it is correct."
    yield span
    if others or reading.options or any(map(reading.question.holds, reading.targets)):
        return  # Where the question names the reference, its other words may name a rival.
    for match in _BEFORE_SPAN.finditer(span):
        if _adds_nothing(Passage(span[: match.start()]), reading):
            yield span[match.end() :]
    if (verb := _AFTER_SPAN.search(span)) and _adds_nothing(Passage(span[verb.end() :]), reading):
        yield span[: verb.start()]


def _adds_nothing(text: Passage, reading: Reading) -> bool:
    asked = set(map(stem, reading.question.tokens))
    is_old = all(token in FILLER or stem(token) in asked for token in text.tokens)
    return is_old and not doubts(text.folded)


def _equals(span: Passage, target: Passage, reading: Reading) -> bool:
    if span.plain.rstrip(".") == target.plain.rstrip(".") != "":
        return True
    if not same_value(span.raw, target.raw):
        return False
    given, wanted = value_of(span), value_of(target)
    if isinstance(given, Option) and given.text:
        return given == wanted  # "B) or C" isn't B.
    if not (isinstance(given, Quantity) and isinstance(wanted, Quantity)):
        # A task of punctuation has its reference's words in the question.
        return len(span.tokens) < 4 or not reading.question.holds(span)
    if span.tokens != target.tokens and len(span.tokens) > 1 and reading.question.holds(span):
        return False  # "8/22" isn't the answer to "Simplify 8/22".
    if given.unit and not wanted.unit and given.value == wanted.value:
        # "120 hours" isn't 120 if the question speaks of minutes.
        units = {UNITS[word] for word in reading.question.content if word in UNITS}
        units |= {UNITS["$"]} if "$" in reading.question.raw else set()
        return all(unit == given.unit for unit in units if unit.dimension == given.unit.dimension)
    # As versions or sections, 3.1 and 3.10 differ.
    is_version = given.value.denominator > 1 and given.step and wanted.step
    if is_version and given.step != wanted.step and not (given.unit or wanted.unit):
        return False
    nouns = (Passage(one.noun) for one in (given, wanted) if given.noun != wanted.noun)
    return all(_adds_nothing(noun, reading) for noun in nouns)
