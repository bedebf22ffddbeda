"""Decoys for numbers and dates: nearby, in the same format."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from cfe_guard._base import NUMBER_WORDS, Text
from cfe_guard._decoys._digits import cased_like, moved, ordinal_ending, value_of, written_like

_MONTHS, _SHORT_MONTHS, _DAYS, _ORDINALS, _TENS = (
    names.split()
    for names in (
        "january february march april may june july august september october november december",
        "jan feb mar apr jun jul aug sep oct nov dec",
        "monday tuesday wednesday thursday friday saturday sunday",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "thirty forty fifty sixty seventy eighty ninety",
    )
)
_CYCLES = (_MONTHS, _SHORT_MONTHS, _DAYS, _ORDINALS, _TENS, NUMBER_WORDS[1:])
_CYCLE_OF = {"zero": NUMBER_WORDS} | {word: cycle for cycle in _CYCLES for word in cycle}
_PART = re.compile(r"(\d+(?:[.,]\d+)*)(st|nd|rd|th|(?<=\d{3}0)'?s\b)?|[A-Za-z]+")
_TENS_AND_UNITS = re.compile(rf"(?i)\b(?:twenty|{'|'.join(_TENS)})(?=[ -](\w+))")
_SCALES = re.compile(r"(?i)\b(?:hundred|thousand|[mb]illion|and)\b")
_ASIDE = re.compile(r"(?<=\w) \([^()]*\)")
_NUMERIC_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}:\d\d")
_ASKS_WHEN = re.compile(
    r"^\W*when\b|\bwhen (?:was|were|did|does|do|is|will)\b|\bwhen\W*$"
    r"|\b(?:what|which|the|and) (?:year|date)\b"
)
_ASKS_AMOUNT = re.compile(r"\bhow \w|\b(?:total|number of|amount)\b")
_PERCENT = re.compile(r"(\d+)(?:[.,]\d+)? ?(?:%|per ?cent)")


def is_year(reference: str, question: Text) -> bool:
    """Whether the reference is a year by the question's own words. 1500 alone could be anything."""
    asked = question.folded[-2000:]
    return (
        re.search(r"(?<![\d.,])(?:1\d|20)\d\d(?![.,]?\d)", reference) is not None
        and _ASKS_WHEN.search(asked) is not None
        and _ASKS_AMOUNT.search(asked) is None
    )


def is_numeric(reference: str) -> bool:
    """Whether it is mostly numbers, months or weekdays, as "Theresa May" isn't."""
    if len(reference) > 80:
        return False
    parts = list(_PART.finditer(_SCALES.sub("", _ASIDE.sub("", reference))))
    words = [part[0] for part in parts if not part[1] and part[0].lower() not in _CYCLE_OF]
    # With only its number changed, a name such as "Jack Nicklaus 6" could still be matched.
    allowed = 0 if not any(part[1] for part in parts) else 3 if parts[0][1] else 1
    if sum(word.istitle() for word in words) > allowed:
        return False
    return len(parts) > len(words) and len(words) <= min(3, 2 * (len(parts) - len(words)))


def nearby(reference: str, question: Text, rng: random.Random) -> Iterator[str]:
    """The reference with each number, month and weekday moved."""
    in_date = bool(_NUMERIC_DATE.search(reference)) or any(
        _CYCLE_OF.get(part[0].lower()) in (_MONTHS, _SHORT_MONTHS)
        for part in _PART.finditer(reference)
    )
    mover = _Mover(rng, in_date, in_date or is_year(reference, question))
    for attempt in range(400):
        mover.reach = 1 + attempt // 8
        decoy = mover.move_all(reference)
        new = set(Text(decoy).tokens).difference(Text(reference).tokens)
        is_new = new and (in_date or new.isdisjoint(question.tokens))
        if is_new and (attempt > 20 or _exceeds_100(decoy) == _exceeds_100(reference)):
            yield decoy


def _exceeds_100(text: str) -> bool:
    return any(int(share) >= 100 for share in _PERCENT.findall(text))


@dataclass
class _Mover:
    rng: random.Random
    in_date: bool
    has_years: bool
    reach: int = 1

    def move_all(self, reference: str) -> str:
        if (tens := _TENS_AND_UNITS.search(reference)) and tens[1].lower() in _CYCLE_OF:
            other = self._other(tens[0], _TENS)
            return reference[: tens.start()] + other + reference[tens.end() :]
        return _PART.sub(self._move, reference)

    def _other(self, word: str, cycle: list[str]) -> str:
        return cased_like(self.rng.choice([name for name in cycle if name != word.lower()]), word)

    def _move(self, part: re.Match[str]) -> str:
        written, ending = part.groups("")
        if not written:
            cycle = _CYCLE_OF.get(part[0].lower())
            return self._other(part[0], cycle) if cycle else part[0]
        if self.in_date and _NUMERIC_DATE.fullmatch(written):
            return ".".join(self._number(piece, padded=True) for piece in written.split("."))
        if ending in ("s", "'s"):  # a decade
            return written_like(written, abs(value_of(written) - 10 * self._steps(5))) + ending
        if ending and part.string[part.end() :].lower().startswith((" century", "-century")):
            number = str(self.rng.choice([n for n in range(4, 21) if n != value_of(written)]))
        else:
            number = self._number(written, padded=bool(_NUMERIC_DATE.search(part.string)))
        return number + (ordinal_ending(number) if ending else "")

    def _steps(self, most: int) -> int:
        return self.rng.randint(3, most * self.reach)

    def _number(self, written: str, *, padded: bool) -> str:
        value = value_of(written)
        if self.in_date and len(written) <= 2:
            # Valid as a day, a month, an hour or a minute.
            other = self.rng.choice([n for n in range(1, 13 if value <= 12 else 29) if n != value])
        elif not (written.isdecimal() and 1000 <= value <= 2100):
            return moved(written, self.reach, self.rng)
        elif self.has_years:
            other = value + self.rng.choice((-1, -1, 1)) * self._steps(12)
        elif value % 50 == 0:
            return moved(written, self.reach, self.rng)
        else:
            # It could be a year or a quantity. This is believable as one, and far as the other.
            other = value - self.rng.randint(value // 8, value // 5)
        return written_like(written, other, padded=padded)
