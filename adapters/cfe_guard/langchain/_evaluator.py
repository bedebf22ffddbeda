"""One sample's runs of the evaluator, and the output that they leave."""

from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig

from cfe_guard import Case, JudgeError, Judgement, Prompt, Result
from cfe_guard.adapter import (
    UNSET,
    Call,
    Effect,
    Reply,
    Scale,
    Step,
    SteppedEvaluator,
    Steps,
    final_text,
)
from cfe_guard.langchain._cases import Values, as_case, as_values, swapped
from cfe_guard.langchain._hardening import HardenedTraffic, fenced
from cfe_guard.langchain._models import Checker
from cfe_guard.langchain._replies import MethodForm
from cfe_guard.langchain._subject import Route, Subject
from cfe_guard.langchain._traffic import TRAFFIC, Traffic

KEY = "cfe_guard"


class Graded(NamedTuple):
    output: Any
    result: Result | None
    """`None` inside another guard, which then decides."""
    enforced: Any = None
    """The output as it would be if the guard were enforcing."""

    @property
    def details(self) -> dict[str, Any]:
        return {KEY: self.result.model_dump(mode="json")} if self.result else {}


class _Seen(NamedTuple):
    """What one run gave."""

    output: Any = UNSET
    error: Exception | None = None
    reply: str = ""
    value: Any = None
    """The value that counts."""
    is_reread: bool = False
    """Whether that is the guard's reading, and not the host's."""
    has_system_role: bool = False


class BoundEvaluator(SteppedEvaluator):
    """The evaluator, bound to one sample. With no `values`, to whatever case it is given."""

    def __init__(
        self, subject: Subject, route: Route, values: Values | None, config: RunnableConfig | None
    ) -> None:
        self.subject, self.route, self.values, self.config = subject, route, values, config
        self.traits, self.fingerprint = subject.traits, subject.fingerprint
        self.case = as_case(route.slots, values or {})
        self.first = _Seen()

    def graded(self) -> Steps[Graded]:
        guard, values = self.subject.guard, dict(self.values or {})
        if outer := TRAFFIC.get():
            judgement = yield from self._once(outer, values)
            if judgement.score is None and not self.why_unknown():
                raise JudgeError(judgement.rationale)
            return Graded(self._kept(), None)
        result = yield Effect(guard.evaluate, guard.aevaluate, (self, self.case))
        if result.withheld:
            return Graded(self._withheld(), result)
        if self.first.output is UNSET and not self.first.error:
            # Too long to check, and yet the host's outcome is to stand.
            output = yield self.route.send(self.subject.target(False), values, self.config)
            self.first = _Seen(output, value=self.route.form.value(output))
        output = self._kept()
        return Graded(output, result, self._withheld() if result.would_withhold else output)

    def running(self, call: Call) -> Steps[Judgement]:
        slots, given = self.route.slots, self.values
        values = as_values(slots, call.case) if given is None else swapped(slots, given, call)
        if not call.hardening:
            return self._once(Traffic(call), values)
        values = fenced(slots, values, call, self.traits.shows_reference is not False)
        return self._once(HardenedTraffic(call, shared=self.subject.shares_messages), values)

    def _once(self, traffic: Traffic, values: Values) -> Steps[Judgement]:
        token = TRAFFIC.set(traffic)
        try:
            target = self.subject.target(traffic.call.hardening)
            output = yield self.route.send(target, values, self.config)
        except Exception as error:
            if not traffic.explains(error):
                raise
            return self._read(traffic, UNSET, error)
        finally:
            TRAFFIC.reset(token)
        if traffic.call.hardening and self.values and isinstance(output, dict):
            # Inputs that the evaluator hands on go back to the caller as they came.
            echoed = [key for key in self.values if key in output and output[key] is values[key]]
            output = output | {key: self.values[key] for key in echoed}
        return self._read(traffic, output, None)

    def _read(self, traffic: Traffic, output: Any, error: Exception | None) -> Judgement:
        call, form, replies = traffic.call, self.route.form, list(traffic.replies.values())
        words = reply = replies[-1].text if replies else str(error or "")
        stated = value = None if error else form.value(output)
        try:
            for each in replies:
                final_text(each.text, each.stop_reason)
            stated = form.stated(reply, call.case.answer, value) if replies else value
        except JudgeError as failure:
            stated, words = None, str(failure)
        is_first = call.step is Step.STANDARD or TRAFFIC.get() is traffic
        # The user's own call is the host's to read. There the guard's reading can only withhold.
        is_hosts = is_first and not call.hardening
        if is_first and self.values is not None:
            is_reread = not (is_hosts or stated is None or stated is value or stated == value)
            counted = stated if is_reread else value
            self.first = _Seen(output, error, reply, counted, is_reread, traffic.has_system_role)
        if self.subject.is_pair and not is_first and stated is not None:
            return Judgement(float(stated == self.first.value), rationale=words)
        judgement = self._judge(call.original, stated, words)
        if stated is value or not (is_hosts or judgement.score is None):
            return judgement
        hosts = self._judge(call.original, value, words)
        if stated == value or (hosts.score is not None and hosts.score < (judgement.score or 0)):
            return hosts
        return Judgement.failed(words, host_score=hosts.score)

    def _judge(self, case: Case, value: Any, words: str) -> Judgement:
        try:
            return self.subject.scale_for(case, value).read(value, words)
        except (LookupError, AttributeError, ValueError) as error:
            # The reply lacks the field that `passed` looks at.
            return Scale.inapplicable(f"raised {error!r}", value)

    def read(self, value: Any, case: Case) -> Judgement:
        if isinstance(form := self.route.form, MethodForm) and isinstance(value, str):
            value = form.stated(value, "", value)
        return self._judge(case, value, "")

    def why_unknown(self) -> str:
        # A value outside a range that the host promises is no verdict, and no mystery either.
        value = self.subject.scale.high if self.subject.has_range else self.first.value
        return self.subject.scale_for(self.case, value).why_unknown(value)

    def why_not_withheld(self) -> str:
        scale, value = self._to_withhold()
        return "" if self.values is None else scale.why_not_withheld(value)

    def _withheld(self) -> Any:
        scale, value = self._to_withhold()
        return self.route.form.replaced(self.first.output, scale.no_credit(value), self.first.reply)

    def _to_withhold(self) -> tuple[Scale, Any]:
        subject, value = self.subject, self.first.value
        if subject.has_range:
            return subject.scale, None if subject.scale.read(value).score is None else value
        # With no output to go by, only the user knows which value has the right type.
        needs_type = subject.keep_type and self.first.output is UNSET
        return subject.scale if needs_type else subject.scale_for(self.case, value), value

    def _kept(self) -> Any:
        """The host's outcome. Under `harden=True`, with the verdict as the guard read it."""
        output, error, reply, value, is_reread, _ = self.first
        if is_reread and self.subject.enforce:
            return self.route.form.replaced(output, value, reply)
        if error:
            raise error
        return output

    def asking(self, prompt: Prompt) -> Steps[Reply]:
        if self.subject.model is None:
            raise NotImplementedError
        # A model that the evaluator sends no system message may refuse one.
        return Checker(self.subject.model, self.first.has_system_role, self.config).asking(prompt)
