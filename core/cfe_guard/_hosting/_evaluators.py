"""Evaluators and checkers that serve sync and async callers from one piece of code."""

from collections.abc import Callable, Coroutine
from contextvars import Context
from typing import TYPE_CHECKING, Any, TypeVar

from cfe_guard._base import Steps, adrive, drive, submit
from cfe_guard._running import Call, Evaluator
from cfe_guard._types import Judgement, Prompt, Reply

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


class Asker:
    """Sends the guard's own prompts, as a checker does. Define `asking`."""

    def asking(self, prompt: Prompt) -> Steps[Reply]:
        """Raises `NotImplementedError` if there is no model to ask."""
        raise NotImplementedError

    def ask(self, prompt: Prompt) -> Reply:
        return drive(self.asking(prompt))

    async def aask(self, prompt: Prompt) -> Reply:
        return await adrive(self.asking(prompt))


class SteppedEvaluator(Asker, Evaluator):
    """For a host that has each call in both forms. Define `running`, and `asking` if you can."""

    def running(self, call: Call) -> Steps[Judgement]:
        raise NotImplementedError

    def run(self, call: Call) -> Judgement:
        return drive(self.running(call))

    async def arun(self, call: Call) -> Judgement:
        return await adrive(self.running(call))


class OnLoop(Evaluator):
    """Runs an async evaluator or checker on the one background loop, whoever calls it.

    Args:
        inner: Has `arun`, `aask` or both.
        context: Makes the context of each call.
    """

    def __init__(self, inner: Any, context: Callable[[], Context]) -> None:
        self._inner, self._context = inner, context
        for name in ("traits", "stored", "fingerprint", "read", "why_unknown", "why_not_withheld"):
            if hasattr(inner, name):
                setattr(self, name, getattr(inner, name))

    def run(self, call: Call) -> Judgement:
        judgement: Judgement = self._submit(self._inner.arun(call)).result()
        return judgement

    async def arun(self, call: Call) -> Judgement:
        return await _awaited(self._submit(self._inner.arun(call)))

    def ask(self, prompt: Prompt) -> Reply:
        reply: Reply = self._submit(self._inner.aask(prompt)).result()
        return reply

    async def aask(self, prompt: Prompt) -> Reply:
        return await _awaited(self._submit(self._inner.aask(prompt)))

    def _submit(self, work: Coroutine[Any, Any, T]) -> "Future[T]":
        return self._context().run(submit, work)


async def _awaited(future: "Future[T]") -> T:
    import asyncio  # slow to import, and sync users never need it

    return await asyncio.wrap_future(future)
