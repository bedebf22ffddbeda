"""Looking into a host's objects without importing their classes."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from cfe_guard._base import map_text


def texts_in(value: object) -> list[str]:
    """Every string in plain containers and pydantic models, however deep."""
    if isinstance(value, str):
        return [value]
    if not isinstance(value, (dict, list, tuple)):
        return texts_in(vars(value)) if isinstance(value, BaseModel) else []
    items = value.values() if isinstance(value, dict) else value
    return [text for item in items for text in texts_in(item)]


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """As `map_text`, but pydantic models are copied and changed too."""

    def in_model(part: Any) -> Any:
        is_model = isinstance(part, BaseModel)
        return part.model_copy(update=with_texts(vars(part), change)) if is_model else None

    return map_text(value, change, in_model)


def text_of(messages: Iterable[Any]) -> str:
    """A prompt as `Traffic` takes it, from messages that have a `text`."""
    return "\n\n".join(message.text for message in messages)


def class_names(value: object, package: str) -> tuple[str, ...]:
    """The value's classes that a package defines. Names outlast a release that moves them."""
    return tuple(
        base.__name__ for base in type(value).__mro__ if base.__module__.startswith(package)
    )


def built_with(part: object, *, but: Collection[str]) -> tuple[str, dict[str, Any]]:
    """An object's class, and its attributes that are named like its constructor's parameters."""
    names = inspect.signature(type(part)).parameters.keys() - set(but)
    return type(part).__qualname__, {k: v for k, v in vars(part).items() if k in names}


def accepted_by(function: Callable[..., Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Users' own evaluators often take fewer keywords than their host passes."""
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return {name: value for name, value in keywords.items() if takes_any or name in parameters}


def printing_as(text: str, items: list[Any] | dict[Any, Any]) -> Any:
    """For a template, which may loop over a collection or print it whole, as one fenced block."""
    printed = _List(items) if isinstance(items, list) else _Dict(items)
    printed.text = text
    return printed


class _Printed:
    text: str

    def __repr__(self) -> str:
        return self.text


class _List(_Printed, list[Any]):
    pass


class _Dict(_Printed, dict[Any, Any]):
    pass
