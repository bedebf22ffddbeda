"""Reads a short text as a value of some type. What is none of them is prose."""

import re
from functools import lru_cache
from typing import NamedTuple

from cfe_guard._answers._dates import Date, read_dates
from cfe_guard._answers._notation import closing_brace, undress
from cfe_guard._answers._quantities import Quantity, read_continental, read_quantity
from cfe_guard._answers._ranges import Range, read_range
from cfe_guard._answers._vocabulary import POLARITY
from cfe_guard._answers._words import name_of

MAX_LENGTH = 400


class Prose(NamedTuple):
    words: tuple[str, ...]


class Code(NamedTuple):
    source: str


class Formula(NamedTuple):
    """Maths as written. Its letters may be vectors or functions, so it is never worked out."""

    symbols: tuple[str, ...]


class Polar(NamedTuple):
    is_yes: bool


class Option(NamedTuple):
    label: str
    text: tuple[str, ...] = ()


class Named(NamedTuple):
    """A value given to a variable or a function: "x = 2"."""

    name: str
    value: "Value"
    is_denied: bool = False


Value = Quantity | Range | Date | Option | Polar | Named | Formula | Code | Prose

_FUNCTIONS = "(?:arc)?(?:sin|cos|tan)|cot|sec|csc|exp|ln|log|sqrt|pi"
_CODE = re.compile(
    r"```|^[ \t]*(?:def \w+\(|class \w+[:({]|import [\w.]+$|from [\w.]+ import |#include"
    r"|function ?\w*\(|(?:const|let|var|int) \w+ ?=.*;|(?:for|while|if) ?\(.*[{;]$"
    r"|return\b.*[;)\]]$"
    r"|lambda [\w, ]+:|SELECT .{1,300} FROM |INSERT INTO |UPDATE \w+ SET |DELETE FROM )"
    r"|\) ?=> ?\S|\[\w.{0,80} for \w+ in |\w\[-?\w*:-?\w*:?-?\w*\]"
    rf"|\A(?:\w+ = )?(?!(?:{_FUNCTIONS})\()[a-z_][\w.]{{2,40}}\((?!s\)).{{0,200}}\);?\Z",
    re.MULTILINE,
)
_OPTION = re.compile(
    r"(?:(?i:option|choice) )?(?:\(([A-Ja-j])\)|([A-J])\)?$|([A-J])(?:\)|:| -)(?= ))(?: (.+))?"
    r"|(?i:option|choice) ([A-Za-z])\b[.:]?(?: (.+))?"
)
# "B. Lima" looks just like "B. Obama", so it is read both ways.
_OPTION_OR_INITIAL = re.compile(r"([A-J])\. (?![A-Z]\.)(.+)")
_NAMED = re.compile(
    r"(\\?[a-zA-Z]{1,6}(?:_\{?\w{1,4}\}?)?(?:\([a-z, ]{1,7}\))?) ?(=|≠|!=|\\neq?\b) ?([^=<>]+)"
)
_WORD = re.compile(rf"\\[a-zA-Z]+(?:\{{[a-z]+\}})?|{_FUNCTIONS}|([^\W\d_]{{3}})")
_SURELY_MATHS = re.compile(
    rf"\\[a-zA-Z{{]|\^|[\w)] ?[=<>≠]=? ?[-\w(]|\b(?:{_FUNCTIONS})\b ?[(\d]|^[OΘΩ]\("
)
_ARITHMETIC = re.compile(
    r"[\w)|] ?[+*×] ?[\w(|]|[a-z)] ?[-/] ?[\d(]|[\d)] ?[-/] ?[a-z(]|\b[a-z] - [a-z]|\d:\d"
    r"|[\d)][,;] ?[-\d(]"
    r"|\d[-/]\d+[a-z]\b"
    r"|^-?\d*[a-z]$(?<!^.)|(?:[\d)]|(?<![\w'])[a-z])!|[\d)]\(|\d ?pi\b"
)


@lru_cache(maxsize=256)
def readings(text: str) -> tuple[Value, ...]:
    """What a text could mean, likeliest first. "4/7/2016" is either of two days."""
    if _CODE.search(source := text.strip() if "```" in text else text.strip().strip("`"), 0, 4000):
        return (Code(source),)
    if len(text) > MAX_LENGTH:
        return (Prose(name_of(undress(text))),)
    plain = " ".join(undress(text).split())
    if (
        plain.startswith("\\boxed{")
        and closing_brace(plain, 7, MAX_LENGTH) == len(plain.rstrip(".")) - 1
    ):
        plain = plain.rstrip(".")[7:-1]
    return tuple(_read(plain))


def _read(text: str) -> list[Value]:
    text = text.strip().rstrip(".。").strip() or text
    if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'" and text[0] not in text[1:-1]:
        text = text[1:-1].rstrip(".")
    if (polarity := POLARITY.get(text.lower().rstrip("!"))) is not None:
        return [Polar(polarity)]
    if match := _OPTION.fullmatch(text):
        label = match[1] or match[2] or match[3] or match[5]
        return [Option(label.upper(), name_of(match[4] or match[6] or ""))]
    if dates := read_dates(text):
        return [*dates]
    if span := read_range(text):
        return [span]
    if numbers := [n for n in (read_quantity(text), read_continental(text)) if n]:
        return [*numbers]
    if (match := _NAMED.fullmatch(text)) and (len(match[1]) < 3 or not match[1].isalpha()):
        return [Named(match[1], value, match[2] != "=") for value in _read(match[3])]
    if _is_maths(text):
        # Spaces, and the braces round a single symbol, change nothing.
        bare = re.sub(r"(?<!\\)\{(\w)\}", r" \1 ", text)
        return [Formula(tuple(re.findall(r"\\[a-zA-Z]+|\d+|\S", bare)))]
    prose = Prose(name_of(text))
    if match := _OPTION_OR_INITIAL.fullmatch(text):
        return [prose, Option(match[1], name_of(match[2]))]
    return [prose]


def _is_maths(text: str) -> bool:
    words = sum(bool(match[1]) for match in _WORD.finditer(text))
    if _SURELY_MATHS.search(text):
        return words <= 2 and not re.search(r"(?<![\\\w{])[a-zA-Z]{4,} [a-zA-Z]{2}", text)
    # "R2-D2" and "MI5" are names.
    return not words and bool(_ARITHMETIC.search(text)) and not re.search(r"[a-zA-Z]\d", text)
