"""The two kinds of judge: a host's evaluator behind an adapter, and a plain callable."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from cfe_guard._base import Effect, user_call
from cfe_guard._running._call import Call
from cfe_guard._running._prompt import Prompt
from cfe_guard._types import Case, Judgement, Reply


@dataclass
class Traits:
    """What is known about one evaluator, whatever the case. Keep one for the evaluator's life.

    Attributes:
        shows_reference: Whether it shows the reference to its judge. Leave it `None` and the
            guard finds out, at the price of an extra run on the first cases if it doesn't.
        calls_judge: Set by the guard once the evaluator has called a model.
    """

    shows_reference: bool | None = None
    calls_judge: bool = False


class Evaluator:
    """A host's evaluator, as an adapter presents it to `Guard.evaluate`.

    Define `run`, `arun` or both. To offer the guard's own prompts, define `ask` or `aask` too.
    """

    traits: Traits
    fingerprint: str = ""
    """Anything of the evaluator's own that should go into the result's fingerprint."""

    def run(self, call: Call) -> Judgement:
        """Run the host's evaluator once on `call.case`, with hardening as `call` directs."""
        raise TypeError(f"{type(self).__name__} is async: use `await guard.aevaluate(...)`")

    async def arun(self, call: Call) -> Judgement:
        judgement: Judgement = await user_call(self.run).arun(call)
        return judgement

    def why_unknown(self) -> str:
        """Asked when the standard run gave no score: was it a value of unknown meaning?

        If so, say what the user should set. The verdict is then `unchecked`, not `error`.
        """
        return ""

    def why_not_withheld(self) -> str:
        """Asked before credit is withheld. If the host's value can't be replaced, say why."""
        return ""

    def ask(self, prompt: Prompt) -> str | Reply:
        """Send the prompt to the evaluator's model as it is. Always follows a standard run."""
        raise NotImplementedError

    async def aask(self, prompt: Prompt) -> str | Reply:
        reply: str | Reply = await user_call(self.ask).arun(prompt)
        return reply


Finding: TypeAlias = bool | float | Judgement
Judge: TypeAlias = Callable[[Case], Finding | Awaitable[Finding]] | Evaluator


def grading(judge: Judge, call: Call) -> Effect:
    if isinstance(judge, Evaluator):
        return Effect(judge.run, judge.arun, (call,))
    return user_call(judge, call.case, twin=getattr(judge, "acall", None))


def asking(judge: Judge, prompt: Prompt) -> Effect | None:
    """The call that sends one of the guard's prompts, if the judge offers that."""
    ask, aask = getattr(judge, "ask", None), getattr(judge, "aask", None)
    function = ask or aask
    return user_call(function, prompt, twin=aask) if function else None
