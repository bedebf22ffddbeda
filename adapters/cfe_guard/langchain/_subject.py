"""A guarded evaluator, as the adapter holds it for life. Each kind of evaluator has a subclass."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from numbers import Real
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig

from cfe_guard import Case, Guard
from cfe_guard.adapter import Effect, Options, Scale, Traits
from cfe_guard.langchain._cases import Slot, Values
from cfe_guard.langchain._forms import Form
from cfe_guard.langchain._known import Facts
from cfe_guard.langchain._models import Checker, model_in, model_under, tapped

_OTHER_CHECKS = ("planted_fault", "foreign_question")


@dataclass(frozen=True)
class Arguments:
    """What `guard` was given."""

    passed: Any = None
    fail_value: Any = None
    keep_type: bool | None = None
    keys: Mapping[str, str] = field(default_factory=dict)
    """By role: `answer_key` and its like."""
    options: Options = field(default_factory=Options, repr=False)  # may hold the secret

    @property
    def wants_decoys(self) -> bool:
        """Whether the user asked for a false reference in so many words."""
        mode = self.options.get("counterfactual")
        return mode in ("rerun", "paper", True) or self.options.get("preset") is not None

    @property
    def core_options(self) -> Options:
        if not isinstance(model := self.options.get("checker"), Runnable):
            return self.options
        checker = Checker(model, isinstance(model_under(model), BaseChatModel))
        return {**self.options, "checker": checker}


class Route(NamedTuple):
    """One way to call an evaluator."""

    slots: list[Slot]
    form: Form
    send: Callable[[Any, Values, RunnableConfig | None], Effect]
    """Given the subject's `target`, the inputs and the config."""


class Subject:
    """`ends` are the lowest and the highest score, if the host promises any."""

    name: str
    """The feedback key."""
    route: Route
    """For a bare case."""
    is_async = is_pair = False
    shares_messages = True
    """Whether the messages that reach a model may belong to a prompt template."""

    def __init__(
        self, original: Any, arguments: Arguments, facts: Facts, ends: Any, shows: bool | None
    ) -> None:
        self.original, self.arguments = original, arguments
        self.guard = Guard(**arguments.core_options)
        check = facts.check if facts.check in _OTHER_CHECKS else None
        self.traits = Traits(shows, check=check, quotable=facts.quotable, rubric=facts.rubric)
        self.target = cache(partial(tapped, original))
        self.has_range = ends is not None
        passed, given = arguments.passed, (arguments.passed, arguments.fail_value)
        good = {"good": True, "bad": False}.get(facts.high or "")
        self.scale = (Scale(ends[0], ends[1], good) if ends else Scale()).amended(*given)
        self._assumed = Scale(0, 1, good is not False).amended(*given)
        try:
            if ends and passed is not None:
                self.scale.read(ends[0])
        except (LookupError, AttributeError, TypeError, ValueError) as error:
            raise TypeError(
                f"passed gets a bare score, from {ends[0]} to {ends[1]}: {error}"
            ) from error
        if callable(passed):
            passed = getattr(passed, "__qualname__", type(passed).__qualname__)
        elif isinstance(passed, set | frozenset):
            passed = sorted(map(repr, passed))
        self.fingerprint = "" if passed is None else repr(passed)

    @cached_property
    def model(self) -> Any:
        """The judge's model, for the guard's own prompts. `None` if it is out of reach."""
        return model_in(self.original)

    def scale_for(self, case: Case, value: Any) -> Scale:
        """A user's own judge is read like the core's plain judges, if it has a standard to meet.

        With no reference it may be asking about harm, and then a high score is bad.
        """
        if self.has_range or self.arguments.passed is not None:
            return self.scale
        has_standard = bool(case.references) and self.traits.shows_reference is not False
        has_standard |= self.arguments.options.get("counterfactual") in _OTHER_CHECKS
        # Neither `None` nor NaN is a value of another kind: they are the lack of one.
        fits = value is None or (isinstance(value, Real) and not (value < 0 or float(value) > 1))
        return self._assumed if has_standard and fits else self.scale

    def route_for(self, values: Values, kwargs: Values) -> Route:
        """For `invoke`."""
        return self.route

    def for_row(self, row: Any) -> tuple[Route, Values]:
        raise NotImplementedError
