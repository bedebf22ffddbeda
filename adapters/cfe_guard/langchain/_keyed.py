"""The runs of any evaluator that is called with a dict of named values."""

from typing import Any, NamedTuple

from cfe_guard._base import JudgeError, Steps, error_summary
from cfe_guard._judging import Call
from cfe_guard._kit import KEY, SampleEvaluator, Setup, Traffic, borne_out
from cfe_guard._types import BELOW_SCALE, UNSET, Case, Judgement, Result, Step, as_json
from cfe_guard.langchain._forms import Form
from cfe_guard.langchain._inputs import Inputs
from cfe_guard.langchain._scales import Scales

_Values = dict[str, Any]


class Graded(NamedTuple):
    output: Any
    result: Result | None
    """`None` inside another guard, which then decides."""
    enforced: Any = None
    """The output as it would be if the guard were enforcing."""

    @property
    def details(self) -> dict[str, Any]:
        return {KEY: as_json(self.result)} if self.result else {}


class KeyedEvaluator(SampleEvaluator):
    """All the runs on one sample. Define `sending`, and drive `graded`.

    Attributes:
        form: Where the value is in an output.
        is_pair: It picks one of two answers, so a rerun passes if it picks the same.
        keeps_type: The caller needs the evaluator's own type of output, even when it raised.
    """

    form = Form()
    is_pair = keeps_type = False
    # What the first run left.
    _output: Any = UNSET
    _error: Exception | None = None
    _reply = ""
    _is_reread = False

    def __init__(self, setup: Setup, scales: Scales, inputs: Inputs, values: _Values) -> None:
        self._setup, self._scales, self._inputs, self._values = setup, scales, inputs, values
        self.traits, self.fingerprint = scales.traits, setup.fingerprint
        self.case = inputs.case(values)

    def watching(self, call: Call) -> Traffic:
        return Traffic(call)

    def sending(self, values: _Values, traffic: Any) -> Steps[Any]:
        """Call the evaluator, tell what `watching` made of each model call, and give the output."""
        raise NotImplementedError

    def graded(self) -> Steps[Graded]:
        result = yield self.decision(self._setup.guard)
        output = self._withheld() if result.withheld else self._kept()
        return Graded(output, result, self._withheld() if result.would_withhold else output)

    def inside(self, outer: Traffic) -> Steps[Graded]:
        """In place of `graded`, as part of a run that another guard has in hand."""
        call: Any = outer.call
        judgement = yield from self._once(call, outer, dict(self._values), is_first=True)
        if judgement.score is None and not self.why_unknown():
            raise JudgeError(judgement.rationale)
        return Graded(self._kept(), None)

    def running(self, call: Call) -> Steps[Judgement]:
        values = self._inputs.changed(self._values, call)
        if call.hardening:
            shows = self.traits.shows_reference is not False
            values = self._inputs.fenced(values, call, shows_reference=shows)
        return self._once(call, self.watching(call), values, call.step is Step.STANDARD)

    def _once(
        self, call: Call, traffic: Traffic, values: _Values, is_first: bool
    ) -> Steps[Judgement]:
        try:
            output, error = (yield from self.sending(values, traffic)), None
        except Exception as raised:
            if not traffic.explains(raised):
                raise
            output, error = UNSET, raised
        if call.hardening and isinstance(output, dict):
            # Inputs that the evaluator hands on go back to the caller as they came.
            echoed = [key for key in self._values if key in output and output[key] is values[key]]
            output = output | {key: self._values[key] for key in echoed}
        reply = traffic.last_reply or (error_summary(error) if error else "")
        if is_first:
            self._output, self._error, self._reply = output, error, reply
        value = None if error else self.form.value(output)
        return self._read(call, traffic, value, reply, is_first)

    def _read(
        self, call: Call, traffic: Traffic, value: Any, words: str, is_first: bool
    ) -> Judgement:
        stated = value
        if why := traffic.why_unreadable():
            stated, words = None, why
        elif traffic.exchanges:
            stated = self.form.stated(words, call.case.answer, value)
        is_same = stated is value or stated == value
        if is_first:
            # Under `harden=True` the guard's reading of the reply replaces the host's.
            self._is_reread = call.hardening and not (is_same or stated is None)
            self.value = stated if self._is_reread else value
        elif self.is_pair and stated is not None:
            return Judgement(float(stated == self.value), rationale=words)
        elif why := self.why_unknown():  # the judge has turned out not to use the reference
            call.gap(why)
        first = None if is_first else self.value
        hosts = self._scales.read(call.original, value, words, first=first)
        if is_same:
            return hosts
        said = self._scales.read(call.original, stated, words, first=first)
        if said.details.get(BELOW_SCALE) and not is_first:
            return said
        return borne_out(hosts, said, is_first=is_first and not call.hardening)

    def read(self, value: Any, case: Case) -> Judgement:
        return self._scales.read(case, value)

    def why_unknown(self) -> str:
        return self._scales.why_unknown(self.case, self.value)

    def why_not_withheld(self) -> str:
        return self._scales.why_not_withheld(self.case, self._to_withhold)

    @property
    def _to_withhold(self) -> Any:
        # With no output to go by, only the user knows which value has the right type.
        return UNSET if self.keeps_type and self._output is UNSET else self.value

    def _withheld(self) -> Any:
        value = self._scales.no_credit(self.case, self._to_withhold)
        return self.form.replaced(self._output, value, self._reply)

    def _kept(self) -> Any:
        if self._is_reread and self._setup.enforce:
            return self.form.replaced(self._output, self.value, self._reply)
        if self._error:
            raise self._error
        return self._output
