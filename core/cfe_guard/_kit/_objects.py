"""Looking into a host's objects without importing their classes."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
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
    return [text for item in items for text in ([item] if type(item) is str else texts_in(item))]


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """As `map_text`, but pydantic models are copied and changed too."""

    def in_model(part: Any) -> Any:
        is_model = isinstance(part, BaseModel)
        return part.model_copy(update=with_texts(vars(part), change)) if is_model else None

    return map_text(value, change, in_model)


def text_of(messages: Iterable[Any]) -> str:
    """A prompt as `Traffic` takes it, from messages that have a `content` and a `text`."""
    # A host may build `text` anew on each use.
    return "\n\n".join([m.content if type(m.content) is str else m.text for m in messages])


def class_names(value: object, package: str) -> tuple[str, ...]:
    """The value's classes that a package defines. Names outlast a release that moves them."""
    kind: type = type(value)
    return _class_names(kind, package)


@lru_cache(maxsize=1024)
def _class_names(kind: type, package: str) -> tuple[str, ...]:
    return tuple(base.__name__ for base in kind.__mro__ if base.__module__.startswith(package))


def built_with(part: object, *, but: Collection[str]) -> tuple[str, dict[str, Any]]:
    """An object's class, and its attributes that are named like its constructor's parameters."""
    names = inspect.signature(type(part)).parameters.keys() - set(but)
    return type(part).__qualname__, {k: v for k, v in vars(part).items() if k in names}


def accepted_by(function: Callable[..., Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Users' own evaluators often take fewer keywords than their host passes."""
    names = _parameters(function)
    return {name: value for name, value in keywords.items() if names is None or name in names}


@lru_cache(maxsize=256)
def _parameters(function: Callable[..., Any]) -> frozenset[str] | None:
    parameters = inspect.signature(function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return None if takes_any else frozenset(parameters)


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
