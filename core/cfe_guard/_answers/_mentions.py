"""Which of many answers a text states, by wording or by value, in one pass over the text."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from cfe_guard._answers._dates import Date
from cfe_guard._answers._parsing import Code, Formula, Named, Option, Polar, Value, readings
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._quantities import Quantity, same_quantity
from cfe_guard._answers._vocabulary import OPPOSITES
from cfe_guard._base import Text

_SYNONYMS = {"yes": "yes|true", "true": "yes|true", "no": "no|false", "false": "no|false"}
_CLAUSE_END = r"(?=[ *]{0,3}(?:\.(?! ?\d)|[,;:!/)}\n，。、-]|(?:or|and)\b|$))"
_OPENING = re.compile(r"\s*([^\s,.!，。]{1,12})\s*(?:[,，]|[.!。]?\s*$)")


def opposite(reference: Text) -> str | None:
    """The other of yes and no, if the reference is one or opens with one."""
    match = _OPENING.match(reference.folded[:200])
    return OPPOSITES.get(match[1]) if match else None


def value_of(text: Text) -> Value:
    """The likeliest reading, less any "x =" before it."""
    value = readings(text.raw)[0]
    return value.value if isinstance(value, Named) and not value.is_denied else value


class Claims:
    """Possible answers, indexed so that the cost of a search doesn't grow with their number."""

    def __init__(self, claims: Iterable[Passage]) -> None:
        self._by_first_word: dict[str, list[Passage]] = {}
        self._numbers: dict[Fraction, dict[Quantity, Passage]] = {}
        self._dates: dict[Date, Passage] = {}
        self._labels: dict[str, Passage] = {}
        self._polar: dict[str, Passage] = {}
        for claim in claims:
            self._add(claim)

    def _add(self, claim: Passage) -> None:
        value = value_of(claim)
        if isinstance(value, Polar) and claim.tokens:
            self._polar[claim.folded.strip(" \n.!*\"'`$")] = claim
        elif isinstance(value, Option):
            self._labels[value.label] = claim
        elif claim.tokens in (["a"], ["i"]):
            self._labels[claim.tokens[0].upper()] = claim
        else:
            self._by_first_word.setdefault("".join(claim.phrase.split()[:1]), []).append(claim)
        if isinstance(value, Quantity):
            for key in (value.value, value.base):
                self._numbers.setdefault(key, {})[value] = claim
        elif isinstance(value, Date):
            self._dates[value] = claim

    def stated_in(self, text: Passage) -> Iterator[Passage]:
        """The claims that the text states. One may come more than once."""
        # A claim that is only symbols has no first word.
        for word in self._by_first_word.keys() & {"", *text.tokens}:
            yield from (claim for claim in self._by_first_word[word] if _is_written(claim, text))
        for word, claim in self._polar.items():
            # The "no" of "there is no doubt" answers nothing.
            said = _SYNONYMS.get(word, re.escape(word))
            opens = rf"^\W{{0,4}}(?:{said})(?:的|\b(?! doubt| one))"
            if re.search(rf"(?<!\w)(?:{said}){_CLAUSE_END}|{opens}", text.folded):
                yield claim
        for label, claim in self._labels.items():
            if label in text.labels or text.tokens == [label.lower()]:
                yield claim
        if self._numbers:
            for found in {quantity for quantity, _, _ in text.quantities}:
                for key in {found.value, found.base}:
                    for value, claim in self._numbers.get(key, {}).items():
                        if same_quantity(found, value) is not False:
                            yield claim
        if self._dates:
            yield from (self._dates[date] for date, _, _ in text.dates if date in self._dates)

    def any_in(self, text: Passage) -> bool:
        return next(self.stated_in(text), None) is not None


def _is_written(claim: Passage, text: Passage) -> bool:
    """Words alone don't show a formula or code, whose symbols count too."""
    has_symbols = isinstance(readings(claim.raw)[0], Formula | Named | Code)
    return text.holds(claim) and (not has_symbols or claim.squeezed.rstrip(".") in text.squeezed)


def states(text: Text, claim: Text) -> bool:
    """Whether `text` gives `claim` as an answer."""
    passage = text if isinstance(text, Passage) else Passage(text.raw)
    return Claims([Passage(claim.raw)]).any_in(passage)
