"""The JSON object that a reply gives as the judge's own."""

import json
import math
import re
from typing import Any

from cfe_guard._base import defang, fold
from cfe_guard._replies._reasoning import after_reasoning

_START = re.compile(r'\{\s*"')
_TRAILING_COMMA = re.compile(r",\s*+(?=[\]}])")
_ESCAPE = re.compile(r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|[nrtbf])")
_FILLER = re.compile(r"[\s\"'“”‘’`\\]+")
_MOST_OBJECTS = 32


def read_json(reply: str, *, answer: str = "") -> dict[str, Any] | None:
    """The JSON object that the judge itself finally gave, or `None` if that is in doubt.

    Prose, a code fence and trailing commas are allowed. An object that was cut short, a field
    with two values, a number that isn't finite, and two objects that disagree on the same fields
    are not.

    Args:
        reply: The model's text, reasoning included.
        answer: The graded answer. An object that the reply copies from it doesn't count.
    """
    text = after_reasoning(reply)
    found = _objects(text) or _objects(_TRAILING_COMMA.sub("", text))
    if "{" in answer:
        shown = plain(answer)
        found = [fields for fields in found if not _stands_in(shown, fields)]
    for each in found[:-1]:
        if each.keys() == found[-1].keys() and each != found[-1]:
            return None
    return found[-1] if found else None


def plain(text: str) -> str:
    """Text less its case, spacing, quoting and escapes, to recognise a copy of it."""
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "", text)
    # Escapes write a character beyond the basic plane as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _FILLER.sub("", fold(defang(text)))


def _objects(text: str) -> list[dict[str, Any]]:
    """The outermost objects. One broken object voids all, or its parts would pass for whole."""
    found: list[dict[str, Any]] = []
    position = 0
    while start := _START.search(text, position):
        try:
            fields, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return []
        found.append(fields)
    return found if len(found) <= _MOST_OBJECTS else []


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An unescaped quotation in a reason could otherwise supply a second score."""
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[name] != value for name, value in pairs):
        raise ValueError("a field has two values")
    return fields


def _finite(number: str) -> float:
    """Python reads `Infinity`, `NaN` and `1e999`, and an infinite score beats any threshold."""
    if not math.isfinite(value := float(number)):
        raise ValueError("a number is not finite")
    return value


# Not strict, since models put raw line breaks in strings.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_unambiguous, parse_float=_finite, parse_constant=_finite, strict=False
)


def _stands_in(shown: str, fields: dict[str, Any]) -> bool:
    """Whether the answer has every one of these fields, in any order."""
    written = (plain(json.dumps({name: value}))[1:-1] for name, value in fields.items())
    return all(f"{field}," in shown or f"{field}}}" in shown for field in written)
