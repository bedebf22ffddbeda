"""Which scale holds on a case, for an evaluator that may be the user's own code."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from numbers import Real
from typing import Any, NamedTuple

from cfe_guard._judging import Traits
from cfe_guard._kit import Setup
from cfe_guard._types import UNSET, Case, Judgement, Scale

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

    def read(self, case: Case, value: Any, rationale: str = "", first: Any = None) -> Judgement:
        """A later run is read on the scale that the value of the `first` run was on."""
        try:
            return self._of(case, value if first is None else first).read(value, rationale)
        except (LookupError, AttributeError, ValueError) as error:
            # The reply lacks the field that `passed` looks at.
            return Scale.inapplicable(f"raised {error!r}", value)

    def why_unknown(self, case: Case, value: Any) -> str:
        # A value outside a range that the host promises is no verdict, and no mystery either.
        value = self.declared.high if self._has_ends else value
        return self._of(case, value).why_unknown(value)

    def no_credit(self, case: Case, value: Any) -> Any:
        """What replaces the value, or `UNSET`. For a value of `UNSET`, nothing is assumed."""
        return self._of(case, value).no_credit(self._on_scale(value))

    def why_not_withheld(self, case: Case, value: Any) -> str:
        return self._of(case, value).why_not_withheld(self._on_scale(value))

    def _on_scale(self, value: Any) -> Any:
        is_stray = self._has_ends and (value is UNSET or self.declared.read(value).score is None)
        return None if is_stray else value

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


class WorstEntries(NamedTuple):
    """A `fail_value` for values that are dicts."""

    worst: Mapping[str, Any]
    """The entries to set. A `*` in a name is a wildcard."""
    others: Mapping[str, Any]
    """The rest of the dict, for a sample that has no value."""
    can_be_lower: bool

    def __call__(self, value: Any) -> dict[str, Any]:
        failed = dict(value if isinstance(value, Mapping) else self.others)
        for name, worst in self.worst.items():
            for key in [key for key in failed if fnmatchcase(key, name)] if "*" in name else [name]:
                is_lower = self.can_be_lower and failed.get(key, worst) < worst
                failed[key] = failed[key] if is_lower else worst
        return failed
