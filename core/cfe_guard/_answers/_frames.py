"""The words that may stand around a reference without changing it: the question's, and filler.

What is allowed is listed, not what is forbidden. A denial or a second guess, in any wording or
language, is then a word too many.
"""

import re
from itertools import pairwise

from cfe_guard._answers._dates import Date
from cfe_guard._answers._parsing import Option, Value
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._patterns import regex
from cfe_guard._answers._quantities import Quantity
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._units import UNITS, Unit
from cfe_guard._answers._vocabulary import (
    CONCLUSIONS,
    DOUBT,
    FILLER,
    KINDS,
    SHIFTS,
    stem,
)
from cfe_guard._answers._words import Word, keys_of, words_of
from cfe_guard._base import QUESTION_WORDS, STOP_WORDS, UNSPACED, lazy, wordset

_BREAK = regex(r"[.!;]\W*\s|[\n。；]")
_CLAUSE_END = regex(r"[,;:?]")
_COPULAS = wordset("is are was were")
_ARTICLES = wordset("a an the")
_LINKS = _COPULAS | _ARTICLES | wordset("in on at of from by for with called")
_JOINS = _COPULAS | {"and"}
_CUES = wordset("answer option choice")
_PICKING = _CUES | _COPULAS | CONCLUSIONS | wordset("the it s there correct final")
_POINTS = wordset("north south east west northern southern eastern western new")
_HARMLESS = frozenset(word for word in FILLER & STOP_WORDS - DOUBT if len(word) > 1)
_KIND_OF = wordset("kind type sort of other")


class Frames:
    """Judges the words around an answer to one question."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.question = reading.question

    def fits(
        self, text: str, words: list[Word], start: int, end: int, value: Value, is_in_question: bool
    ) -> bool:
        """Whether the text only states what is at `start:end`."""
        before = [word for word in words if word.end <= start]
        after = [word for word in words if word.start >= end]
        return (
            self._is_frame(text, before, after, value)
            and not self._is_altered(text, before[::-1], start, end, value)
            and not self._is_altered(text, after, start, end, value)
            and _is_one_sentence(text[:start], text[end:], self.question.raw)
            and (not is_in_question or self._picks(text, before, after))
        )

    def counts_in(self, unit: Unit) -> bool:
        """Whether a bare reference is in this unit: "120 hours" isn't 120 if minutes are asked."""
        keys = [key for key in self.question_keys if key not in ("s", "more", "total")]
        units = [(before, UNITS[key]) for before, key in pairwise(["", *keys]) if key in UNITS]
        alike = [(before, other) for before, other in units if other.dimension == unit.dimension]
        asked = [other for before, other in units if before == "many"][-1:]
        asked = asked or [other for before, other in alike if before == "in"]
        return set(asked or (other for _, other in alike)) <= {unit}

    def is_empty(self, text: str) -> bool:
        """Whether it is all filler, with none of the question's words to make a claim from."""
        return all(word.key in FILLER and not _stands_out(text, word) for word in words_of(text))

    def is_filler(self, text: str) -> bool:
        return all(self._is_allowed(text, word) for word in words_of(text))

    def _is_frame(self, text: str, before: list[Word], after: list[Word], value: Value) -> bool:
        """Whether each word around the reference is filler, or is used as the question uses it."""
        is_choice = self.reading.right_options or isinstance(value, Option)
        unused = dict(self._stems)
        for root in [stem(word.key) for word in before + after if word.key not in FILLER]:
            unused[root] = unused.get(root, 0) - 1
        for side in (before, after):
            for at, word in enumerate(side):
                if (key := word.key) in _HARMLESS or key in self._right_option_words:
                    continue
                previous = side[at - 1].key if at else ""
                following = side[at + 1].key if at + 1 < len(side) else ""
                pairs = (previous, key), (key, following)
                if not self._is_allowed(text, word) or unused.get(stem(key), 0) < 0:
                    return False
                is_label = len(key) == 1 and key.isascii() and key != "s"
                if is_choice and is_label and following not in ("think", "believe", "hope"):
                    return False
                is_doubt = key in DOUBT or (key == "t" and previous.endswith("n"))
                if is_doubt and (key == "or" or not self._pairs.issuperset(pairs)):
                    return False
                # A number from the question is no second guess if it has a neighbour from there.
                if key[-1].isdigit() and (
                    (side is before and after and following == after[0].key)
                    or not any(p in self._pairs and _JOINS.isdisjoint(p) for p in pairs)
                ):
                    return False
        return True

    def _is_altered(self, text: str, side: list[Word], start: int, end: int, value: Value) -> bool:
        """Whether the nearest word makes it another answer: "West Virginia", "before 1990"."""
        if not side or side[0].key in self._right_option_words:
            return False
        is_left = side[0].end <= start
        has_article = is_left and side[0].key in _ARTICLES
        if has_article and not (side := side[1:]):
            return False
        word, beyond = side[0], side[1].key if len(side) > 1 else ""
        gap = text[word.end : start] if is_left else text[end : word.start]
        is_upper = text[word.start].isupper()
        if ":" in gap and is_left:
            return False
        if word.key == "and" or not word.key[-1].isalnum():
            return True
        if is_left and word.key in SHIFTS:
            # "of which car" invites "of Audi", and "which port" invites "the port of Bari".
            is_invited = any((word.key, asking) in self._pairs for asking in QUESTION_WORDS)
            return not (
                is_invited
                or (word.key == "of" and (beyond in self._asked_for or beyond in ("city", "state")))
            )
        if word.key in STOP_WORDS or word.key in _CUES or UNSPACED.match(word.key):
            return False
        if word.key in FILLER and not is_upper and (is_left or word.key not in KINDS):
            return False
        if "," in gap or "(" in gap or _BREAK.search(gap):
            # "Lima, Peru" says where, and "Lima, Cusco" is a list.
            is_place = ("in", word.key) in self._pairs or ("of", word.key) in self._pairs
            return _stands_out(text, word) and not is_place
        if has_article or ('"' in gap and not is_upper):
            return False
        if word.key[-1].isdigit() or "-" in gap:
            return True
        if isinstance(value, Quantity | Date):
            return word.key in SHIFTS
        if is_left and word.key in self._asked_for:
            return False
        if is_upper or not text[start].isupper():
            return True
        # Beside a capitalised name, a word in lower case is a verb unless it fills a noun's slot.
        return not beyond or (beyond in _LINKS if is_left else word.key in KINDS)

    def _picks(self, text: str, before: list[Word], after: list[Word]) -> bool:
        """Whether a span picks the reference, when the question names it too."""
        rest = [word for word in before + after if word.key not in _PICKING]
        if not rest:
            return True
        keys = [key for key in self.question.tokens if key not in _ARTICLES]
        rivals = {key for pair in pairwise(keys) if "or" in pair for key in pair}
        beside = [word.key for word in before if word.key not in _ARTICLES][-1:]
        beside += [word.key for word in after[:1]]
        return (
            bool(rivals)
            and not _COPULAS.isdisjoint(beside)
            and "," not in text
            and all(word.key in self._asking and word.key not in QUESTION_WORDS for word in rest)
            and not any(word.key in rivals or _stands_out(text, word) for word in rest)
        )

    def _is_allowed(self, text: str, word: Word) -> bool:
        if word.key in ("think", "believe") and text[: word.start].lower().split()[-1:] == ["i"]:
            return True
        if word.key in FILLER:
            # "Will" and "Born" may be part of a name.
            return (
                word.key in STOP_WORDS
                or _may_be_common(text, word)
                or stem(word.key) in self._stems
            )
        return word.key != "?" and (stem(word.key) in self._stems or word.key == "$")

    @property
    def asks_for_percent(self) -> bool:
        return "percent" in self.question.folded or "%" in self.question.raw

    @lazy
    def question_keys(self) -> list[str]:
        return keys_of(self.question.plain)

    @lazy
    def _stems(self) -> dict[str, int]:
        """The question's words, less those of its wrong options."""
        stems: dict[str, int] = {}
        for root in map(stem, self.question_keys):
            stems[root] = stems.get(root, 0) + 1
        for label, option in self.reading.options.items():
            if self.reading.right_options and label not in self.reading.right_options:
                for word in words_of(f"{label} {Passage(option).plain}"):
                    stems.pop(stem(word.key), None)
        return stems

    @lazy
    def _asking(self) -> frozenset[str]:
        """The words of the clauses that ask. Those of a premise may say the opposite."""
        parts = self.question.parts
        asking = [part for part in parts if "?" in part.raw] or parts[-1:]
        clauses = (Passage(text).tokens for part in asking for text in _CLAUSE_END.split(part.raw))
        return _ARTICLES.union(
            *(keys for keys in clauses if "or" in keys or not QUESTION_WORDS.isdisjoint(keys))
        )

    @lazy
    def _pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.question_keys))

    @lazy
    def _right_option_words(self) -> frozenset[str]:
        if not (reading := self.reading).right_options:
            return frozenset()
        forms = [form for label in reading.right_options for form in reading.forms_of(label)]
        keys = frozenset(word.key for form in forms for word in words_of(form.plain))
        rivals = (f"{k} {v}" for k, v in reading.options.items() if k not in reading.right_options)
        return keys - {word.key for text in rivals for word in words_of(text)} if keys else keys

    @lazy
    def _asked_for(self) -> frozenset[str]:
        """The nouns of "which rock band", which may stand before the name: "the band Queen"."""
        nouns, is_open = set(), False
        for key in self.question_keys:
            if is_open and key not in _KIND_OF and key in STOP_WORDS:
                is_open = False
            elif is_open:
                nouns.add(key)
            is_open = is_open or key in ("which", "what")
        return frozenset(nouns - _POINTS)


def _stands_out(text: str, word: Word) -> bool:
    """Whether a word is a name or a number, and so could be an answer."""
    is_name = text[word.start].isupper() and word.key not in FILLER
    is_label = word.key in ("a", "i") and not re.match(r". [a-z]", text[word.start :])
    return is_name or is_label or word.key[-1].isdigit()


def _may_be_common(text: str, word: Word) -> bool:
    opens = not text[: word.start].strip() or text[: word.start].rstrip()[-1] in ".:!"
    return opens or not text[word.start].isupper() or word.key in _CUES


def _is_one_sentence(before: str, after: str, question: str) -> bool:
    """Any other sentence must be mere filler. The question's own "St. Louis" is no break."""
    for text, is_before in ((before, True), (after, False)):
        for match in _BREAK.finditer(text):
            if match.start() < 2 or text[match.start() - 2 : match.end() + 1] not in question:
                beyond = text[: match.start()] if is_before else text[match.end() :]
                if any(word.key not in FILLER for word in words_of(beyond)):
                    return False
    return True
