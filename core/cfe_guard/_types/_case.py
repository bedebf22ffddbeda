"""What goes to a judge and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import repeat
from numbers import Real
from typing import Any, Self

from cfe_guard._types._grades import Grade, Unreadable

PASS_MARK = 0.5


def _is_texts(value: object) -> bool:
    return isinstance(value, (list, tuple)) and all(map(isinstance, value, repeat(str)))


@dataclass(frozen=True, kw_only=True)
class Case:
    """One answer to grade.

    Attributes:
        question: What was asked.
        answer: The text being graded.
        reference: The right answer, several acceptable ones, or `None`. Kept as given.
        context: Source passages.
    """

    question: str
    answer: str
    reference: str | Sequence[str] | None = None
    context: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.question, str) and isinstance(self.answer, str)):
            name = "answer" if isinstance(self.question, str) else "question"
            kind = type(getattr(self, name)).__name__
            raise TypeError(f"Case.{name} must be a string, not {kind}")
        if not (
            self.reference is None or isinstance(self.reference, str) or _is_texts(self.reference)
        ):
            raise TypeError(
                "Case.reference must be a string, a list of strings or None, "
                f"not {self.reference!r:.60}"
            )
        if isinstance(self.context, str):
            object.__setattr__(self, "context", (self.context,))
        elif self.context is None:
            object.__setattr__(self, "context", ())
        elif not _is_texts(self.context):
            raise TypeError(f"Case.context must be a list of strings, not {self.context!r:.60}")

    @property
    def references(self) -> tuple[str, ...]:
        """Every acceptable reference that isn't blank."""
        if isinstance(self.reference, str):
            return (self.reference,) if self.reference.strip() else ()
        return tuple(filter(str.strip, self.reference or ()))


def field_sizes(case: Case) -> dict[str, int]:
    return {
        "question": len(case.question),
        "answer": len(case.answer),
        "reference": sum(map(len, case.references)),
        "context": sum(map(len, case.context)),
    }


@dataclass(frozen=True)
class Judgement:
    """A judge's finding, for when a bool or a score says too little.

    Attributes:
        score: From 0 to 1, higher is better. `None` means no readable verdict.
        passed: Whether the answer earns credit. Defaults to `score >= 0.5`.
        rationale: The judge's reply, or why there is no verdict.
        details: Anything else to keep with the result, as plain JSON.
        calls: Model calls spent.
        input_tokens: Tokens sent, if known.
        output_tokens: Tokens received, if known.
    """

    score: float | None
    _: KW_ONLY
    passed: bool | None = None
    rationale: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    calls: int = 1
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def failed(cls, why: str) -> Self:
        """No readable verdict. This is never a `False`."""
        return cls(None, rationale=why)


@dataclass(frozen=True)
class Item:
    """One item of a rubric, as the judge graded it.

    Attributes:
        met: `None` if the reply on this item had no readable verdict.
        points: What meeting it is worth. A penalty's are negative.
    """

    text: str
    met: bool | None
    points: float = 1


def is_bool(value: object) -> bool:
    """NumPy's too, which is neither a `bool` nor a `Real`."""
    return type(value).__name__ in ("bool", "bool_")


def as_outcome(value: object) -> Grade | Unreadable:
    """Read what a plain judge returned."""
    if not isinstance(value, Judgement):
        if not isinstance(value, Real) and not is_bool(value):
            return Unreadable(
                f"the judge returned {value!r:.80}, not a bool, a score from 0 to 1 or a Judgement"
            )
        value = Judgement(float(value))  # type: ignore[arg-type]
    if value.score is None:
        return Unreadable(value.rationale, details=value.details)
    if not 0 <= value.score <= 1:
        why = f"the score {value.score!r} is not between 0 and 1"
        return Unreadable(why, is_below_scale=value.score < 0, details=value.details)
    passed = value.score >= PASS_MARK if value.passed is None else value.passed
    return Grade(float(value.score), bool(passed), value.rationale, value.details)


@dataclass(frozen=True)
class Reply:
    """A model's reply to one of the guard's own prompts, with its cost and why it ended."""

    text: str
    _: KW_ONLY
    calls: int = 1
    input_tokens: int = 0
    output_tokens: int = 0
    stop_reason: str | None = None
