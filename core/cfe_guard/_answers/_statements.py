"""Whether a short span gives a reference, alone or in one plain statement."""

import re
from collections.abc import Iterator
from itertools import pairwise

from cfe_guard._answers._dates import Date
from cfe_guard._answers._formulas import Formula
from cfe_guard._answers._frames import Frames
from cfe_guard._answers._mentions import value_of
from cfe_guard._answers._options import option_named
from cfe_guard._answers._parsing import Code, Group, Named, Option, Polar, Prose, Value, readings
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._patterns import regex
from cfe_guard._answers._quantities import Quantity, same_quantity
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._units import PERCENT
from cfe_guard._answers._values import same, same_value
from cfe_guard._answers._vocabulary import (
    NEGATIONS,
    POLARITY,
    doubts,
)
from cfe_guard._answers._words import Word, is_spelt_alike, name_of, words_of
from cfe_guard._base import fold

_MAX_TARGETS = 8
_NUMERAL = regex(r"\d+(?:\.\d+)?")
# Anywhere else "one" may be a pronoun: "the right one", "one can tell", "one of them".
_COUNTING_ONE = regex(r"(?i)\b(?:is|are|was|were|be|ha[sd]|have|just|exactly|equals) one\b(?! of)")
_ASSIGNED = regex(r"(?<![^\s,:])([a-zA-Z](?:_\{?\w+\}?)?(?:\([a-z, ]+\))?) ?(?:=|is\b)[^=]*$")
_ORDERED = regex(r"\b(?:order|sort|rank|arrange|sequence|ascending|descending)")
_OPERATOR = regex(r"[-+*×/^!]|\\(?:frac|sqrt|binom|sum|int|lim)")


class Statements:
    """Judges spans of one case's answer."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.question = reading.question
        self.frames = Frames(reading)

    def gives_reference(self, span: str) -> bool:
        reading = self.reading
        longest = max(len(target.raw) for target in reading.targets)
        if not span.strip() or len(span) > min(len(self.question.raw), 600) + longest + 100:
            return False
        text = reading.answer if span == reading.answer.raw else Passage(span)
        if self.names_another(text.plain):
            return False
        compared = reading.targets[:_MAX_TARGETS]
        if any(self._equals(text, target) for target in compared):
            return True
        if reading.right_options and option_named(span, reading.options) in reading.right_options:
            return True
        stated = list(dict.fromkeys(reading.claims.stated_in(text)))
        stated.sort(key=lambda target: -len(target.tokens))
        return any(
            (target not in compared and self._equals(text, target)) or self._is_framed(text, target)
            for target in stated[:_MAX_TARGETS]
        )

    def names_another(self, text: str) -> bool:
        """Whether it ends by giving a value to y, where each reference gives one to x."""
        names = []
        for reference in self.reading.references:
            if not isinstance(value := readings(reference.raw)[0], Named):
                return False
            names.append(value.name)
        match = _ASSIGNED.search(text)
        return match is not None and match[1] not in names

    def _equals(self, span: Passage, target: Passage) -> bool:
        """Whether the span is the target, and took more than copying from the question."""
        if span.plain.rstrip(".") == target.plain.rstrip(".") != "":
            return True
        wanted = value_of(target)
        if isinstance(wanted, Prose) and len(span.tokens) > len(target.tokens) + 1:
            return False
        given = value_of(span)
        if not isinstance(wanted, Polar | Option) and not is_spelt_alike(span.plain, target.plain):
            return False
        if isinstance(given, Quantity) and isinstance(wanted, Quantity):
            is_same = self._is_same_number(given, wanted) and self.frames.is_filler(
                given.noun if given.noun != wanted.noun else ""
            )
            if wanted.noun and not given.noun and not self.frames.is_filler(wanted.noun):
                return False
            return is_same and not _is_unworked(span.plain, target.plain, self.question.raw)
        if isinstance(given, Option) and given.text:
            return given == wanted
        if isinstance(given, Prose | Code) != isinstance(wanted, Prose | Code):
            return False
        if not same_value(span.raw, target.raw):
            return False
        if isinstance(given, Prose):
            # A task of punctuation or spelling has its reference's words in the question.
            return len(given.words) < 4 or not self._is_in_question(target)
        if isinstance(given, Group) and isinstance(wanted, Group):
            # "1, 2" may be a point, unless its braces or the question make it a set.
            is_set = "{" in target.plain[:2] or not {"all", "roots"}.isdisjoint(
                self.question.tokens
            )
            may_reorder = is_set and not _ORDERED.search(self.question.folded)
            if not (may_reorder or all(map(same, given.items, wanted.items))):
                return False
        return not _is_unworked(span.plain, target.plain, self.question.raw)

    def _is_same_number(self, given: Quantity, wanted: Quantity) -> bool:
        if given.value == wanted.value and {given.unit, wanted.unit} == {PERCENT, None}:
            return self.frames.asks_for_percent
        if given.unit and not wanted.unit and given.unit != PERCENT:
            if not self.frames.counts_in(given.unit):
                return False
        elif given.step and wanted.step and given.step != wanted.step:
            # As versions or sections, 3.1 and 3.10 differ.
            is_bare = not (given.unit or wanted.unit)
            if is_bare and given.value.denominator > 1:
                return False
        return bool(same_quantity(given, wanted))

    def _is_in_question(self, target: Passage) -> bool:
        """Whether it could have been copied. Naming a listed option is a choice, not a copy."""
        return not self.reading.right_options and self.question.holds(target)

    def _is_framed(self, span: Passage, target: Passage) -> bool:
        """Whether the span is one statement of the target in the question's words."""
        value, text = value_of(target), span.plain
        if text.startswith(asked := self.question.plain) and asked.endswith(("?", "？")):
            return self._equals(Passage(text[len(asked) :]), target)
        if isinstance(value, Polar):
            return self._is_polar_statement(text, value)
        words = words_of(text)
        for start, end in self._places(span, words, target, value):
            is_alike = isinstance(value, Option) or is_spelt_alike(text[start:end], target.plain)
            is_in_question = self._is_in_question(target)
            return is_alike and self.frames.fits(text, words, start, end, value, is_in_question)
        return False

    def _places(
        self, span: Passage, words: list[Word], target: Passage, value: Value
    ) -> Iterator[tuple[int, int]]:
        text = span.plain
        if isinstance(value, Quantity) and not value.noun:
            yield from self._number_place(span, target, value)
            return
        if isinstance(value, Date):
            yield from ((start, end) for date, start, end in span.dates if date == value)
            return
        if isinstance(value, Prose | Option | Quantity):
            name = (value.label.lower(),) if isinstance(value, Option) else name_of(target.plain)
            keys = next(zip(*words, strict=True), ())
            if name and (not isinstance(value, Option) or value.label in span.labels):
                for at, key in enumerate(keys):
                    if key == name[0] and keys[at : at + len(name)] == name:
                        yield words[at].start, words[at + len(name) - 1].end
        else:
            # Signs and brackets are no words, and in a formula or a list they count.
            written = re.escape(target.plain.rstrip("."))
            for match in re.finditer(rf"(?<![\w(-])(?<!- ){written}(?![\w(!]| ?-|[.,]\d)", text):
                yield match.span()

    def _number_place(
        self, span: Passage, target: Passage, value: Quantity
    ) -> Iterator[tuple[int, int]]:
        text = span.plain
        found = [(s, e) for given, s, e in span.quantities if self._is_same_number(given, value)]
        # "6/8 = 3/4" is one statement.
        if not found or any(text[a[1] : b[0]].strip() != "=" for a, b in pairwise(found)):
            return
        start, end = found[0][0], found[-1][1]
        is_pronoun = text[start:end].lower() == "one" and not _COUNTING_ONE.search(text)
        has_sign = text[:start].rstrip().endswith(("-", "–", "—")) or text[end : end + 1] == "!"
        if not (
            is_pronoun
            or has_sign
            or _is_unworked(text[found[-1][0] : end], target.plain, self.question.raw)
        ):
            yield start, end

    def _is_polar_statement(self, text: str, value: Polar) -> bool:
        """Whether a yes or a no is followed only by the question's words, agreeing with it."""
        opening, _, rest = fold(text).partition(",")
        if POLARITY.get(opening.strip()) is not value.is_yes:
            return False
        is_denial = bool(doubted := doubts(rest))
        rest = re.sub(r"n't\b|\bnot\b", "", rest.replace("can't", "can").replace("cannot", "can"))
        words = words_of(rest)
        return (
            is_denial != value.is_yes
            and doubted <= NEGATIONS
            and not doubts(self.question.folded) - {"or", "no"}
            and not any(word.key in POLARITY or word.key == "or" for word in words)
            and self.frames.is_filler(rest)
        )


def _is_unworked(given: str, wanted: str, question: str) -> bool:
    """Whether it may be the problem and not its answer, as "3 + 4" or "8/22" may."""
    if len(_OPERATOR.findall(given)) > len(_OPERATOR.findall(wanted)) + 1:
        return True
    numerals = sorted(_NUMERAL.findall(given))
    if not numerals or numerals == sorted(_NUMERAL.findall(wanted)):
        return False
    if isinstance(value_of(Passage(given)), Formula) and not _OPERATOR.search(wanted):
        return True
    return set(numerals) <= set(_NUMERAL.findall(question))
