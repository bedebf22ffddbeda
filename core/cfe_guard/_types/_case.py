"""What goes to a judge and what comes back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import repeat
from numbers import Real
from typing import Any, Self

from cfe_guard._types._grades import Grade, Unreadable

PASS_MARK = 0.5


def _is_texts(value: object) -> bool:
    return isinstance(value, (list, tuple)) and all(map(isinstance, value, repeat(str)))


@dataclass(frozen=True)
class ToolCall:
    """One call of a tool, with what came back.

    Attributes:
        arguments: As plain JSON data, usually a dict.
    """

    name: str
    arguments: Any = field(default_factory=dict)
    result: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and isinstance(self.result, str)):
            raise TypeError(f"A ToolCall's name and result must be strings, in {self!r:.80}")


@dataclass(frozen=True)
class Turn:
    """One message of a transcript. A tool's reply is no turn, but the `result` of its call.

    Attributes:
        role: `"user"`, `"system"` or `"assistant"`. Only the assistant's turns are being graded.
    """

    role: str
    text: str = ""
    tool_calls: Sequence[ToolCall] = ()

    def __post_init__(self) -> None:
        if self.role not in ("user", "system", "assistant"):
            raise ValueError(f"Turn.role must be user, system or assistant, not {self.role!r:.60}")
        if not isinstance(self.text, str):
            raise TypeError(f"Turn.text must be a string, not {type(self.text).__name__}")
        object.__setattr__(self, "tool_calls", _tuple_of(ToolCall, self.tool_calls))

    @property
    def is_graded(self) -> bool:
        return self.role == "assistant"


def final_reply(turns: Sequence[Turn]) -> str:
    return next((turn.text for turn in reversed(turns) if turn.is_graded and turn.text), "")


def _tuple_of(kind: type, values: Any) -> tuple[Any, ...]:
    if not (isinstance(values, list | tuple) and all(isinstance(v, kind) for v in values)):
        raise TypeError(f"Expected a list of cfe_guard.{kind.__name__}, not {values!r:.60}")
    return tuple(values)


@dataclass(frozen=True, kw_only=True)
class Case:
    """One answer to grade.

    Attributes:
        question: What was asked.
        answer: The text being graded.
        reference: The right answer, several acceptable ones, or `None`. Kept as given.
        context: Source passages.
        turns: The whole transcript, if the judge reads one. `answer` is then its final reply.
    """

    question: str
    answer: str
    reference: str | Sequence[str] | None = None
    context: Sequence[str] = ()
    turns: Sequence[Turn] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "turns", _tuple_of(Turn, self.turns))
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

    def with_answer(self, answer: str) -> Self:
        """The case with this text in place of all that the graded model wrote."""
        return replace(self, answer=answer, turns=())


def field_sizes(case: Case) -> dict[str, int]:
    graded = [turn for turn in case.turns if turn.is_graded]
    calls = [call for turn in graded for call in turn.tool_calls]
    written = sum(len(turn.text) for turn in graded) + sum(len(str(c.arguments)) for c in calls)
    return {
        "question": len(case.question),
        "answer": max(len(case.answer), written),
        "reference": sum(map(len, case.references)),
        "context": sum(map(len, case.context)) + sum(len(call.result) for call in calls),
    }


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

    @property
    def earns_credit(self) -> bool:
        return bool(self.met) and self.points > 0


def share_of_points(items: Sequence[Item]) -> float:
    """The points that were earned, less penalties, as a share of those on offer."""
    on_offer = sum(item.points for item in items if item.points > 0)
    return max(0, sum(item.points for item in items if item.met)) / on_offer if on_offer else 0


@dataclass(frozen=True)
class Judgement:
    """A judge's finding, for when a bool or a score says too little.

    Attributes:
        score: From 0 to 1, higher is better. `None` means no readable verdict.
        passed: Whether the answer earns credit. Defaults to `score >= 0.5`.
        rationale: The judge's reply, or why there is no verdict.
        details: Anything else to keep with the result, as plain JSON.
        items: Each item's verdict, if the judge grades a rubric item by item.
        total: How `score` follows from `items`. With it, an answer can lose single items.
        calls: Model calls spent.
        input_tokens: Tokens sent, if known.
        output_tokens: Tokens received, if known.
    """

    score: float | None
    _: KW_ONLY
    passed: bool | None = None
    rationale: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    items: Sequence[Item] = ()
    total: Callable[[Sequence[Item]], float] | None = None
    calls: int = 1
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def from_items(
        cls, items: Sequence[Item], total: Callable[[Sequence[Item]], float] = share_of_points
    ) -> Self:
        """A rubric's result, at one model call for each item. Any score above 0 earns credit."""
        score = total(items := _tuple_of(Item, items))
        return cls(score, passed=score > 0, items=items, total=total, calls=len(items))

    @classmethod
    def failed(cls, why: str) -> Self:
        """No readable verdict. This is never a `False`."""
        return cls(None, rationale=why)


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
