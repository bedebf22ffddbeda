"""Which scale holds on a case, for an evaluator that may be the user's own code."""

from numbers import Real
from typing import Any

from cfe_guard._judging import Traits
from cfe_guard._kit import Setup
from cfe_guard._types import UNSET, Case, Outcome, Scale, UnknownScale, Unreadable

_NEEDS_NO_REFERENCE = ("planted_fault", "foreign_question")


class Scales:
    """The declared scale, or else that of a plain judge: from 0 to 1, and high is good.

    The second holds only where the judge has a standard to meet. With no reference it may be asking
    about harm, and then a high score is bad. Keep one for the evaluator's life.

    Args:
        setup: Has the user's `passed` and `fail_value`.
        traits: The evaluator's.
        ends: The lowest and the highest score, if the host promises any.
        high_is_good: `None` if that isn't known.
    """

    def __init__(
        self, setup: Setup, traits: Traits, ends: Any = None, high_is_good: bool | None = None
    ) -> None:
        given, self.traits, self._has_ends = (setup.passed, setup.fail_value), traits, bool(ends)
        self.declared = (Scale(ends[0], ends[1], high_is_good) if ends else Scale()).amended(*given)
        self._plain = Scale(0, 1, high_is_good is not False).amended(*given)
        self._is_declared = self._has_ends or setup.passed is not None
        self._needs_no_reference = setup.counterfactual in _NEEDS_NO_REFERENCE
        self._has_gone_above = self._has_gone_below = False
        try:
            if ends and setup.passed is not None:
                self.declared.read(ends[0])
        except (LookupError, AttributeError, TypeError, ValueError) as error:
            raise TypeError(
                f"passed gets a bare score, from {ends[0]} to {ends[1]}: {error}"
            ) from error

    def declare(self, scale: Scale) -> None:
        """Use this one on every case."""
        self.declared, self._has_ends, self._is_declared = scale, True, True

    def read(self, case: Case, value: Any, rationale: str = "", first: Any = None) -> Outcome:
        """A later run is read on the scale that the value of the `first` run was on."""
        scale = self._of(case, value if first is None else first)
        try:
            # With no direction, even a run with no verdict leaves nothing to check or to withhold.
            if self._has_ends and isinstance(unknown := scale.read(scale.high), UnknownScale):
                return unknown
            outcome = scale.read(value, rationale)
        except (LookupError, AttributeError, ValueError) as error:
            # The reply lacks the field that `passed` looks at.
            return Scale.inapplicable(f"raised {error!r}", value)
        if self._has_ends and isinstance(outcome, UnknownScale):
            return Unreadable(f"{value!r:.80} is not on this evaluator's scale. {rationale}")
        return outcome

    def no_credit(self, case: Case, value: Any) -> Any:
        """What replaces the value, or `CannotWithhold`. Nothing is assumed of `UNSET`."""
        is_stray = self._has_ends and (value is UNSET or self._is_off_scale(value))
        return self._of(case, value).no_credit(None if is_stray else value)

    def _is_off_scale(self, value: Any) -> bool:
        return isinstance(self.declared.read(value), Unreadable | UnknownScale)

    def _of(self, case: Case, value: Any) -> Scale:
        if self._is_declared:
            return self.declared
        has_standard = bool(case.references) and self.traits.shows_reference is not False
        # Neither `None` nor NaN is a value of another kind: they are the lack of one.
        fits = value is None or (isinstance(value, Real) and not (value < 0 or float(value) > 1))
        # A judge that gives 5 and never 0 starts at 1, where a 1 is no pass.
        if not isinstance(value, bool) and isinstance(value, Real):
            self._has_gone_above |= float(value) > 1
            self._has_gone_below |= value < 1
        starts_at_1 = self._has_gone_above and not self._has_gone_below
        is_plain = (has_standard or self._needs_no_reference) and fits and not starts_at_1
        return self._plain if is_plain else self.declared
