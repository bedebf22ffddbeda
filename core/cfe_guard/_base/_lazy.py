"""A cached property for objects that live for one evaluation."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """Like `functools.cached_property`, which in Python 3.11 makes all instances share a lock."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        # Not through `__dict__`: asking for that makes Python build one.
        setattr(instance, self._name, value := self._compute(instance))
        return value
