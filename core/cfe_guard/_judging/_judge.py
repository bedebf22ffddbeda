"""What the guard needs of an evaluator. This is all that an adapter writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from cfe_guard._base import Steps, Work, call_method
from cfe_guard._hardening import Hardening
from cfe_guard._judging._run import Run
from cfe_guard._types import CannotWithhold, Case, Kind, Outcome, Prompt, Reply, Step, as_outcome

T = TypeVar("T")


@dataclass
class Traits:
    """What is known about an evaluator, whatever the case. Keep one for the evaluator's life.

    Attributes:
        kind: What it grades an answer against. This picks the checks, unless the user chose.
        shows_reference: Whether its judge sees the reference. Leave it `None` and the guard finds
            out, at the price of an extra run on the first cases if it doesn't.
        calls_judge: The guard sets this once the evaluator has called a model.
        quotable: False if it grades more than the final answer, such as working, style or code.
        rubric: Whether its references describe a good answer instead of being one, if known.
        criteria: What it asks of every answer, in its user's words, if it has no reference.
    """

    kind: Kind = Kind.REFERENCE
    shows_reference: bool | None = None
    calls_judge: bool = False
    quotable: bool = True
    rubric: bool | None = None
    criteria: Sequence[str] = ()


@dataclass(frozen=True)
class Call:
    """A request for one run of the evaluator.

    Attributes:
        case: What to grade. Change the host's input wherever this differs from `original`.
        original: The case that the guard was given.
        step: Why the evaluator is run.
    """

    case: Case
    original: Case
    step: Step = Step.STANDARD

    @property
    def is_first(self) -> bool:
        """Whether this is the user's own call, which must be just as it is without the guard."""
        return self.step is Step.STANDARD


class Judge(Generic[T]):
    """A host's evaluator, whose own output has the type `T`. Define `run` and `withhold`.

    A method that calls a model may be sync or async. To offer both, add a twin whose name starts
    with "a", such as `arun`.

    Attributes:
        fingerprint: Stands for anything of the evaluator's own that can move a score.
    """

    traits: Traits
    fingerprint: str = ""

    def run(self, call: Call) -> Work[Run[T]]:
        """Run the evaluator once, on `call.case`, and return all that happened."""
        raise NotImplementedError

    def withhold(self, run: Run[T]) -> T | CannotWithhold:
        """A copy of the run's output that gives no credit. The output may be `None`."""
        raise NotImplementedError

    def ask(self, prompt: Prompt) -> Work[str | Reply]:
        """Send one of the guard's own prompts to the evaluator's model, if that is in reach."""
        raise NotImplementedError

    def run_hardened(self, call: Call, hardening: Hardening) -> Work[Run[T]]:
        """For `harden=True`: like `run`, with each value fenced and each prompt framed."""
        return (yield from call_method(self, "run", call))

    def without_items(self, run: Run[T], lost: Collection[int]) -> Work[Run[T]]:
        """The run as it would be, had these of its items gone against the answer. It is free."""
        raise NotImplementedError

    def read(self, value: Any, case: Case) -> Outcome:
        """What a value means that this evaluator once gave, and that a file has stored."""
        return as_outcome(value)


class Wrapper(Judge[T]):
    """Hands everything to another judge."""

    def __init__(self, inner: Judge[T]) -> None:
        self.inner, self.traits, self.fingerprint = inner, inner.traits, inner.fingerprint

    def forward(self, method: str, *args: Any) -> Steps[Any]:
        return call_method(self.inner, method, *args)

    def run(self, call: Call) -> Steps[Any]:
        return (yield from self.forward("run", call))

    def run_hardened(self, call: Call, hardening: Hardening) -> Steps[Any]:
        return (yield from self.forward("run_hardened", call, hardening))

    def ask(self, prompt: Prompt) -> Steps[Any]:
        return (yield from self.forward("ask", prompt))

    def without_items(self, run: Run[T], lost: Collection[int]) -> Steps[Any]:
        return (yield from self.forward("without_items", run, lost))

    def withhold(self, run: Run[T]) -> T | CannotWithhold:
        return self.inner.withhold(run)

    def read(self, value: Any, case: Case) -> Outcome:
        return self.inner.read(value, case)
