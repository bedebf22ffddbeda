"""A guarded evaluator, as the adapter holds it for life. Each kind of evaluator has a subclass."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from numbers import Real
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig

from cfe_guard import Case
from cfe_guard.adapter import Effect, Scale, Setup, Traits
from cfe_guard.langchain._cases import Slot, Values
from cfe_guard.langchain._known import Facts
from cfe_guard.langchain._models import Checker, model_in, model_under, tapped
from cfe_guard.langchain._replies import Form

_ROLES = ("answer", "reference", "question", "context")
_OTHER_CHECKS = ("planted_fault", "foreign_question")


class Route(NamedTuple):
    """One way to call an evaluator."""

    slots: list[Slot]
    form: Form
    send: Callable[[Any, Values, RunnableConfig | None], Effect]
    """Given the subject's `target`, the inputs and the config."""


class Subject(Setup):
    """Each subclass studies its kind of evaluator, and then calls `describe`."""

    own_options = ("passed", "fail_value", "keep_type", *map("{}_key".format, _ROLES))
    name: str
    """The feedback key."""
    route: Route
    """For a bare case."""
    is_async = is_pair = _has_gone_above = _has_gone_below = False
    shares_messages = True
    """Whether the messages that reach a model may belong to a prompt template."""

    def __init__(self, original: Any, given: Values) -> None:
        super().__init__(given)
        self.original, self.keep_type = original, self.given.get("keep_type")
        self.wants_decoys = self.counterfactual in ("rerun", "paper")
        self.target = cache(partial(tapped, original))

    def as_checker(self, given: Any) -> Any:
        is_chat = isinstance(model_under(given), BaseChatModel)
        return Checker(given, is_chat) if isinstance(given, Runnable) else given

    def describe(self, facts: Facts, ends: Any, shows: bool | None) -> None:
        """`ends` are the lowest and the highest score, if the host promises any."""
        check = facts.check if facts.check in _OTHER_CHECKS else None
        self.traits = Traits(shows, check=check, quotable=facts.quotable, rubric=facts.rubric)
        self.has_range = ends is not None
        given = self.passed, self.fail_value
        good = {"good": True, "bad": False}.get(facts.high or "")
        self.scale = (Scale(ends[0], ends[1], good) if ends else Scale()).amended(*given)
        self._assumed = Scale(0, 1, good is not False).amended(*given)
        try:
            if ends and self.passed is not None:
                self.scale.read(ends[0])
        except (LookupError, AttributeError, TypeError, ValueError) as error:
            raise TypeError(
                f"passed gets a bare score, from {ends[0]} to {ends[1]}: {error}"
            ) from error

    @cached_property
    def model(self) -> Any:
        """The judge's model, for the guard's own prompts. `None` if it is out of reach."""
        return model_in(self.original)

    def scale_for(self, case: Case, value: Any) -> Scale:
        """A user's own judge is read like the core's plain judges, if it has a standard to meet.

        With no reference it may be asking about harm, and then a high score is bad.
        """
        if self.has_range or self.passed is not None:
            return self.scale
        has_standard = bool(case.references) and self.traits.shows_reference is not False
        has_standard |= self.counterfactual in _OTHER_CHECKS
        # Neither `None` nor NaN is a value of another kind: they are the lack of one.
        fits = value is None or (isinstance(value, Real) and not (value < 0 or float(value) > 1))
        # A judge that gives 5 and never 0 starts at 1, where a 1 is no pass.
        if isinstance(value, Real) and not isinstance(value, bool):
            self._has_gone_above |= float(value) > 1
            self._has_gone_below |= value < 1
        starts_at_1 = self._has_gone_above and not self._has_gone_below
        return self._assumed if has_standard and fits and not starts_at_1 else self.scale

    def route_for(self, values: Values, kwargs: Values) -> Route:
        """For `invoke`."""
        return self.route

    def for_row(self, row: Any) -> tuple[Route, Values]:
        raise NotImplementedError
