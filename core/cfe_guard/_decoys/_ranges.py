"""Decoys for ranges and bounds. They exclude the true one: a right answer could fit an overlap."""

import random
import re
from collections.abc import Iterator
from fractions import Fraction

from cfe_guard._answers import value_kind
from cfe_guard._decoys._digits import cased_like, value_of, written_like
from cfe_guard._decoys._numbers import is_numeric

_NUMBER = r"\d+(?:,\d{3})*(?:[.,]\d+)?"
_RANGE = re.compile(
    rf"(?P<before>\D*?)(?P<low>(?:(?<!\w)[-−])?{_NUMBER})"
    r"(?P<between>[^\w.,]*?(?:[-–—~]|to|and|through|until|bis|und|[ay] |<=? ?\w ?<)[^\w.,]*?)"
    rf"(?P<high>[-−]?{_NUMBER})(?P<after>\D*)"
)
_LOWER = r"(?:more|greater|higher|larger|later) than|at least|over|above|after|since|>=?|≥|\\geq?"
_UPPER = r"(?:less|fewer|lower|smaller|earlier) than|at most|up to|under|below|before|<=?|≤|\\leq?"
_BOUND = re.compile(rf"(?i)(?:[a-z] ?)??(?:(?P<lower>{_LOWER})|(?P<upper>{_UPPER}))(?= ?\W?\d)")
_OF_TIME = ("after", "since", "later than", "before", "earlier than")
# With its number moved, "older than 65" or "12 ± 5" may still be true.
_LOOSE = re.compile(
    r"(?i)\b(?:than|not|except|exceed\w*|prior|by|from|past|beyond|(?:un)?till?|within|between"
    r"|up to|over|under|above|below|after|before|since|m(?:in|ax)imum|onwards?|upwards?|least|most"
    r"|(?:or|and) (?:\w+er|up|more|less|so)|als|über|unter|nach|vor|mindestens|höchstens|más|menos"
    r"|antes|después|plus|moins|более|больше|свыше|менее|меньше|после|до)\b|[±≤≥<>]|\+/?-|\d\+"
)


def covers_many(reference: str) -> bool:
    """Whether it is a range or a bound, or may be one."""
    if len(reference) > 80 or len(words := reference.split()) > 9:
        return False
    if (match := _RANGE.fullmatch(reference)) and not re.search(r"[\\=^{]", reference):
        return len((match["before"] + match["after"]).split()) <= 4
    if value_kind(reference) == "maths":
        return False
    is_name = any(word.istitle() and not is_numeric(word) for word in words[1:])
    is_loose = _LOOSE.search(reference) or value_kind(reference) == "range"
    is_decade = re.search(r"\d'?s$|century", reference)
    return bool(is_loose) and any(map(is_numeric, words[:4])) and not (is_name or is_decade)


def other_ranges(reference: str, rng: random.Random) -> Iterator[str]:
    """A range moved by more than its width, or the opposite bound. Nothing if it is neither."""
    if match := _RANGE.fullmatch(reference):
        yield from _shifted(match, rng)
    elif bound := _BOUND.match(reference):
        side = "lower" if bound["lower"] else "upper"
        choices = ("less than", "more than") if bound[side][0].isalpha() else ("<", ">")
        choices = ("before", "after") if bound[side].lower() in _OF_TIME else choices
        opposite = cased_like(choices[side == "upper"], bound[side])
        yield reference[: bound.start(side)] + opposite + reference[bound.end() :]


def _shifted(match: re.Match[str], rng: random.Random) -> Iterator[str]:
    low, high = match["low"], match["high"]
    # An end written short, as in 1939-45.
    is_short = re.fullmatch(r"\d{4} \d\d?", f"{low} {high}") is not None
    if is_short:
        last = int(low[: -len(high)] + high)
        high = str(last + 10 ** len(high) * (last < int(low)))
    start, stop = sorted(int(Fraction(_signed(end), _scale(end))) for end in (low, high))
    unit = 10 ** (len(str(max(abs(start), abs(stop)))) - 1)
    while start % unit or stop % unit or unit > max(1, stop - start):
        unit //= 10
    for attempt in range(400):
        shift = stop - start + unit * rng.randint(2, 6 * (1 + attempt // 8))
        if (start > shift or start < 0) and rng.random() < 0.5:
            shift = -shift
        first, second = (_write(end, _signed(end) + shift * _scale(end)) for end in (low, high))
        if is_short and first[:2] == second[:2]:
            second = second[2:]
        yield f"{match['before']}{first}{match['between']}{second}{match['after']}"


def _signed(end: str) -> int:
    return -value_of(end) if end[0] in "-−" else value_of(end)


def _scale(end: str) -> int:
    fraction = re.search(r"\.(\d+)$|,(\d\d?|\d{4,})$", end)
    return int(10 ** len(fraction[1] or fraction[2])) if fraction else 1


def _write(end: str, value: int) -> str:
    minus = "−" if end[0] == "−" else "-"
    return minus * (value < 0) + written_like(end.lstrip("-−"), abs(value))
