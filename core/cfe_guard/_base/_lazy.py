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
        # Two threads may both compute it, and then both get the first value.
        value: T = instance.__dict__.setdefault(self._name, self._compute(instance))
        return value
