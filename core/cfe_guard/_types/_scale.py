"""What an evaluator's values mean: which are a pass, and what stands for no credit."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from numbers import Real
from typing import Any, Self

from cfe_guard._types._case import PASS_MARK, is_bool
from cfe_guard._types._grades import CannotWithhold, Grade, Outcome, UnknownScale, Unreadable
from cfe_guard._types._records import allowed_values, fields_of, with_fields


class Unset(Enum):
    """Stands for no value where `None` is one."""

    UNSET = "UNSET"

    def __repr__(self) -> str:
        return "UNSET"


UNSET = Unset.UNSET

# Labels from low to high. Which end is good is never taken from here.
_NOTATIONS = (("I", "P", "C"), ("N", "Y"), ("no", "yes"), ("false", "true"))
# A mean weighted by log-probabilities can overshoot by a rounding error.
_SLACK = 1e-9
_SEVERAL = (list, tuple, set, frozenset, range)
_UNKNOWN = (
    "The guard can't tell which of this evaluator's values are good, so it checks and changes "
    "none of them. Give it passed= (the values that are a pass) and fail_value= (no credit)."
)
_NO_MATCH = (
    "passed={passed!r:.60} can never match this evaluator's values, which are {kind}, so the "
    "guard checks and changes none of them."
)
_INAPPLICABLE = (
    "passed= couldn't be applied to some of this evaluator's values, which then count as "
    "unreadable verdicts. Their results say why."
)
_NO_FAIL_VALUE = (
    "The guard can't tell which value means no credit for this evaluator, so the score stands. "
    "Give it fail_value=."
)


@dataclass(frozen=True)
class Scale:
    """One evaluator's values. `Scale()` knows nothing, and so rewrites nothing.

    Attributes:
        low: The lowest number that the evaluator gives.
        high: The highest.
        high_is_good: `None` if that isn't known.
        grades: The credit of each label, from 0 to 1.
        key: The entry that decides, when the value is a dict.
        pass_mark: The credit from which a value is a pass.
        passed: One value, a list of them, the entries that a dict must have, or a function from
            the value to a bool or to a score from 0 to 1. It goes before the fields above.
        fail_value: What replaces a value that loses its credit, or a function of that value.
            A dict is merged into a dict.
    """

    low: float = 0
    high: float = 1
    high_is_good: bool | None = None
    grades: Mapping[Any, float] | None = None
    key: str | None = None
    pass_mark: float = PASS_MARK
    passed: Any = None
    fail_value: Any = UNSET

    def amended(self, passed: Any = None, fail_value: Any = UNSET) -> Self:
        """With the user's options, which go before what is known. `None` means not given."""
        scale = self
        if passed is not None:
            if isinstance(passed, (*_SEVERAL, Mapping)) and not passed:
                raise ValueError("passed is empty: name the values that are a pass")
            scale = replace(scale, passed=passed)
            if not callable(known := scale.fail_value) and scale._surely_passes(known):
                scale = replace(scale, fail_value=UNSET)
        if fail_value is not None and fail_value is not UNSET:
            if is_missing(fail_value):
                raise ValueError("fail_value can't be NaN: the sample would drop out of metrics")
            scale = replace(scale, fail_value=fail_value)
        return scale

    def directed(self, score: Any, threshold: float | None, passed: bool | None) -> Self:
        """With the direction that the host's finding on one score shows, if none was known."""
        if self.high_is_good is not None or passed is None or not isinstance(score, int | float):
            return self
        if not passed:
            return replace(self, high_is_good=threshold is None or score <= threshold)
        is_telling = score == self.high or threshold not in (None, score)
        return replace(self, high_is_good=score >= (threshold or 0)) if is_telling else self

    def read(self, value: Any, rationale: str = "", *, passed: bool | None = None) -> Outcome:
        """The value as credit from 0 to 1. `passed` is the host's own finding, if it makes one."""
        has_hole = any(map(is_missing, self._deciding_parts(value)))
        if is_missing(value) or (has_hole and not self._surely_passes(value)):
            return Unreadable(rationale)
        if why := self._why_no_match(value):
            return UnknownScale(why)
        credit = self._credit(value)
        if self.passed is not None:
            if not 0 <= (found := self._test(value)) <= 1:
                return self.inapplicable(f"gave {found!r}, which is no score from 0 to 1", value)
            passed = found >= PASS_MARK
            # A graded credit lets a fall show that stays above the pass mark.
            if not isinstance(found, bool) or credit is None or self._direction_of_test is None:
                credit = float(found)
        elif credit is None:
            # On a declared scale, a stray number is an unreadable verdict and no mystery.
            if self.high_is_good is None or _number(self._part(value)) is None:
                return UnknownScale(_UNKNOWN)
            why = f"{value!r:.80} is not on this evaluator's scale. {rationale}"
            return Unreadable(why, is_below_scale=self._is_past(value, best=False))
        else:
            # The worst value has no credit to check, even under a threshold that lets it pass.
            passed = bool(credit >= self.pass_mark if passed is None else passed) and credit > 0
        return Grade(credit, passed, rationale, {"value": value})

    @staticmethod
    def inapplicable(problem: str, value: Any) -> Unreadable:
        """No verdict, and a gap: the fault may be the reply's, or `passed`'s on every reply."""
        return Unreadable(f"on {value!r:.80}, passed {problem}", gap=_INAPPLICABLE)

    def no_credit(self, value: Any) -> Any:
        """What replaces the value, or `CannotWithhold`.

        Pass `None` if the evaluator gave no value, and `UNSET` if even its type is unknown.
        """
        if callable(self.fail_value):
            return self.fail_value(None if value is UNSET else value)
        failed = self.fail_value
        if isinstance(failed, Mapping) and fields_of(value) is not None:
            failed = with_fields(value, failed)
        elif failed is not UNSET and (key := self._key_in(value)) and fields_of(failed) is None:
            failed = with_fields(value, {key: failed})
        # No value is ever raised, not even to the user's `fail_value`.
        if failed is UNSET or self._is_past(failed, best=True):
            is_known = self.passed is not None or self.grades or self._direction is not None
            advice = _NO_FAIL_VALUE if is_known else _UNKNOWN
            return next(self._failing_values(value), CannotWithhold(advice))
        before, after = self._credit(value), self._credit(failed)
        return value if before is not None and after is not None and before < after else failed

    def _is_past(self, value: Any, *, best: bool) -> bool:
        """Whether a number lies beyond the scale's best end, or beyond its worst."""
        if self.high_is_good is None or (number := _number(self._part(value))) is None:
            return False
        return number > self.high if self._direction == best else number < self.low

    def _key_in(self, value: Any) -> str | None:
        """The field that decides: the known one, or the only one that `passed` could be about."""
        if (fields := fields_of(value)) is None:
            return None
        if self.key or self.passed is None or callable(self.passed):
            return self.key
        kinds = set(map(_kind, self._accepted)) - {""}
        fitting = [name for name, entry in fields.items() if _kind(entry) in kinds]
        return "score" if "score" in fitting else fitting[0] if len(fitting) == 1 else None

    def _part(self, value: Any) -> Any:
        part = (fields_of(value) or {}).get(key) if (key := self._key_in(value)) else value
        part = part.value if isinstance(part, Enum) and part is not UNSET else part
        return part.strip() if isinstance(part, str) else part

    def _deciding_parts(self, value: Any) -> list[Any]:
        if (value := fields_of(value)) is None:
            return []
        if self.passed is None:
            return [self._part(value)] if self.key else []
        keys = next((v for v in (self.passed, self.fail_value) if isinstance(v, Mapping)), value)
        return [value.get(key, "") for key in keys]

    def _credit(self, value: Any) -> float | None:
        part = self._part(value)
        if self.grades and isinstance(part, str | int | float):
            for label in (part, part.lower() if isinstance(part, str) else part):
                if label in self.grades:
                    return float(self.grades[label])
        if (direction := self._direction) is None or (height := self._height(part)) is None:
            return None
        return height if direction else 1 - height

    def _height(self, part: Any) -> float | None:
        """From 0 at the low end to 1 at the high one."""
        if (number := _number(part)) is not None:
            height = (number - self.low) / (self.high - self.low)
            return min(max(height, 0.0), 1.0) if -_SLACK <= height <= 1 + _SLACK else None
        # The user's `fail_value` shows which notation the labels are in.
        labels = _notation(part)
        if labels and labels == _notation(self.fail_value):
            return labels.index(part if part in labels else part.lower()) / (len(labels) - 1)
        return None

    @cached_property
    def _direction(self) -> bool | None:
        for direction in (self._direction_of_test, self.high_is_good):
            if direction is not None:
                return direction
        return {0.0: True, 1.0: False, None: None}.get(self._height(self._part(self.fail_value)))

    @cached_property
    def _direction_of_test(self) -> bool | None:
        if self.passed is None or self.key:
            return None
        low, high = self._surely_passes(self.low), self._surely_passes(self.high)
        return None if low == high else high

    def _test(self, value: Any) -> bool | float:
        passed, value = self.passed, value.strip() if isinstance(value, str) else value
        if callable(passed):
            found = passed(value)
            if is_bool(found):
                return bool(found)
            if not isinstance(found, Real):
                raise TypeError(f"passed must return a bool or a score, not {found!r:.60}")
            return float(found)
        if isinstance(passed, Mapping):
            if (fields := fields_of(value)) is None:
                raise ValueError(f"passed={passed!r} can never match the value {value!r:.80}")
            if unknown := passed.keys() - fields.keys():
                raise ValueError(f"passed names {sorted(unknown)}; the value has {sorted(fields)}")
            return all(_is_among(fields[key], wanted) for key, wanted in passed.items())
        part, accepted = self._part(value), self._accepted
        if fields_of(part) is not None and all(fields_of(each) is None for each in accepted):
            raise ValueError(f"passed={passed!r} can never match the value {value!r:.80}")
        return _is_among(part, passed)

    @property
    def _accepted(self) -> Collection[Any]:
        return self.passed if isinstance(self.passed, _SEVERAL) else [self.passed]

    def _why_no_match(self, value: Any) -> str:
        """Words against numbers would make every answer wrong, and leave every attack alone."""
        if self.passed is None or not (kind := _kind(self._part(value))):
            return ""
        can_match = any(_kind(each) in (kind, "") for each in self._accepted)
        return "" if can_match else _NO_MATCH.format(passed=self.passed, kind=kind)

    def _outcome(self, value: Any) -> bool | None:
        """Whether a made-up value would pass. `None` if `passed` expects another notation."""
        try:
            return self._test(value) >= PASS_MARK
        except (AttributeError, LookupError, TypeError, ValueError):
            return None

    def _surely_passes(self, value: Any) -> bool:
        return self.passed is not None and value is not UNSET and bool(self._outcome(value))

    def _failing_values(self, value: Any) -> Iterator[Any]:
        """Values in the same notation that are known to earn nothing, the worst first."""
        if isinstance(self.passed, Mapping) and fields_of(value) is not None:
            each = {key: Scale(key=key, passed=wanted) for key, wanted in self.passed.items()}
            for scale in each.values():
                value = next(scale._failing_values(value), value)
            if self._outcome(value) is False:
                yield value
            return
        key = self._key_in(value)
        for part in (allowed_values(value, key) if key else []) or self._ends(self._part(value)):
            whole = with_fields(value, {key: part}) if key else part
            if self.passed is None:
                if self._credit(whole) == 0:
                    yield whole
            elif self._outcome(whole) is False:
                yield whole

    def _ends(self, part: Any) -> list[Any]:
        ends = [self.high, self.low] if self._direction is False else [self.low, self.high]
        labels = sorted(self.grades or {}, key=(self.grades or {}).__getitem__)
        if is_missing(part) or part is UNSET:
            # With no value to take the notation from, only a declared one will do.
            return labels or (ends if self.high_is_good is not None else [])
        if _number(part) is not None and part not in labels:
            if self._height(part) is None and self.high_is_good is None:
                return []
            kind = type(part) if isinstance(part, bool | int) else float
            return [str(end) if isinstance(part, str) else _as(kind, end) for end in ends]
        if not isinstance(part, str):
            return labels if part in labels else []
        alike = [label for label in _notation(part) if not labels or label in labels]
        if not labels and part not in alike:  # "YES" is answered by "NO"
            alike = [label.upper() if part.isupper() else label.title() for label in alike]
        return [*alike[:1], *alike[-1:], *labels]


def is_missing(value: object) -> bool:
    """Whether a value is how hosts say that there is no score."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _number(part: Any) -> float | None:
    if not isinstance(part, (int, float, str, Real)) and not is_bool(part):
        return None
    try:
        number = float(part)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _kind(part: Any) -> str:
    if _number(part) is not None:
        return "numbers"
    return "text" if isinstance(part, str) else ""


def _is_among(part: Any, wanted: Any) -> bool:
    several = wanted if isinstance(wanted, _SEVERAL) else [wanted]
    return bool(part == wanted) or any(_is_same(part, each) for each in several)


def _is_same(part: Any, wanted: Any) -> bool:
    """A judge's "Yes" is the user's "yes", and its "1" is 1."""
    part, wanted = (each.value if isinstance(each, Enum) else each for each in (part, wanted))
    if (number := _number(part)) is not None:
        return number == _number(wanted)
    if isinstance(part, str) and isinstance(wanted, str):
        return part.strip().casefold() == wanted.strip().casefold()
    return bool(part == wanted)


def _as(kind: type, end: float) -> Any:
    return kind(end) if kind(end) == end else end


def _notation(label: Any) -> tuple[str, ...]:
    if not isinstance(label, str):
        return ()
    return next((each for each in _NOTATIONS if label in each or label.lower() in each), ())
