"""One sample's runs of an evaluator, as the core asks for them."""

from dataclasses import replace
from typing import Any, NamedTuple

from cfe_guard import Case, Prompt, Result
from cfe_guard._base import JudgeError, Steps, error_summary
from cfe_guard._guard import deciding
from cfe_guard._judging import why_not_whole
from cfe_guard._kit import KEY, checked_against
from cfe_guard._types import UNSET, Outcome
from cfe_guard.adapter import (
    Call,
    CannotWithhold,
    Grade,
    Hardening,
    Judge,
    Kind,
    Reply,
    Run,
    UnknownScale,
    Unreadable,
)
from cfe_guard.langchain._hardening import HardenedCallbacks
from cfe_guard.langchain._inputs import Inputs, Values
from cfe_guard.langchain._models import Checker
from cfe_guard.langchain._subject import Route, Subject
from cfe_guard.langchain._traffic import TRAFFIC, Callbacks


class Graded(NamedTuple):
    """What the guard made of one sample.

    Attributes:
        result: `None` inside another guard, which then decides.
        enforced: The output as it would be if the guard were enforcing.
    """

    output: Any
    result: Result | None = None
    enforced: Any = None

    @property
    def details(self) -> dict[str, Any]:
        return {KEY: self.result.model_dump(mode="json")} if self.result else {}


class SampleJudge(Judge[Any]):
    """Runs the evaluator on `values`, the inputs of one sample, and on changed copies of them."""

    def __init__(self, subject: Subject, route: Route, values: Values, config: Any = None) -> None:
        self.subject, self.route, self.values, self.config = subject, route, values, config
        self.traits, self.fingerprint = subject.traits, subject.fingerprint
        self.inputs = Inputs(route.slots, values)
        self.case = self.inputs.case
        if self.traits.kind is Kind.TASK and not self.inputs.is_transcript:
            # In a transcript that is already text, no work can be told from a claim.
            self.traits = replace(self.traits, kind=Kind.RUBRIC)
        if self.inputs.has_items:
            self.traits = replace(self.traits, rubric=True)
        # Reruns are read on the scale that the first value was on.
        self._first_value: Any = None
        # A model that the evaluator sends no system message may refuse one from the guard.
        self._has_system_role = False

    def graded(self) -> Steps[Graded]:
        """The sample's whole way through the guard."""
        if outer := TRAFFIC.get():  # this is part of another guard's run
            run = yield from self._run(Call(self.case, self.case), dict(self.values), outer)
            if isinstance(run.grade, Unreadable):
                raise JudgeError(run.grade.why)
            if run.error:
                raise run.error
            return Graded(run.output)
        decision = yield from deciding(self.subject.guard, self, self.case)
        output, result = decision.output, decision.result
        return Graded(output, result, decision.enforced if result.would_withhold else output)

    def run(self, call: Call) -> Steps[Run[Any]]:
        return (yield from self._run(call, self.inputs.changed(call), Callbacks()))

    def run_hardened(self, call: Call, hardening: Hardening) -> Steps[Run[Any]]:
        shows = self.traits.shows_reference is not False
        values = self.inputs.fenced(self.inputs.changed(call), hardening, shows)
        traffic = HardenedCallbacks(hardening, shared=self.subject.shares_messages)
        return (yield from self._run(call, values, traffic))

    def _run(self, call: Call, values: Values, traffic: Callbacks) -> Steps[Run[Any]]:
        is_hardened = isinstance(traffic, HardenedCallbacks)
        target = self.subject.target(is_hardened)
        token, output, error = TRAFFIC.set(traffic), None, None
        try:
            output = yield self.route.send(target, values, self.config)
        except Exception as raised:
            # Behind a client that the guard can't see, there may well have been a reply.
            is_first = call.is_first and not self.subject.may_hide_calls
            if not traffic.explains(raised, is_first=is_first):
                raise
            error = raised
        finally:
            TRAFFIC.reset(token)
        self._has_system_role |= traffic.has_system_role
        if isinstance(output, dict) and (is_hardened or not call.is_first):
            # Inputs that the evaluator hands on go back to the caller as they came.
            echoed = [key for key in self.values if key in output and output[key] is values[key]]
            output = output | {key: self.values[key] for key in echoed}
        return self._read_run(call, traffic, output, error)

    def _read_run(
        self, call: Call, traffic: Callbacks, output: Any, error: Exception | None
    ) -> Run[Any]:
        """The host's parser made `value` of the reply, and the judge itself gave `stated`."""
        form, words = self.route.form, traffic.last_reply or (error_summary(error) if error else "")
        value = stated = None if error else form.value(output)
        if why := why_not_whole(traffic.exchanges) or traffic.unreadable:
            stated, words = None, why
        elif traffic.exchanges:
            stated = form.stated(words, call.case.answer, value)
        # Only the user's own call is the host's to read, and `harden=True` gives that up too.
        is_hosts = call.is_first and not isinstance(traffic, HardenedCallbacks)
        if call.is_first:
            self._first_value = value if is_hosts or stated is None else stated
        grade = self._grade(call, value, words)
        if not (stated is value or stated == value or isinstance(grade, UnknownScale)):
            said = self._grade(call, stated, words)
            grade = checked_against(grade, said, is_first=is_hosts)
            if not is_hosts and stated is not None and (self.subject.enforce or not call.is_first):
                output, error = form.replaced(output, stated, words), None
        is_opaque = self.subject.may_hide_calls and not traffic.exchanges
        run = Run(output, grade, tuple(traffic.exchanges), error=error, is_opaque=is_opaque)
        # A scale that was assumed stops holding once the judge turns out to ignore the reference.
        is_doubted = isinstance(grade, UnknownScale) and not call.is_first
        return replace(run, gaps=[grade.advice]) if is_doubted else run  # type: ignore[union-attr]

    def _grade(self, call: Call, value: Any, words: str) -> Outcome:
        if self.subject.is_pair and not call.is_first and value is not None:
            is_same_winner = value == self._first_value
            return Grade(float(is_same_winner), is_same_winner, words)
        first = None if call.is_first else self._first_value
        grade = self.subject.scales.read(call.original, value, words, first)
        if self.inputs.has_items and isinstance(grade, Grade) and self.subject.passed is None:
            return replace(grade, passed=grade.score > 0)  # a rubric's points count however few
        return grade

    def withhold(self, run: Run[Any]) -> Any:
        has_output = not run.error and (run.output is not None or run.called_judge)
        # With no output to go by, only the user knows which value has the right type.
        value = self._first_value if has_output or not self.subject.keep_type else UNSET
        failed = self.subject.scales.no_credit(self.case, value)
        if isinstance(failed, CannotWithhold):
            return failed
        replies = [each.reply.text for each in run.exchanges if isinstance(each.reply, Reply)]
        words = replies[-1] if replies else error_summary(run.error) if run.error else ""
        return self.route.form.replaced(run.output, failed, words)

    def ask(self, prompt: Prompt) -> Steps[Reply]:
        if (model := self.subject.model) is None:
            raise NotImplementedError
        return (yield from Checker(model, self._has_system_role, self.config).ask(prompt))

    def read(self, value: Any, case: Case) -> Outcome:
        return self.subject.scales.read(case, self.route.form.stored(value))
