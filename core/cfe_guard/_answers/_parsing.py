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
_MAX_ITEMS = 24
_MAX_DEPTH = 3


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


class Group(NamedTuple):
    """A list, or with `brackets` a tuple, an interval or a matrix."""

    items: tuple["Value", ...]
    brackets: str = ""


Value = Quantity | Range | Date | Option | Polar | Group | Named | Formula | Code | Prose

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
_MATRIX = re.compile(r"\\begin\{[pb]?matrix\}(.+)\\end\{[pb]?matrix\}")
_SEPARATOR = re.compile(
    r"[(\[{]|[)\]}]|\d{1,3}(?:,\d{3})+(?![\d,])|(?P<cut>[,;、](?: (?:and|or) )?| (?:and|or|&) )"
)
_WORD = re.compile(rf"\\[a-zA-Z]+(?:\{{[a-z]+\}})?|{_FUNCTIONS}|([^\W\d_]{{3}})")
_SURELY_MATHS = re.compile(
    rf"\\[a-zA-Z{{]|\^|[\w)] ?[=<>≠]=? ?[-\w(]|\b(?:{_FUNCTIONS})\b ?[(\d]|^[OΘΩ]\("
)
_ARITHMETIC = re.compile(
    r"[\w)|] ?[+*×] ?[\w(|]|[a-z)] ?[-/] ?[\d(]|[\d)] ?[-/] ?[a-z(]|\b[a-z] - [a-z]|\d:\d"
    r"|\d[-/]\d+[a-z]\b"
    r"|^-?\d*[a-z]$(?<!^.)|(?:[\d)]|(?<![\w'])[a-z])!|[\d)]\(|\d ?pi\b"
)


@lru_cache(maxsize=256)
def readings(text: str) -> tuple[Value, ...]:
    """What a text could mean, likeliest first. "3,5" is a decimal, or else two numbers."""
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
    return tuple(_read(plain, 0))


def _read(text: str, depth: int) -> list[Value]:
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
    numbers = [n for n in (read_quantity(text), read_continental(text)) if n]
    if numbers and (depth >= _MAX_DEPTH or "," not in text):
        return [*numbers]
    if depth < _MAX_DEPTH and (group := _group(text, depth)):
        return [*numbers, group]
    if numbers:
        return [*numbers]
    if depth < _MAX_DEPTH and "≈" in text.strip("≈"):
        return [value for part in text.split("≈", 1) for value in _read(part, depth + 1)]
    if (match := _NAMED.fullmatch(text)) and (len(match[1]) < 3 or not match[1].isalpha()):
        return [
            Named(match[1], value, match[2] != "=") for value in _read(match[3], _MAX_DEPTH - 1)
        ]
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


def _group(text: str, depth: int) -> Group | None:
    brackets = ""
    if match := _MATRIX.fullmatch(text):
        rows = [row for row in match[1].split(";") if row.strip()]
        brackets = "()" if "&" not in text else f"{len(rows)} rows"
        parts = [cell for row in rows for cell in row.split("&")]
    elif len(parts := _split(text)) == 1:
        inner = text.replace("\\{", "{").replace("\\}", "}")
        if inner[:1] not in ("(", "[", "{") or inner[-1] not in ")]}":
            return None
        brackets = "" if inner[0] == "{" else inner[0] + inner[-1]
        parts = _split(inner[1:-1].replace(",", ", ") if ", " not in inner else inner[1:-1])
    if not 1 < len(parts) <= _MAX_ITEMS or not all(map(str.strip, parts)):
        return None
    items = tuple(_read(part, depth + 1)[0] for part in parts)
    names = [item for item in items if isinstance(item, Prose)]
    # "Key West, Florida" is one place, and a sentence with commas is no list.
    is_list = (len(items) > 2 or " and " in text or brackets) and " or " not in text
    if names and not (is_list and all(len(name.words) <= 4 for name in names)):
        return None
    return Group(items, brackets)


def _split(text: str) -> list[str]:
    """The parts between commas and conjunctions, outside any bracket."""
    parts, start, depth = [], 0, 0
    for match in _SEPARATOR.finditer(text):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if depth < 0:
            return [text]
        if match["cut"] and not depth:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]
