"""A host's evaluator as the commands need it: for any case, and from any thread."""

import asyncio
from collections.abc import Callable
from contextvars import Context
from typing import Any

from cfe_guard._base import Effect, Steps, adrive, call_method, submit
from cfe_guard._judging import Judge, Run, Wrapper
from cfe_guard._types import Case, Options


class AnyCase(Wrapper[Any]):
    """A judge of any case, made from one that serves a single sample. Threads can share it.

    Args:
        options: Those of the evaluator's guard, if it has one.
        bind: Makes a sample of the host's from a case, and gives that sample's judge.
        reads_transcripts: Whether the evaluator is known to read earlier turns and tool calls.
    """

    def __init__(
        self, options: Options, bind: Callable[[Case], Judge[Any]], reads_transcripts: bool = False
    ) -> None:
        # What doesn't depend on the case is asked of a sample that is never graded.
        super().__init__(bind(Case(question="?", answer="?", reference="?")))
        self.options, self._bind = options.copy(), bind
        self.reads_transcripts = reads_transcripts

    def forward(self, method: str, *args: Any) -> Steps[Any]:
        if method not in ("run", "run_hardened"):
            return (yield from super().forward(method, *args))
        sample = self._bind(args[0].original)
        run: Run[Any] = yield from call_method(sample, method, *args)
        if run.exchanges:  # some evaluators show their model only as they run
            self.inner = sample
        return run

    def withhold(self, run: Run[Any]) -> None:
        """A command reports the result, and has no use for the host's own output."""


class OnLoop(Wrapper[Any]):
    """Runs an async judge on the one background loop, whoever calls it.

    Args:
        context: Makes the context of each call.
    """

    def __init__(self, inner: Judge[Any], context: Callable[[], Context]) -> None:
        super().__init__(inner)
        self.options, self._context = getattr(inner, "options", Options()), context
        self.reads_transcripts = getattr(inner, "reads_transcripts", False)

    def forward(self, method: str, *args: Any) -> Steps[Any]:
        return on_loop(super().forward(method, *args), self._context())


def on_loop(steps: Steps[Any], context: Context) -> Steps[Any]:
    future = context.run(submit, adrive(steps))
    return (yield Effect(future.result, lambda: asyncio.wrap_future(future), ()))
