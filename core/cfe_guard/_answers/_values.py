"""Whether two texts have the same value, however each is spelt."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from cfe_guard._answers._dates import Date, same_date
from cfe_guard._answers._formulas import Formula, constant, same_formula
from cfe_guard._answers._notation import undress
from cfe_guard._answers._parsing import (
    MAX_LENGTH,
    Code,
    Group,
    Named,
    Option,
    Polar,
    Prose,
    Value,
    readings,
)
from cfe_guard._answers._quantities import Quantity, same_quantity
from cfe_guard._answers._ranges import Range, same_range
from cfe_guard._answers._units import DEGREE, PERCENT
from cfe_guard._answers._words import is_spelt_alike
from cfe_guard._base import Text

Kind = Literal["number", "range", "date", "option", "polar", "set", "maths", "code", "text"]
_KINDS: dict[type, Kind] = {
    Quantity: "number",
    Range: "range",
    Date: "date",
    Option: "option",
    Polar: "polar",
    Group: "set",
    Formula: "maths",
    Named: "maths",
    Code: "code",
    Prose: "text",
}


def value_kind(text: str) -> Kind:
    """What sort of value the text is."""
    value = readings(text)[0]
    if isinstance(value, Group) and value.brackets and not _has_words(value):
        return "maths"
    return _KINDS[type(value)]


def same_value(a: str, b: str) -> bool | None:
    """Whether the two are equal in value, or `None` if that can't be told.

    Different words may name one thing, so prose is never certainly different.
    """
    same = _compare(a, b)
    if same and any(_has_words(readings(text)[0]) for text in (a, b)):
        # Words are read without their case, but "Co" isn't "CO".
        return is_spelt_alike(undress(a), undress(b)) or None
    return same


def could_be_same(a: str, b: str) -> bool:
    """Whether an answer that gives one of the two might be right by the other.

    Values could be the same unless they certainly differ, and words if one text holds the other.
    """
    if (same := _compare(a, b)) is not None:
        return same
    x, y = readings(a)[0], readings(b)[0]
    if not (_has_words(x) or _has_words(y)):
        return True
    if isinstance(x, Code) and isinstance(y, Code):
        return "".join(x.source.lower().split()) == "".join(y.source.lower().split())
    first, second = Text(a), Text(b)
    same_words = bool(first.content) and first.content == second.content
    return same_words or first.holds(second) or second.holds(first)


def _has_words(value: Value) -> bool:
    if isinstance(value, Group):
        return any(map(_has_words, value.items))
    return isinstance(value, Prose | Code)


def _compare(a: str, b: str) -> bool | None:
    if a.strip() == b.strip():
        return True
    return (_compare_short if len(a) + len(b) <= MAX_LENGTH else _compare_readings)(a, b)


def _compare_readings(a: str, b: str) -> bool | None:
    """Equal on the likeliest reading of each, or different on every reading."""
    verdicts = [same(x, y) for x in readings(a) for y in readings(b)]
    return verdicts[0] or (False if all(verdict is False for verdict in verdicts) else None)


_compare_short = lru_cache(maxsize=1024)(_compare_readings)


def same(a: Value, b: Value) -> bool | None:
    """Whether two values that have been read are equal."""
    if type(a) is type(b) and a == b:
        return True
    for x, y in ((a, b), (b, a)):
        if (verdict := _same_in_order(x, y)) is not NotImplemented:
            return verdict
    if _has_words(a) or _has_words(b) or {type(a), type(b)} & {Formula, Group, Option}:
        return None
    return False


def _same_in_order(a: Value, b: Value) -> bool | None:
    match a, b:
        case Named(), Named() if a.name != b.name:
            return None
        case Named(), Named() if a.is_denied or b.is_denied:
            return a.is_denied == b.is_denied if same(a.value, b.value) else None
        case Named(), Named():
            return same(a.value, b.value)
        case Named(is_denied=True), _:
            return None
        case Named(), Formula() if "=" in b.source:
            return None
        case Named(), _:
            return same(a.value, b)
        case Quantity(), Quantity():
            return same_quantity(a, b)
        case Range(), Range():
            return same_range(a, b)
        case Range(), Quantity():
            slack = abs(b.value) / 10 if b.is_rough else 0
            as_share = same_range(a, Range(b.base, b.base)) if b.unit == PERCENT else False
            return _any([same_range(a, Range(b.value - slack, b.value + slack, b.unit)), as_share])
        case Date(), Date():
            return same_date(a, b)
        case Date(), Quantity():
            return None if a.minute is not None or b.value in (a.year, a.day) else False
        case Date(), Range():
            return None if a.year is None or b.low <= a.year <= b.high else False
        case Polar(), Polar():
            return False
        case Polar(), Quantity():
            return None if b.value == a.is_yes else False
        case Option(), Option():
            return a.label == b.label and (True if not (a.text and b.text) else None)
        case Formula(), Formula():
            return same_formula(a, b)
        case Formula(), Prose(words=(str(letter),)) if len(letter) == 1 and letter in a.source:
            return same_formula(a, Formula(letter))
        case Formula(), Quantity():
            return _is_worth(a, b)
        case Group(), Group():
            return _same_group(a, b)
        case Group(), Quantity() | Date() if not _has_words(a):
            return False if _any(same(item, b) for item in a.items) is False else None
    return NotImplemented  # type: ignore[no-any-return]


def _is_worth(formula: Formula, quantity: Quantity) -> bool | None:
    if (value := constant(formula)) is None:
        return None
    if isinstance(value, Fraction):
        verdict = same_quantity(Quantity(value), quantity)
        # "1:2" may be a ratio, a score or a time, and none of those is the number 0.5.
        return None if verdict and ":" in formula.source else verdict
    if abs(value) < 1e-9 and not quantity.value:
        return None  # Rounding error hides whether this is zero.
    values = [value, math.degrees(value)] if quantity.unit == DEGREE else [value]
    # Floating point can show that two numbers differ, and never that they are equal.
    rounded = [Fraction(f"{each:.12g}") for each in values if math.isfinite(each)]
    verdicts = [same_quantity(Quantity(n, is_rough=abs(n) > 10**11), quantity) for n in rounded]
    return False if _any(verdicts) is False and verdicts else None


def _same_group(a: Group, b: Group) -> bool | None:
    if a.brackets and b.brackets:
        if len(a.items) != len(b.items):
            return False
        verdict = _all(same(x, y) for x, y in zip(a.items, b.items, strict=True))
        # As intervals (1, 2) and [1, 2] differ, and as lists they don't.
        return None if verdict and a.brackets != b.brackets else verdict
    left, right = ({i.name: i for i in g.items if isinstance(i, Named)} for g in (a, b))
    if left.keys() == right.keys() and len(left) == len(a.items) == len(b.items):
        # Which root is called x_1 is the writer's choice.
        verdict = _all(same(left[name], right[name]) for name in left)
        roots = (Group(tuple(item.value for item in side.values())) for side in (left, right))
        return verdict or (False if _same_group(*roots) is False else None)
    table = [[same(x, y) for y in b.items] for x in a.items]
    verdict = _all(map(_any, [*table, *zip(*table, strict=True)]))
    # A repeated item counts: 1, 1, 2 isn't 1, 2, 2.
    is_paired = all(row.count(True) == 1 for row in table) and len(a.items) == len(b.items)
    is_alike = is_paired and a.brackets == b.brackets
    return None if verdict and not is_alike else verdict


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    seen = set(verdicts)
    return True if True in seen else None if None in seen else False


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    seen = set(verdicts)
    return False if False in seen else None if None in seen else True
