"""Evaluators and checkers that serve sync and async callers from one piece of code."""

from collections.abc import Callable, Coroutine
from contextvars import Context
from typing import TYPE_CHECKING, Any, TypeVar

from cfe_guard._base import Effect, Steps, adrive, drive, submit
from cfe_guard._decision import Guard
from cfe_guard._running import Call, Evaluator
from cfe_guard._types import Case, Judgement, Options, Prompt, Reply, Scale

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
_PASSED_ON = (
    "traits",
    "stored",
    "stored_items",
    "fingerprint",
    "options",
    "read",
    "why_unknown",
    "why_not_withheld",
)


class Asker:
    """Sends the guard's own prompts, as a checker does. Define `asking`."""

    def asking(self, prompt: Prompt) -> Steps[Reply]:
        """Raises `NotImplementedError` if there is no model to ask."""
        raise NotImplementedError

    def ask(self, prompt: Prompt) -> Reply:
        return drive(self.asking(prompt))

    async def aask(self, prompt: Prompt) -> Reply:
        return await adrive(self.asking(prompt))


class SampleEvaluator(Evaluator):
    """All the runs of a host's evaluator on one sample.

    Define `running` for a host that has each call in both forms, or else `run` or `arun`.

    Attributes:
        case: The sample.
        scale: What the evaluator's values mean.
        value: What the first run gave.
    """

    case: Case
    scale: Scale
    value: Any = None

    def decision(self, guard: Guard) -> Effect:
        """Yield this for the guard's `Result`."""
        return Effect(guard.evaluate, guard.aevaluate, (self, self.case))

    def running(self, call: Call) -> Steps[Judgement]:
        raise NotImplementedError

    def run(self, call: Call) -> Judgement:
        return drive(self.running(call))

    async def arun(self, call: Call) -> Judgement:
        return await adrive(self.running(call))

    def read(self, value: Any, case: Case) -> Judgement:
        return self.scale.read(value)

    def why_unknown(self) -> str:
        return self.scale.why_unknown(self.value)

    def why_not_withheld(self) -> str:
        return self.scale.why_not_withheld(self.value)

    def checker(self) -> Any:
        """The evaluator's model, for the guard's own prompts, if it is in reach."""
        return None

    def ask(self, prompt: Prompt) -> Reply:
        reply: Reply = (self.checker() or Asker()).ask(prompt)
        return reply

    async def aask(self, prompt: Prompt) -> Reply:
        reply: Reply = await (self.checker() or Asker()).aask(prompt)
        return reply


class AnyCase(Evaluator):
    """A host's evaluator as a judge of any case, for the commands. Threads can share it.

    Args:
        options: Those of the evaluator's guard, if it has one.
        bind: Makes a sample of the host's from a case, and gives that sample's evaluator.
    """

    def __init__(self, options: Options, bind: Callable[[Case], SampleEvaluator]) -> None:
        self.options, self._bind = options.copy(), bind
        # What doesn't depend on the case is asked of a sample that is never graded.
        self._any = self._asked = bind(Case(question="?", answer="?", reference="?"))
        self.traits, self.fingerprint = self._any.traits, self._any.fingerprint

    def run(self, call: Call) -> Judgement:
        return drive(self._running(call))

    async def arun(self, call: Call) -> Judgement:
        return await adrive(self._running(call))

    def _running(self, call: Call) -> Steps[Judgement]:
        sample = self._bind(call.original)
        judgement: Judgement = yield Effect(sample.run, sample.arun, (call,))
        if call._replies:  # some evaluators show their model only as they run
            self._asked = sample
        return judgement

    def read(self, value: Any, case: Case) -> Judgement:
        return self._any.read(value, case)

    def why_unknown(self) -> str:
        return self._any.why_unknown()

    def ask(self, prompt: Prompt) -> Reply:
        return self._asked.ask(prompt)

    async def aask(self, prompt: Prompt) -> Reply:
        return await self._asked.aask(prompt)


class OnLoop(Evaluator):
    """Runs an async evaluator or checker on the one background loop, whoever calls it.

    Args:
        inner: Has `arun`, `aask` or both.
        context: Makes the context of each call.
    """

    def __init__(self, inner: Any, context: Callable[[], Context]) -> None:
        self._inner, self._context = inner, context
        for name in _PASSED_ON:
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

    async def without_items(self, lost: set[int]) -> Judgement:
        return await _awaited(self._submit(self._inner.without_items(lost)))

    def _submit(self, work: Coroutine[Any, Any, T]) -> "Future[T]":
        return self._context().run(submit, work)


async def _awaited(future: "Future[T]") -> T:
    import asyncio  # slow to import, and sync users never need it

    return await asyncio.wrap_future(future)
