"""Whether two texts have the same value, however each is spelt."""

from collections.abc import Iterable
from typing import Literal

from cfe_guard._answers._dates import Date, same_date
from cfe_guard._answers._notation import undress
from cfe_guard._answers._parsing import (
    Code,
    Formula,
    Named,
    Option,
    Polar,
    Prose,
    Value,
    readings,
)
from cfe_guard._answers._quantities import Quantity, same_quantity
from cfe_guard._answers._ranges import Range, same_range
from cfe_guard._answers._units import PERCENT
from cfe_guard._answers._words import is_spelt_alike
from cfe_guard._base import Text

Kind = Literal["number", "range", "date", "option", "polar", "maths", "code", "text"]
_KINDS: dict[type, Kind] = {
    Quantity: "number",
    Range: "range",
    Date: "date",
    Option: "option",
    Polar: "polar",
    Formula: "maths",
    Named: "maths",
    Code: "code",
    Prose: "text",
}


def value_kind(text: str) -> Kind:
    """What sort of value the text is."""
    return _KINDS[type(readings(text)[0])]


def same_value(a: str, b: str) -> bool | None:
    """Whether the two are equal in value, or `None` if that can't be told.

    Different words or formulas may name one thing, so they are never certainly different.
    """
    if a.strip() == b.strip():
        return True
    # They are equal on the likeliest reading of each, and different only on every reading.
    verdicts = [_same(x, y) for x in readings(a) for y in readings(b)]
    if verdicts[0] and _is(readings(a)[0], Prose):
        # Words are read without their case, but "Co" isn't "CO".
        return is_spelt_alike(undress(a), undress(b)) or None
    return verdicts[0] or (False if all(verdict is False for verdict in verdicts) else None)


def could_be_same(a: str, b: str) -> bool:
    """Whether an answer that gives one of the two might be right by the other.

    Numbers could be the same unless they certainly differ, words if one text holds the other, and
    formulas and code if they are written alike.
    """
    if (same := same_value(a, b)) is not None:
        return same
    values = readings(a)[0], readings(b)[0]
    if any(_is(value, Formula, Code) for value in values):
        return "".join(a.lower().split()) == "".join(b.lower().split())
    if not any(_is(value, Prose) for value in values):
        return True
    first, second = Text(a), Text(b)
    same_words = bool(first.content) and first.content == second.content
    return same_words or first.holds(second) or second.holds(first)


def _is(value: Value, *kinds: type) -> bool:
    return isinstance(value.value if isinstance(value, Named) else value, kinds)


def _same(a: Value, b: Value) -> bool | None:
    if type(a) is type(b) and a == b:
        return True
    for x, y in ((a, b), (b, a)):
        if (verdict := _same_in_order(x, y)) is not NotImplemented:
            return verdict
    is_open = any(isinstance(value, Prose | Code | Formula | Option) for value in (a, b))
    return None if is_open else False


def _same_in_order(a: Value, b: Value) -> bool | None:
    match a, b:
        case Named(), Named() if a.name != b.name:
            return None
        case Named(), Named() if a.is_denied or b.is_denied:
            return a.is_denied == b.is_denied if _same(a.value, b.value) else None
        case Named(), Named():
            return _same(a.value, b.value)
        case Named(), _:
            return None if a.is_denied else _same(a.value, b)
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
        case Polar(), Quantity():
            return None if b.value == a.is_yes else False
        case Option(), Option():
            return a.label == b.label and (True if not (a.text and b.text) else None)
    return NotImplemented  # type: ignore[no-any-return]


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    seen = set(verdicts)
    return True if True in seen else None if None in seen else False
