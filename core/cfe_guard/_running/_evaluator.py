"""The two kinds of judge: a host's evaluator behind an adapter, and a plain callable."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias

from cfe_guard._base import Effect, user_call
from cfe_guard._running._call import Call
from cfe_guard._types import Case, Checker, Item, Judgement, Prompt, Reply, as_judgement


@dataclass
class Traits:
    """What is known about one evaluator, whatever the case. Keep one for the evaluator's life.

    Attributes:
        shows_reference: Whether it shows the reference to its judge. Leave it `None` and the
            guard finds out, at the price of an extra run on the first cases if it doesn't.
        calls_judge: Set by the guard once the evaluator has called a model.
        check: What suits an evaluator that needs no reference, unless the user chose:
            `"planted_fault"` for faithfulness, `"foreign_question"` for relevance.
        quotable: False if it grades more than the final answer, such as working, style or code.
        rubric: Whether its references describe a good answer, if that is known.
    """

    shows_reference: bool | None = None
    calls_judge: bool = False
    check: Literal["planted_fault", "foreign_question"] | None = None
    quotable: bool = True
    rubric: bool | None = None


class Evaluator:
    """A host's evaluator, as an adapter presents it to `Guard.evaluate`.

    Define `run`, `arun` or both. To offer the guard's own prompts, define `ask` or `aask` too.
    """

    traits: Traits
    fingerprint: str = ""
    """Anything of the evaluator's own that should go into the result's fingerprint."""
    stored: Judgement | None = None
    """A finished run's verdict on this case, which then stands for the first call."""
    stored_items: Sequence[Item] = ()

    def run(self, call: Call) -> Judgement:
        """Run the host's evaluator once on `call.case`, with hardening as `call` directs."""
        raise TypeError(f"{type(self).__name__} is async: use `await guard.aevaluate(...)`")

    async def arun(self, call: Call) -> Judgement:
        judgement: Judgement = await user_call(self.run).arun(call)
        return judgement

    def read(self, value: Any, case: Case) -> Judgement:
        """What a value that this evaluator once gave means: a bool, a number or a text."""
        return as_judgement(value)

    def why_unknown(self) -> str:
        """Asked when the standard run gave no score: was it a value of unknown meaning?

        If so, say what the user should set. The verdict is then `unchecked`, not `error`.
        """
        return ""

    def why_not_withheld(self) -> str:
        """Asked before credit is withheld. If the host's value can't be replaced, say why."""
        return ""

    def without_items(self, lost: set[int]) -> Judgement | Awaitable[Judgement]:
        """The evaluator's own total, had these of the first run's items gone against the answer."""
        raise NotImplementedError

    def ask(self, prompt: Prompt) -> str | Reply:
        """Send the prompt to the evaluator's model as it is. Follows a run, unless `stored`."""
        raise NotImplementedError

    async def aask(self, prompt: Prompt) -> str | Reply:
        reply: str | Reply = await user_call(self.ask).arun(prompt)
        return reply


Finding: TypeAlias = bool | float | Judgement


class PlainJudge(Protocol):
    """A function of a case, sync or async.

    It may also have `acall` as its async twin, `ask` or `aask` as a `Checker` has, a
    `fingerprint` string, and any attribute of `Traits`.
    """

    def __call__(self, case: Case, /) -> Finding | Awaitable[Finding]: ...


Judge: TypeAlias = PlainJudge | Evaluator


@dataclass(frozen=True)
class Judged:
    """A judge, with the verdict that it has already given on the case."""

    judge: Judge
    stored: Judgement


def with_verdict(judge: Judge, judgement: Judgement) -> Judged:
    """For `Guard.evaluate`, which then takes the judgement as its first call, at no cost."""
    return Judged(judge, judgement)


def traits_of(judge: Judge) -> Traits:
    if isinstance(judge, Evaluator):
        return judge.traits
    declared = ("check", "quotable", "rubric")
    # A user's judge may have a method or a text by one of these names.
    values = {name: getattr(judge, name, None) for name in declared}
    check = values["check"] if values["check"] in ("planted_fault", "foreign_question") else None
    rubric = values["rubric"] if isinstance(values["rubric"], bool) else None
    return Traits(check=check, quotable=values["quotable"] is not False, rubric=rubric)


def grading(judge: Judge, call: Call) -> Effect:
    if isinstance(judge, Evaluator):
        return Effect(judge.run, judge.arun, (call,))
    return user_call(judge, call.case, twin=getattr(judge, "acall", None))


def asking(judge: Judge | Checker, prompt: Prompt) -> Effect | None:
    """The call that sends one of the guard's prompts, if the judge offers that."""
    ask, aask = getattr(judge, "ask", None), getattr(judge, "aask", None)
    function = ask or aask
    return user_call(function, prompt, twin=aask) if function else None
