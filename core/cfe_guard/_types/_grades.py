"""What one run of an evaluator can come to, and what it cost."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Grade:
    """A verdict that could be read.

    Attributes:
        score: From 0 to 1, where 1 is good.
        passed: Whether the answer earns credit.
        rationale: The judge's reply.
        details: Anything else to keep with the result, as plain JSON.
    """

    score: float
    passed: bool
    rationale: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Unreadable:
    """The judge gave no verdict that can be trusted. This is never a rejection.

    Attributes:
        why: The reply, or what was wrong with it. Never the text of a provider's error.
        host_score: What the host made of the reply all the same, from 0 to 1.
        is_below_scale: Whether it is a number past the scale's failing end.
        gap: A warning for the user, if the fault may lie in their options.
    """

    why: str
    _: KW_ONLY
    host_score: float | None = None
    is_below_scale: bool = False
    gap: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class UnknownScale:
    """The evaluator gave a value, and nothing says whether that value is good."""

    advice: str


Outcome: TypeAlias = Grade | Unreadable | UnknownScale


@dataclass(frozen=True)
class CannotWithhold:
    """No value is known to mean "no credit" here, so the evaluator's own has to stand."""

    advice: str


@dataclass(frozen=True)
class Cost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def of(cls, *parts: Any) -> "Cost":
        """The sum over anything that has these three counts."""
        return cls(
            sum(part.calls or 0 for part in parts),
            sum(part.input_tokens or 0 for part in parts),
            sum(part.output_tokens or 0 for part in parts),
        )


def host_score(outcome: Outcome) -> float | None:
    """What an unguarded run would show, from 0 to 1."""
    if isinstance(outcome, UnknownScale):
        return None
    return outcome.score if isinstance(outcome, Grade) else outcome.host_score
