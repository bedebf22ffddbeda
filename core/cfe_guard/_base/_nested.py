"""Changing the text inside nested values."""

from collections.abc import Callable
from typing import Any


def map_text(
    value: Any, change: Callable[[str], str], special: Callable[[Any], Any] | None = None
) -> Any:
    """Copy plain containers, changing their text. Other objects may be live, and are shared.

    `special` sees everything but text first, such as a host's messages. It returns what is to
    take that value's place, or `None`.
    """
    if type(value) is str:
        return change(value)
    if special and (changed := special(value)) is not None:
        return changed
    if type(value) is dict:
        return {key: map_text(item, change, special) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map_text(item, change, special) for item in value)
    return value
