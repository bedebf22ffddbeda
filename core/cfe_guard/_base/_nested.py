"""Changing the text inside nested values."""

from collections.abc import Callable
from typing import Any


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """Copy plain containers, changing their text. Other objects may be live, and are shared."""
    if type(value) is str:
        return change(value)
    if type(value) is dict:
        return {key: map_text(item, change) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map_text(item, change) for item in value)
    return value
