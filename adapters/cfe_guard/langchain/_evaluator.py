"""An evaluator as the core runs it: what holds for its life, and its runs on one sample."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig

from cfe_guard import Case, JudgeError, Judgement, Result
from cfe_guard.adapter import (
    KEY,
    UNSET,
    Call,
    Effect,
    Inputs,
    SampleEvaluator,
    Scales,
    Setup,
    Slot,
    Step,
    Steps,
    Traits,
    borne_out,
)
from cfe_guard.langchain._cases import MESSAGES, Row, Values
from cfe_guard.langchain._hardening import HardenedCallbacks
from cfe_guard.langchain._known import Facts
from cfe_guard.langchain._models import Checker, model_in, model_under
from cfe_guard.langchain._replies import Form, MethodForm
from cfe_guard.langchain._traffic import TRAFFIC, Callbacks, tapped


class Route(NamedTuple):
    """One way to call an evaluator. `send` gets the subject's `target`, the inputs and a config."""

    slots: list[Slot]
    form: Form
    send: Callable[[Any, Values, RunnableConfig | None], Effect]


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
        self.original, self.keep_type = original, self.given.get("keep_type")
        self.wants_decoys = self.counterfactual in ("rerun", "paper")
        self.target = cache(partial(tapped, original))

    def as_checker(self, given: Any) -> Any:
        is_chat = isinstance(model_under(given), BaseChatModel)
        return Checker(given, is_chat) if isinstance(given, Runnable) else given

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


class Graded(NamedTuple):
    output: Any
    result: Result | None
    """`None` inside another guard, which then decides."""
    enforced: Any = None
    """The output as it would be if the guard were enforcing."""

    @property
    def details(self) -> dict[str, Any]:
        return {KEY: self.result.model_dump(mode="json")} if self.result else {}


class BoundEvaluator(SampleEvaluator):
    """The runs on one sample. The first leaves an output or an error, and its model's reply."""

    _output: Any = UNSET
    _error: Exception | None = None
    _reply = ""
    _is_reread = _has_system_role = False

    def __init__(self, subject: Subject, route: Route, values: Values, config: Any) -> None:
        self.subject, self.route, self.values, self.config = subject, route, values, config
        self.traits, self.fingerprint = subject.traits, subject.fingerprint
        self.inputs = Inputs(route.slots, MESSAGES)
        self.case = self.inputs.case(values)

    def graded(self) -> Steps[Graded]:
        if outer := TRAFFIC.get():
            judgement = yield from self._once(outer, dict(self.values), is_first=True)
            if judgement.score is None and not self.why_unknown():
                raise JudgeError(judgement.rationale)
            return Graded(self._kept(), None)
        result = yield self.decision(self.subject.guard)
        output = self._withheld() if result.withheld else self._kept()
        return Graded(output, result, self._withheld() if result.would_withhold else output)

    def running(self, call: Call) -> Steps[Judgement]:
        values, traffic = self.inputs.changed(self.values, call), Callbacks(call)
        if call.hardening:
            shows = self.traits.shows_reference is not False
            values = self.inputs.fenced(values, call, shows_reference=shows)
            traffic = HardenedCallbacks(call, shared=self.subject.shares_messages)
        return self._once(traffic, values, is_first=call.step is Step.STANDARD)

    def _once(self, traffic: Callbacks, values: Values, *, is_first: bool) -> Steps[Judgement]:
        call, token, error = traffic.call, TRAFFIC.set(traffic), None
        try:
            output = yield self.route.send(self.subject.target(call.hardening), values, self.config)
        except Exception as raised:
            if not traffic.explains(raised):
                raise
            output, error = UNSET, raised
        finally:
            TRAFFIC.reset(token)
        if call.hardening and isinstance(output, dict):
            # Inputs that the evaluator hands on go back to the caller as they came.
            echoed = [key for key in self.values if key in output and output[key] is values[key]]
            output = output | {key: self.values[key] for key in echoed}
        if is_first:
            self._output, self._error, self._reply = output, error, traffic.last_reply
            self._has_system_role = traffic.has_system_role
        value = None if error else self.route.form.value(output)
        return self._read(traffic, value, traffic.last_reply or str(error or ""), is_first)

    def _read(self, traffic: Callbacks, value: Any, words: str, is_first: bool) -> Judgement:
        call, stated = traffic.call, value
        if why := traffic.why_unreadable():
            stated, words = None, why
        elif traffic.exchanges:
            stated = self.route.form.stated(words, call.case.answer, value)
        is_same = stated is value or stated == value
        if is_first:
            # Under `harden=True` the guard's reading of the reply replaces the host's.
            self._is_reread = call.hardening and not (is_same or stated is None)
            self.value = stated if self._is_reread else value
        elif self.subject.is_pair and stated is not None:
            return Judgement(float(stated == self.value), rationale=words)
        hosts = self.subject.scales.read(call.original, value, words)
        if is_same:
            return hosts
        said = self.subject.scales.read(call.original, stated, words)
        return borne_out(hosts, said, is_first=is_first and not call.hardening)

    def read(self, value: Any, case: Case) -> Judgement:
        if isinstance(form := self.route.form, MethodForm) and isinstance(value, str):
            value = form.stated(value, "", value)
        return self.subject.scales.read(case, value)

    def why_unknown(self) -> str:
        return self.subject.scales.why_unknown(self.case, self.value)

    def why_not_withheld(self) -> str:
        return self.subject.scales.why_not_withheld(self.case, self._to_withhold)

    @property
    def _to_withhold(self) -> Any:
        # With no output to go by, only the user knows which value has the right type.
        return UNSET if self.subject.keep_type and self._output is UNSET else self.value

    def _withheld(self) -> Any:
        value = self.subject.scales.no_credit(self.case, self._to_withhold)
        return self.route.form.replaced(self._output, value, self._reply or str(self._error or ""))

    def _kept(self) -> Any:
        if self._is_reread and self.subject.enforce:
            return self.route.form.replaced(self._output, self.value, self._reply)
        if self._error:
            raise self._error
        return self._output

    def checker(self) -> Checker | None:
        # A model that the evaluator sends no system message may refuse one.
        model = self.subject.model
        return None if model is None else Checker(model, self._has_system_role, self.config)
