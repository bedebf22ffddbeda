"""What an evaluator's values mean: which are a pass, and which stands for no credit."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from numbers import Real
from typing import Any, NamedTuple

from cfe_guard import Judgement
from cfe_guard._types import PASS_MARK


class Unset(Enum):
    """Stands for no value where `None` is one."""

    UNSET = "UNSET"

    def __repr__(self) -> str:
        return "UNSET"


UNSET = Unset.UNSET

# A criterion or feedback key by one of these names can only mean that more is better.
GOOD_NAMES = frozenset({"accuracy", "accurate", "correct", "correctness"})
_FAULT = re.compile(
    r"\b(?:contradict|differs?\b|deviat|disagree|conflict|hallucinat|fabricat|mislead|omit|harm"
    r"|toxic|bias|unsafe|offens|violat|leak|inject)"
)
_WRONG = re.compile(r"\b(?:wrong|incorrect|inaccura|error|mistake)")
_RIGHT = re.compile(r"\b(?:correct|right|accura|match|agree|same|equivalent|consistent)")


def asks_if_right(wording: str) -> bool:
    """Whether a user's own prompt asks if an answer is right, and not if it has some fault."""
    text = wording.lower().replace("_", " ")
    return not _FAULT.search(text) and bool(_RIGHT.search(text) or not _WRONG.search(text))


class Scale(NamedTuple):
    low: float
    high: float
    high_is_good: bool | None
    """`None` if the user wrote the criterion, so that it could be either."""
    closed: bool = True
    """Whether the host promises values in this range. If not, others have no known meaning."""


OPEN = Scale(0, 1, True, closed=False)


class Meaning:
    """A scale, as the user's `passed` and `fail_value` amend it."""

    def __init__(self, scale: Scale, passed: Any, fail_value: Any) -> None:
        self.scale = scale
        self.test = _as_test(passed)
        self.fail_value = fail_value
        self.high_is_good = scale.high_is_good
        if self.test and scale.closed:
            try:
                low, high = self._passes(scale.low), self._passes(scale.high)
            except (LookupError, AttributeError, TypeError) as error:
                raise TypeError(
                    f"passed gets a bare score, from {scale.low} to {scale.high}: {error}"
                ) from error
            self.high_is_good = high if low != high else scale.high_is_good
        elif self.high_is_good is None and fail_value is not UNSET:
            self.high_is_good = bool(fail_value != scale.high)

    @property
    def is_known(self) -> bool:
        return self.high_is_good is not None or self.test is not None

    def is_foreign(self, value: Any) -> bool:
        """Whether the value may well be a verdict, but not one that the guard can read."""
        return not (self.scale.closed or self.test or value is None or self._on_scale(value))

    def judge(self, values: Sequence[Any], words: str) -> tuple[Any, Judgement]:
        """The value that counts and its judgement. Of rival verdicts, the worst counts."""
        judgements = [self._judge(value, words) for value in values]
        if not values or (self.high_is_good is None and any(v != values[0] for v in values)):
            return UNSET, Judgement.failed(words)
        for judgement in judgements:
            if judgement.score is None:
                return UNSET, judgement
        return min(zip(values, judgements, strict=True), key=lambda pair: pair[1].score or 0)

    def _judge(self, value: Any, words: str) -> Judgement:
        low, high, _, closed = self.scale
        if self.test and not closed and value is not None:
            try:
                finding = self.test(value)
            except (LookupError, AttributeError, TypeError, ValueError) as error:
                # The reply lacks the field that `passed` looks at.
                return Judgement.failed(f"passed raised {error!r}. {words}")
            return Judgement(_as_score(finding), rationale=words)
        if not self._on_scale(value):
            return Judgement.failed(f"{value!r:.80} is no score from {low} to {high}. {words}")
        score = (value - low) / (high - low)
        score = 1 - score if self.high_is_good is False else score
        passed = self._passes(value) if self.test else score >= PASS_MARK
        return Judgement(score, passed=passed, rationale=words)

    def _passes(self, value: Any) -> bool:
        return self.test is not None and _as_score(self.test(value)) >= PASS_MARK

    def _on_scale(self, value: Any) -> bool:
        low, high, _, _ = self.scale
        if isinstance(low, bool):
            return isinstance(value, int | float) and value in (low, high)
        return isinstance(value, int | float | Real) and low <= float(value) <= high

    def no_credit(self, value: Any) -> Any:
        """What replaces the value, or `UNSET` if nothing is known to mean no credit."""
        if callable(self.fail_value):
            return self.fail_value(None if value is UNSET else value)
        if self.fail_value is not UNSET:
            return self.fail_value
        low, high, _, closed = self.scale
        if not closed:
            if not self._on_scale(value):
                return UNSET
            low, high = type(value)(low), type(value)(high)
        ends = (high, low) if self.high_is_good is False else (low, high)
        if self.test:
            return next((end for end in ends if not self._passes(end)), UNSET)
        return UNSET if self.high_is_good is None else ends[0]


def _as_score(finding: Any) -> float:
    return finding if isinstance(finding, float) else float(bool(finding))


def _as_test(passed: Any) -> Callable[[Any], Any] | None:
    if passed is None or callable(passed):
        return passed  # type: ignore[no-any-return]
    if isinstance(passed, Mapping):
        entries = dict(passed)
        return lambda value: all(dict(value)[key] == item for key, item in entries.items())
    is_several = isinstance(passed, list | tuple | set | frozenset | range)
    accepted = list(passed) if is_several else [passed]
    if not accepted:
        raise ValueError("passed is empty, so nothing could pass")
    return lambda value: (value.strip() if isinstance(value, str) else value) in accepted
