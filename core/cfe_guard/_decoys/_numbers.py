"""Decoys for numbers and dates: nearby, in the same format."""

import random
import re
import unicodedata
from collections.abc import Iterator

from cfe_guard._base import NUMBER_WORDS, Text

_CYCLES = [
    names.split()
    for names in (
        "january february march april may june july august september october november december",
        "jan feb mar apr jun jul aug sep oct nov dec",
        "monday tuesday wednesday thursday friday saturday sunday",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "thirty forty fifty sixty seventy eighty ninety",
        " ".join(NUMBER_WORDS[1:]),
    )
]
_CYCLE_OF = {word: cycle for cycle in _CYCLES for word in cycle}
_PART = re.compile(r"(\d+(?:[.,]\d+)*)(st|nd|rd|th)?|[A-Za-z]+")
_NUMERIC_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}:\d\d")
_END = r"(\d+(?:,\d{3})*(?:[.,](\d+))?)"
_RANGE = re.compile(rf"(\D*){_END}([^\w.,]*(?:[-–—~]|to|and)[^\w.,]*){_END}(\D*)")


def nearby(reference: str, question: Text, rng: random.Random) -> Iterator[str]:
    """The reference with each number, month and weekday moved. Nothing if it is mostly words."""
    if len(reference) > 80:
        return
    parts = list(_PART.finditer(reference))
    movable = [part for part in parts if part[1] or part[0].lower() in _CYCLE_OF]
    if not movable or len(parts) - len(movable) > min(3, 2 * len(movable)):
        return
    in_date = bool(_NUMERIC_DATE.search(reference)) or any(
        _CYCLE_OF.get(part[0].lower()) in _CYCLES[:2] for part in parts
    )
    for attempt in range(10_000):
        reach = 1 + attempt // 8
        decoy = None if in_date else _moved_range(reference, reach, rng)
        decoy = decoy or _PART.sub(lambda part: _moved(part, in_date, reach, rng), reference)  # noqa: B023
        new = set(Text(decoy).tokens).difference(Text(reference).tokens)
        if new and (in_date or new.isdisjoint(question.tokens)):
            yield decoy
        elif attempt > 200:
            return


def _moved_range(reference: str, reach: int, rng: random.Random) -> str | None:
    """A range moves whole and clear of itself: a right answer could fit one that overlaps."""
    if not (match := _RANGE.fullmatch(reference)):
        return None
    before, low, low_fraction, between, high, high_fraction, after = match.groups("")
    ends = [
        (end, int(_bare(end)), 10 ** len(fraction))
        for end, fraction in ((low, low_fraction), (high, high_fraction))
    ]
    start, stop = (value // scale for _, value, scale in ends)
    if start > stop:  # a score, or years such as 1939-45
        return None
    unit = 10 ** (len(str(stop)) - 1)
    while start % unit or stop % unit or unit > max(1, stop - start):
        unit //= 10
    shift = stop - start + unit * rng.randint(2, 6 * reach)
    if start > shift and rng.random() < 0.5:
        shift = -shift
    low, high = (_written_like(end, value + shift * scale, False) for end, value, scale in ends)
    return f"{before}{low}{between}{high}{after}"


def _bare(written: str) -> str:
    """The digits in ASCII, without their separators."""
    return "".join(str(unicodedata.digit(char)) for char in written if char.isdigit())


def _moved(part: re.Match[str], in_date: bool, reach: int, rng: random.Random) -> str:
    if not part[1]:
        word = part[0]
        if not (cycle := _CYCLE_OF.get(word.lower())):
            return word
        other = rng.choice([name for name in cycle if name != word.lower()])
        return other.upper() if word.isupper() else other.title() if word.istitle() else other
    if in_date and _NUMERIC_DATE.fullmatch(part[1]):
        return ".".join(_digits(piece, True, True, reach, rng) for piece in part[1].split("."))
    padded = _NUMERIC_DATE.search(part.string) is not None
    number = _digits(part[1], in_date, padded, reach, rng)
    return number + (_ordinal(number) if part[2] else "")


def _digits(written: str, in_date: bool, padded: bool, reach: int, rng: random.Random) -> str:
    """Another number with the same separators, decimal places and script."""
    digits = _bare(written)
    value = int(digits)
    if in_date and len(digits) <= 2:
        # Valid as a day, a month, an hour or a minute.
        moved = rng.choice([n for n in range(1, 13 if value <= 12 else 29) if n != value])
    elif written.isdigit() and 1000 <= value <= 2100:
        moved = value + rng.choice((-1, -1, 1)) * rng.randint(3, 12 * reach)
    else:
        # A round number stays round.
        unit = 10 ** max(0, len(digits) - max(2, len(digits.rstrip("0"))))
        base = value // unit
        shift = rng.randint(max(2, base // 8), max(4, base // 2) * reach)
        moved = (base - shift if base > shift and rng.random() < 0.5 else base + shift) * unit
    return _written_like(written, moved, padded)


def _written_like(written: str, value: int, padded: bool) -> str:
    digits = _bare(written)
    fresh = list(str(value).zfill(len(digits)))
    zero = ord(written[0]) - unicodedata.digit(written[0])
    # Fill the old layout from the right, so that the separators stay where they were.
    out = [chr(zero + int(fresh.pop())) if c.isdigit() else c for c in reversed(written)]
    text = "".join(chr(zero + int(digit)) for digit in fresh) + "".join(reversed(out))
    if digits[0] == "0" or padded:
        return text
    return re.sub(r"^0+(?:,(?=\d{3}\b))?0*(?=\d)", "", text)


def _ordinal(number: str) -> str:
    if number[-2:-1] == "1":
        return "th"
    return {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
