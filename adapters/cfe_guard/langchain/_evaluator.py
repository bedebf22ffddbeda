"""An evaluator as the core runs it: what holds for its life, and its runs on one sample."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig

from cfe_guard import Case, Judgement
from cfe_guard._base import Effect, Steps
from cfe_guard._kit import Setup
from cfe_guard.adapter import Call, Form, Graded, Inputs, KeyedEvaluator, Scales, Slot, Traits
from cfe_guard.langchain._cases import MESSAGES, Row, Values
from cfe_guard.langchain._hardening import HardenedCallbacks
from cfe_guard.langchain._known import Facts
from cfe_guard.langchain._models import Checker, model_in, model_under
from cfe_guard.langchain._private import without_run
from cfe_guard.langchain._replies import MethodForm
from cfe_guard.langchain._traffic import TRAFFIC, Callbacks, tapped


class Route(NamedTuple):
    """One way to call an evaluator. `send` gets the subject's `target`, the inputs and a config."""

    slots: list[Slot]
    form: Form
    send: Callable[[Any, Values, RunnableConfig | None], Effect]
    is_seen: bool = True
    """False if no tracer or handler would hear of a run."""


class Subject(Setup):
    """A guarded evaluator. Each kind has a subclass, which studies it and calls `describe`.

    Attributes:
        name: The feedback key.
        route: For a bare case.
        shares_messages: Whether the messages that reach a model may belong to a prompt template.
    """

    own_options = (*Setup.own_options, "answer_key", "question_key", "context_key", "keep_type")
    name: str
    route: Route
    is_async = is_pair = False
    shares_messages = True

    def __init__(self, original: Any, given: Values) -> None:
        super().__init__(given)
        self.original, self.keep_type = original, bool(self.given.get("keep_type"))
        self.wants_decoys = self.counterfactual in ("rerun", "paper")
        self.target = cache(self._target)

    def _target(self, is_hardened: bool, is_seen: bool) -> Any:
        target = tapped(self.original, is_hardened)
        return target if is_seen else without_run(target)

    def as_checker(self, given: Any) -> Any:
        if not isinstance(given, Runnable):
            return given
        # A model with structured output is a chain, whose first step is the model.
        model = model_under(first := getattr(given, "first", given))
        return Checker(model_in(first) if model else given, isinstance(model, BaseChatModel))

    def describe(self, facts: Facts, ends: Any, shows: bool | None) -> None:
        """`ends` are the lowest and the highest score, if the host promises any."""
        check = None if facts.check == "decoy" else facts.check
        self.traits = Traits(shows, check=check, quotable=facts.quotable, rubric=facts.rubric)
        self.scales = Scales(self, self.traits, ends, facts.high == "good" if facts.high else None)

    @cached_property
    def model(self) -> Any:
        """The judge's model, for the guard's own prompts. `None` if it is out of reach."""
        return model_in(self.original)

    def route_for(self, values: Values, kwargs: Values) -> Route:
        """For `invoke`."""
        return self.route

    def for_row(self, row: Row) -> tuple[Route, Values]:
        raise NotImplementedError


class BoundEvaluator(KeyedEvaluator):
    """The runs on one sample."""

    _has_system_role = False

    def __init__(self, subject: Subject, route: Route, values: Values, config: Any) -> None:
        super().__init__(subject, subject.scales, Inputs(route.slots, MESSAGES), values)
        self.subject, self.route, self.config = subject, route, config
        self.form, self.is_pair, self.keeps_type = route.form, subject.is_pair, subject.keep_type

    def graded(self) -> Steps[Graded]:
        return self.inside(outer) if (outer := TRAFFIC.get()) else super().graded()

    def watching(self, call: Call) -> Callbacks:
        shared = self.subject.shares_messages
        return HardenedCallbacks(call, shared=shared) if call.hardening else Callbacks(call)

    def sending(self, values: Values, traffic: Any) -> Steps[Any]:
        target = self.subject.target(traffic.call.hardening, self.route.is_seen)
        token = TRAFFIC.set(traffic)
        try:
            return (yield self.route.send(target, values, self.config))
        finally:
            TRAFFIC.reset(token)
            self._has_system_role |= traffic.has_system_role

    def read(self, value: Any, case: Case) -> Judgement:
        if isinstance(self.form, MethodForm) and isinstance(value, str):
            value = self.form.stated(value, "", value)
        return super().read(value, case)

    def checker(self) -> Checker | None:
        # A model that the evaluator sends no system message may refuse one.
        model = self.subject.model
        return None if model is None else Checker(model, self._has_system_role, self.config)
