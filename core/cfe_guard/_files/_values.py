"""From what a cell or a JSON value holds to a field. Text is passed on as it is."""

import ast
import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

from cfe_guard._files._columns import Column, flag, fold, matching
from cfe_guard._files._errors import Fault, listed, quoted
from cfe_guard._files._transcripts import is_chat, turns_in

_RIGHT = ("true", "yes", "correct", "right", "pass", "1", "1.0", "1,0", "y", "t", "c")
_WRONG = ("false", "no", "incorrect", "wrong", "fail", "0", "0.0", "0,0", "n", "f", "i")
_LABELS = dict.fromkeys(_RIGHT, True) | dict.fromkeys(_WRONG, False)
_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
# NumPy prints no commas, so Python's own parser would join its items into one.
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_STRING.pattern})\s*+,?\s*+)*+\]")
# promptfoo's `__expected` holds a value, or an assertion such as `not-contains: Vistula`.
_ASSERTION = re.compile(
    r"([a-z][a-z0-9-]*)(?:\([\d.]+\))?:(.*)|((?:not-)?(?:is|contains)-[a-z-]+)", re.DOTALL
)
_NAMES_THE_ANSWER = ("equals", "contains", "icontains", "similar", "factuality")


def field_value(field: str, column: Column, value: Any) -> Any:
    """The value in the field's own type. `None` if it is missing, or blank and no answer."""
    for key in column.inner:
        value = _inside(value, key, field, column)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if column.name.startswith("__expected") and isinstance(value, str):
        value = _asserted(value, field, column)
    if field in ("reference", "aliases", "context"):
        return _texts(value, field, column) or None
    if field == "question" and isinstance(value, list):
        value = _user_message(value)
    if field == "answer" and is_chat(value):
        return turns_in(value)
    text = _text(value, field, column)
    if field != "answer" and not text.strip():
        return None
    return _label(text, column) if field == "label" else text


def _asserted(text: str, field: str, column: Column) -> str:
    if not (match := _ASSERTION.fullmatch(text.strip())):
        return text
    if match[1] not in _NAMES_THE_ANSWER:
        raise Fault(
            f"{quoted(column.name)} holds the promptfoo assertion {quoted(text)}, which doesn't "
            f"give the right answer. Name another column with {flag(field)}, or leave it out with "
            f"{flag(field, '')}"
        )
    return match[2].strip()


def _inside(value: Any, key: str, field: str, column: Column) -> Any:
    if value is None:
        return None
    if isinstance(value, dict) and len(found := matching(key, value)) == 1:
        return value[found[0]]
    if isinstance(value, list) and key in map(str, range(len(value))):
        return value[int(key)]
    raise Fault(f"there is no {quoted(column.name)} for the {field}: {quoted(key)} is missing")


def _text(value: Any, field: str, column: Column) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        raise Fault(f"{quoted(column.name)} holds bytes where the {field} needs text")
    if not isinstance(value, dict | list):
        return str(value)
    if isinstance(value, dict):
        kind = f"an object ({listed(value)})"
        advice = f"Pick a part with {flag(field, f'{column.name}.KEY')}"
    else:
        kind, advice = "a list", f"Pick an item with {flag(field, f'{column.name}.0')}"
    if field not in ("question", "answer"):
        advice += f", or leave it out with {flag(field, '')}"
    raise Fault(f"{quoted(column.name)} holds {kind} where the {field} needs text. {advice}")


def _texts(value: Any, field: str, column: Column) -> list[str]:
    # A reference such as `["a", "b"]` may be the very answer, unless its column is a plural.
    if isinstance(value, str) and (field != "reference" or fold(column.name).endswith("s")):
        value = _printed_list(value)
    items = value if isinstance(value, list) else [value]
    texts = (_text(item, field, column) for item in items if item is not None)
    return [text for text in texts if text.strip()]


def _printed_list(text: str) -> Any:
    """The list that JSON, Python or NumPy printed into a cell, or else the text itself."""
    with suppress(ValueError, RecursionError):
        items = json.loads(text, parse_int=str, parse_float=str)
        if isinstance(items, list) and all(isinstance(item, str | bool) for item in items):
            return items
    if _PRINTED_LIST.fullmatch(text.strip()):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(item) for item in _STRING.findall(text)]
    return text


def printed_strings(text: str) -> list[str] | None:
    """The items, if the text is a list of quoted strings. `[1, 2]` may be an interval."""
    items = _printed_list(text) if _PRINTED_LIST.fullmatch(text.strip()) else None
    return items if isinstance(items, list) else None


def _user_message(messages: list[Any]) -> Any:
    """The last user turn of a chat. Earlier ones are worked examples, or lead up to it."""
    if not all(isinstance(message, dict) for message in messages):
        return messages
    turns = [message for message in messages if message.get("role") == "user"]
    if not turns:
        return messages
    content = turns[-1].get("content") or ""
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        return "\n".join(part["text"] for part in content if isinstance(part.get("text"), str))
    return content


def yes_or_no(text: str) -> bool | None:
    return _LABELS.get(text.strip().casefold())


def _label(text: str, column: Column) -> bool:
    if (label := yes_or_no(text)) is None:
        raise Fault(
            f"{quoted(column.name)} holds {quoted(text)}, which doesn't say whether the answer is "
            f"right. Use true and false, or leave the column out with {flag('label', '')}"
        )
    return label
