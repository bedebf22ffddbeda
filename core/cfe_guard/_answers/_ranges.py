"""Ranges and bounds: "5 to 10", "1939-45", "the 1960s", "more than 100"."""

import re
from fractions import Fraction
from math import inf
from typing import NamedTuple

from cfe_guard._answers._quantities import read_quantity
from cfe_guard._answers._units import Unit


class Range(NamedTuple):
    low: Fraction | float
    high: Fraction | float
    unit: Unit | None = None
    is_strict: bool = False
    variable: str = ""


_BOUND = re.compile(
    r"(?i)(?:(?P<variable>[a-z]) ?(?=[<>]))?(?:(?P<least>at least|no (?:less|fewer) than|since|>=)"
    r"|(?P<most>at most|no more than|up to|until|<=)"
    r"|(?P<above>(?:more|greater|higher|larger|later) than|over|above|after|exceeding|>)"
    r"|(?P<below>(?:less|fewer|lower|smaller|earlier) than|under|below|before|<)) ?(?P<end>.+)"
)
_SPAN = re.compile(
    r"(?i)between (.+?) and (.+)|(?:from )?(.+?)(?: to | through | until |(?<=[\d%]) ?[-–—~] ?)(.+)"
)
_CHAIN = re.compile(r"(.+?) ?<(=?) ?([a-zA-Z]) ?<\2 ?(.+)")
_DECADE = re.compile(r"(?i)(?:the )?(\d{3}0)'?s")
_CENTURY = re.compile(r"(?i)(?:the )?(\d\d?)(?:st|nd|rd|th)[ -]century")
_SCALE = re.compile(r"(?i) (?:thousand|[mb]illion|trillion)\b")


def read_range(text: str) -> Range | None:
    """The range that the whole of an undressed text gives."""
    if match := _DECADE.fullmatch(text):
        start = int(match[1])
        return Range(start, start + (9 if start % 100 else 99))
    if match := _CENTURY.fullmatch(text):
        return Range(int(match[1]) * 100 - 100, int(match[1]) * 100)
    if (match := _BOUND.fullmatch(text)) and (end := read_quantity(match["end"])):
        is_strict = bool(match["above"] or match["below"])
        low, high = (end.value, inf) if match["least"] or match["above"] else (-inf, end.value)
        return Range(low, high, end.unit, is_strict, match["variable"] or "")
    if match := _CHAIN.fullmatch(text):
        span = _between(match[1], match[4])
        return span and span._replace(is_strict=not match[2], variable=match[3])
    if match := _SPAN.fullmatch(text):
        return _between(match[1] or match[3], match[2] or match[4])
    return None


def _between(first: str, last: str) -> Range | None:
    if re.fullmatch(r"\d{4} \d\d", f"{first} {last}"):
        century = int(first[:2]) + (last < first[2:])
        last = f"{century}{last}"
    elif (scale := _SCALE.search(last)) and re.fullmatch(r"\W?[\d.]{1,4}", first):
        first += scale[0]
    low, high = read_quantity(first), read_quantity(last)
    if not (low and high) or (low.unit and high.unit and low.unit != high.unit):
        return None
    return Range(low.value, high.value, high.unit or low.unit) if low.value < high.value else None


def same_range(a: Range, b: Range) -> bool | None:
    """Ranges that overlap could both be true of one thing."""
    if a.variable and b.variable and a.variable != b.variable:
        return None
    if a.unit and b.unit:
        if a.unit.dimension != b.unit.dimension:
            return None
        a, b = (r._replace(low=_scaled(r.low, r), high=_scaled(r.high, r)) for r in (a, b))
    if (a.low, a.high, a.is_strict) == (b.low, b.high, b.is_strict):
        return True
    if (a.is_strict or b.is_strict) and inf in (a.high, b.high) and -inf in (a.low, b.low):
        return None if a.low < b.high and b.low < a.high else False
    return None if a.low <= b.high and b.low <= a.high else False


def _scaled(end: Fraction | float, span: Range) -> Fraction | float:
    return end * span.unit.size if span.unit else end
