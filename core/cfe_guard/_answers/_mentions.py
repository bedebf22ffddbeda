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
_DEPTH = 12


def opposite(reference: Text) -> str | None:
    """The other of yes and no, if the reference is one or opens with one."""
    match = _OPENING.match(reference.folded[:200])
    return OPPOSITES.get(match[1]) if match else None


def value_of(text: Text) -> Value:
    """The likeliest reading, less any "x =" before it."""
    value = readings(text.raw)[0]
    return value.value if isinstance(value, Named) and not value.is_denied else value


class _Node:
    """A trie of tokens."""

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.claims: list[Passage] = []


class Claims:
    """Possible answers, indexed so that the cost of a search doesn't grow with their number."""

    def __init__(self, claims: Iterable[Passage]) -> None:
        self._root = _Node()
        self._numbers: dict[Fraction, dict[Quantity, Passage]] = {}
        self._dates: dict[Date, Passage] = {}
        self._labels: dict[str, Passage] = {}
        self._polar: dict[str, Passage] = {}
        self._symbols: dict[str, Passage] = {}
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
        elif not claim.tokens:
            self._symbols[claim.folded.strip()] = claim
        else:
            node = self._root
            for token in claim.phrase.split()[:_DEPTH]:
                node = node.children.get(token) or node.children.setdefault(token, _Node())
            node.claims.append(claim)
        if isinstance(value, Quantity):
            for key in (value.value, value.base):
                self._numbers.setdefault(key, {})[value] = claim
        elif isinstance(value, Date):
            self._dates[value] = claim

    def stated_in(self, text: Passage) -> Iterator[Passage]:
        """The claims that the text states. One may come more than once."""
        yield from self._by_wording(text)
        for word, claim in self._polar.items():
            # The "no" of "there is no doubt" answers nothing.
            said = _SYNONYMS.get(word, re.escape(word))
            opens = rf"^\W{{0,4}}(?:{said})(?:的|\b(?! doubt| one))"
            if re.search(rf"(?<!\w)(?:{said}){_CLAUSE_END}|{opens}", text.folded):
                yield claim
        for label, claim in self._labels.items():
            if label in text.labels or text.tokens == [label.lower()]:
                yield claim
        yield from (claim for symbol, claim in self._symbols.items() if symbol in text.folded)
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

    def _by_wording(self, text: Passage) -> Iterator[Passage]:
        if not self._root.children:
            return
        tokens, seen = text.tokens, set()
        for start, token in enumerate(tokens):
            node, at = self._root.children.get(token), start + 1
            while node:
                if node.claims and node not in seen:
                    seen.add(node)
                    yield from (c for c in node.claims if _confirms(text, c, at - start))
                node = node.children.get(tokens[at]) if at < len(tokens) else None
                at += 1


def _confirms(text: Passage, claim: Passage, matched: int) -> bool:
    """The trie sees neither symbols nor the end of a long claim."""
    if isinstance(readings(claim.raw)[0], Formula | Named | Code):
        return claim.squeezed.rstrip(".") in text.squeezed
    return matched < _DEPTH or text.holds(claim)


def states(text: Text, claim: Text) -> bool:
    """Whether `text` gives `claim` as an answer."""
    passage = text if isinstance(text, Passage) else Passage(text.raw)
    return Claims([Passage(claim.raw)]).any_in(passage)
