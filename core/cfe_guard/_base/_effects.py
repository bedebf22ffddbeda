"""Logic written once, as a generator that yields its calls, and driven sync or async."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Generator
from functools import partial, wraps
from typing import Any, NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


class Effect(NamedTuple):
    """One call that may block, in both its forms."""

    run: Callable[..., Any]
    arun: Callable[..., Awaitable[Any]]
    args: tuple[Any, ...]

    @classmethod
    def of(cls, owner: Any, name: str, aname: str, /, *args: Any, **kwargs: Any) -> "Effect":
        """A call of an object's method, or of its async twin. Only the one that runs need exist."""

        def call(method: str) -> Any:
            return getattr(owner, method)(*args, **kwargs)

        return cls(partial(call, name), partial(call, aname), ())


Steps: TypeAlias = Generator[Effect, Any, T]
# What a method may return that calls a model: it is sync, async or written as steps.
Work: TypeAlias = T | Awaitable[T] | Steps[T]


def drive(steps: Steps[T]) -> T:
    resume: Callable[[Any], Effect] = steps.send
    value: Any = None
    while True:
        try:
            effect = resume(value)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        try:
            resume, value = steps.send, effect.run(*effect.args)
        except BaseException as error:
            resume, value = steps.throw, error


async def adrive(steps: Steps[T]) -> T:
    resume: Callable[[Any], Effect] = steps.send
    value: Any = None
    while True:
        try:
            effect = resume(value)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        try:
            resume, value = steps.send, await effect.arun(*effect.args)
        except BaseException as error:  # cancellation too, so that the steps can clean up
            resume, value = steps.throw, error


def as_function(steps: Callable[..., Steps[Any]], is_async: bool) -> Callable[..., Any]:
    """A function with the signature of `steps`, for a host that tells sync from async by type."""

    def function(*args: Any, **kwargs: Any) -> Any:
        return drive(steps(*args, **kwargs))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await adrive(steps(*args, **kwargs))

    return wraps(steps)(coroutine if is_async else function)


def user_call(function: Callable[..., Any], *args: Any, twin: Any = None) -> Effect:
    """Call a user's function, sync or async. `twin` is its async form, if it has one."""

    def run(*args: Any) -> Any:
        if inspect.isawaitable(value := function(*args)):
            if inspect.iscoroutine(value):
                value.close()
            raise TypeError(f"{function!r} is async: use `await guard.aevaluate(...)`")
        return value

    async def arun(*args: Any) -> Any:
        if twin is not None:
            return await twin(*args)
        if any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
            return await function(*args)
        value = await asyncio.to_thread(function, *args)
        return await value if inspect.isawaitable(value) else value

    return Effect(run, arun, args)


def call_method(owner: object, name: str, *args: Any) -> Steps[Any]:
    """Call a method that is sync, async or written as steps, or its async twin, such as `arun`.

    Raises `NotImplementedError` if the owner has neither.
    """
    twin = getattr(owner, f"a{name}", None)
    if (method := getattr(owner, name, twin)) is None:
        raise NotImplementedError
    if inspect.isgeneratorfunction(method):
        return (yield from method(*args))
    return (yield user_call(method, *args, twin=twin))
