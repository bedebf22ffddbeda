"""Whether two texts have the same value, however each is spelt."""

import re
from fractions import Fraction
from typing import Literal

from cfe_guard._answers._matching import opposite
from cfe_guard._base import Text

Kind = Literal["number", "range", "date", "option", "polar", "set", "maths", "code", "text"]


def _number(text: str) -> Fraction | None:
    text = text.strip(" .$").replace(",", "")
    is_number = re.fullmatch(r"-?\d{1,30}(?:\.\d{1,30}|/[1-9]\d{0,30})?", text)
    return Fraction(text) if is_number else None


def value_kind(text: str) -> Kind:
    """What sort of value the text is."""
    if _number(text) is not None:
        return "number"
    if re.fullmatch(r"(?:Option )?\(?[A-J]\)?", text.strip()):
        return "option"
    if len(Text(text).tokens) == 1 and opposite(Text(text)):
        return "polar"
    return "maths" if re.search(r"\\[a-z]|[=^]", text) else "text"


def same_value(a: str, b: str) -> bool | None:
    """Whether the two are equal in value, or `None` if that can't be told."""
    if (x := _number(a)) is not None and (y := _number(b)) is not None:
        return x == y
    return True if a.strip().lower() == b.strip().lower() else None


def could_be_same(a: str, b: str) -> bool:
    """Whether an answer that gives one might be right by the other."""
    same = same_value(a, b)
    return Text(a).holds(Text(b)) or Text(b).holds(Text(a)) if same is None else same
