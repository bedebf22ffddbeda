"""A DeepEval metric as an evaluator that the core can run."""

import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from cfe_guard import JudgeError, Judgement, Prompt
from cfe_guard.adapter import (
    Call,
    Effect,
    Reply,
    Scale,
    Setup,
    Step,
    SteppedEvaluator,
    Steps,
    is_misreading,
    is_turned_away,
    user_call,
)
from cfe_guard.deepeval._cases import TestCase, with_changes, without_file_markers
from cfe_guard.deepeval._known import Profile, check_supported, is_known_release
from cfe_guard.deepeval._models import Checker
from cfe_guard.deepeval._parts import METRICS, Metric, copy_parts
from cfe_guard.deepeval._traffic import Memory, Traffic
from deepeval.errors import MissingTestCaseParamsError
from deepeval.models import DeepEvalBaseLLM

COSTS = ("evaluation_cost", "input_tokens", "output_tokens")


class MetricSetup(Setup):
    """A metric as it was when it was guarded, with all that its runs and its copies share."""

    def __init__(self, metric: Metric, given: dict[str, Any]) -> None:
        check_supported(metric)
        super().__init__(given, vars(metric).get("guard_setup"))
        if not (isinstance(self.fail_value, int | float | None) or callable(self.fail_value)):
            raise TypeError(f"fail_value must be a number, not {self.fail_value!r}")
        self.metric, parts = copy_parts(metric)
        for part in parts:
            if isinstance(part, METRICS):
                _forget_last_run(part)
        self.profile = Profile(self.metric, self.keys.get("reference"))
        self.profile.check_counterfactual(self.metric.__name__, self.counterfactual)
        # `passed` overrules this direction, which then only says that the scores are numbers.
        direction = self._direction() if self.passed is None else self._direction() is not False
        self.scale = Scale(high_is_good=direction).amended(self.passed, self.fail_value)
        self.steps: Memory = {}

    def as_checker(self, given: Any) -> Any:
        return Checker(given) if isinstance(given, DeepEvalBaseLLM | str) else given

    def _direction(self) -> bool | None:
        """The metric's own `is_successful` goes first. Its criteria are never read."""
        if self.metric.threshold is not None:
            probe, found = copy.copy(self.metric), []
            with suppress(Exception):  # a custom one may need more than a score
                for score in (0.0, 1.0):
                    vars(probe).update(score=score, threshold=0.5)
                    found.append(bool(probe.is_successful()))
            if found in ([False, True], [True, False]):
                return found[1]
        if not is_known_release():
            return None
        return self.profile.traits.shows_reference or self.profile.row.high_is_good

    def read(self, metric: Metric, rationale: str) -> Judgement:
        """Read a copy that has just run."""
        scale, score, success = self.scale, metric.score, metric.is_successful()
        if scale.high_is_good is None and success is not None and isinstance(score, int | float):
            # Some metrics declare their direction only as they run. One may fail a good score for
            # reasons of its own, so only a pass settles it.
            mark = metric.threshold
            if not success:
                scale = replace(scale, high_is_good=mark is None or score <= mark)
            elif score == 1 or mark not in (None, score):
                scale = self.scale = replace(scale, high_is_good=score >= (mark or 0))
        return scale.read(score, rationale, passed=success)


def _forget_last_run(metric: Metric) -> None:
    vars(metric).update(error=None, verbose_mode=False)
    for name in ("score", "success", "reason", "verbose_logs", *COSTS):
        if vars(metric).get(name):
            vars(metric)[name] = 0 if name in COSTS else None


class MetricEvaluator(SteppedEvaluator):
    """All the runs of a metric on one test case, each on a copy of the metric.

    Attributes:
        settings: Attributes to set on each copy.
        arguments: For `measure`.
        runs: Every copy that ran.
        standard: The copy that last ran on the case as given.
        error: What that copy raised over a reply.
    """

    def __init__(self, setup: MetricSetup, test_case: Any, *, enforce: bool = True) -> None:
        self.setup, self.traits, self.fingerprint = setup, setup.profile.traits, setup.fingerprint
        self._test_case: TestCase = test_case
        self._enforce = enforce
        self._memory: Memory = {}
        self.settings: dict[str, Any] = {}
        self.arguments: dict[str, Any] = {}
        self.runs: list[Metric] = []
        self.standard = setup.metric
        self.error: Exception | None = None

    def running(self, call: Call) -> Steps[Judgement]:
        metric, traffic, test_case = self._start(call)
        held = None
        try:
            score = yield self._measuring(metric, test_case)
            metric.score = score if metric.score is None else metric.score
        except MissingTestCaseParamsError as error:
            if call.step is Step.STANDARD:
                raise
            raise JudgeError(str(error)) from error
        except Exception as error:
            # Only what a reply or the graded text brought about. The rest is the host's to handle.
            is_misread = traffic.last_reply is not None and is_misreading(error)
            is_transport = any(each in (error, error.__cause__) for each in traffic.failures)
            is_due_to_reply = (is_misread or traffic.unreadable) and not is_transport
            if not (is_due_to_reply or is_turned_away(error)):
                raise
            held = error
        traffic.tidy(metric)
        if call.step is Step.STANDARD:
            self.standard, self.error = metric, held
        if held or metric.error is not None:
            if traffic.failures and not held and self._enforce:
                raise traffic.failures[-1]  # a custom metric caught it, but a bad key is no 0
            return Judgement.failed(traffic.unreadable or str(metric.error or repr(held)))
        found = self.setup.read(metric, str(metric.reason or traffic.last_reply or ""))
        why = traffic.unreadable or ("" if self.setup.profile.row.names else traffic.refusal())
        return Judgement.failed(why, host_score=found.score) if why else found

    def _start(self, call: Call) -> tuple[Metric, Traffic, TestCase]:
        setup = self.setup
        test_case = without_file_markers(with_changes(self._test_case, setup.profile, call))
        if setup.profile.gap:
            call.gap(setup.profile.gap)
        traffic = Traffic(call, test_case, self._memory)
        if call.hardening:
            from cfe_guard.deepeval._hardening import HardenedTraffic

            traffic = HardenedTraffic(call, test_case, self._memory, setup.steps)
        is_judged = setup.profile.row.judged
        metric, parts = copy_parts(setup.metric, traffic.attach if is_judged else None)
        vars(metric).update(self.settings)
        for part in map(traffic.prepare, parts):
            # Nobody reads a rerun's reason, and writing one takes a call.
            if call.step is not Step.STANDARD and vars(part).get("include_reason"):
                part.include_reason = False
        self.runs.append(metric)
        return metric, traffic, test_case

    def _measuring(self, metric: Metric, test_case: TestCase) -> Effect:
        def method(name: str) -> Any:
            accepted = _keywords(getattr(type(metric), name))
            given = {k: v for k, v in self.arguments.items() if accepted is None or k in accepted}
            return getattr(metric, name)(test_case, **given)

        if getattr(type(metric).a_measure, "__isabstractmethod__", False):
            return user_call(method, "measure")
        return Effect(partial(method, "measure"), partial(method, "a_measure"), ())

    @property
    def written_steps(self) -> dict[str, Any]:
        """A GEval keeps the steps that it writes from its criteria. These are settings for that."""
        steps, row = vars(self.standard).get("evaluation_steps"), self.setup.profile.row
        return {"evaluation_steps": steps} if steps and row.by_criteria else {}

    def why_unknown(self) -> str:
        score = self.standard.score
        return self.setup.scale.why_unknown(1.0 if score is None else score)

    def why_not_withheld(self) -> str:
        return self.setup.scale.why_not_withheld(self.standard.score)

    def asking(self, prompt: Prompt) -> Steps[Reply]:
        for part in copy_parts(self.setup.metric)[1]:
            for value in (getattr(part, "model", None), *vars(part).values()):
                if isinstance(value, DeepEvalBaseLLM):
                    return Checker(value).asking(prompt)
        raise NotImplementedError


@lru_cache(maxsize=256)
def _keywords(function: Callable[..., Any]) -> frozenset[str] | None:
    """The names that a function takes, or `None` for any. Custom metrics often take no extras."""
    parameters = inspect.signature(function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return None if takes_any else frozenset(parameters)
