"""A DeepEval metric as an evaluator that the core can run."""

import copy
from contextlib import suppress
from functools import partial
from typing import Any

from cfe_guard import Case, JudgeError, Judgement
from cfe_guard._base import Effect, Steps, error_summary, user_call
from cfe_guard._kit import Setup, accepted_by, built_with
from cfe_guard._types import Step
from cfe_guard.adapter import Call, SampleEvaluator, Scale
from cfe_guard.deepeval._cases import TestCase, to_case, with_changes, without_file_markers
from cfe_guard.deepeval._hardening import HardenedTraffic
from cfe_guard.deepeval._items import ItemByItem
from cfe_guard.deepeval._known import NEEDS, RELEASES, Profile, check_supported
from cfe_guard.deepeval._models import Checker
from cfe_guard.deepeval._parts import METRICS, Metric, copy_parts
from cfe_guard.deepeval._traffic import Memory, MetricTraffic
from deepeval.errors import MissingTestCaseParamsError
from deepeval.models import DeepEvalBaseLLM

COSTS = ("evaluation_cost", "input_tokens", "output_tokens")
OUTCOME = ("score", "score_breakdown", "success", "reason", "verbose_logs", "error", *COSTS)
# The settings that DeepEval and its users change on a metric after building it.
LIVE = ("threshold", "async_mode", "verbose_mode", "flaky")


class MetricSetup(Setup):
    """A metric as it was when it was guarded, with all that its runs and its copies share."""

    values = ("a number", int | float)

    def __init__(self, metric: Metric, given: dict[str, Any]) -> None:
        check_supported(metric)
        super().__init__(given, vars(metric).get("guard_setup"))
        self.metric, parts = copy_parts(metric)
        for fields in (vars(part) for part in parts if isinstance(part, METRICS)):
            last_run = {name: 0 if name in COSTS else None for name in OUTCOME if fields.get(name)}
            fields.update(last_run, error=None, verbose_mode=False)
        self.profile = Profile(self.metric, self.keys.get("reference"))
        self.check_counterfactual(self.metric.__name__, self.profile.counterfactuals, NEEDS)
        # `passed` overrules this direction, which then only says that the scores are numbers.
        direction = self._direction() if self.passed is None else self._direction() is not False
        self.scale = Scale(high_is_good=direction).amended(self.passed, self.fail_value)
        self.steps: Memory = {}

    def as_checker(self, given: Any) -> Any:
        return Checker(given) if isinstance(given, DeepEvalBaseLLM | str) else given

    @property
    def cache_name(self) -> str:
        """For `evaluation_model`: the cache matches on few fields, so this stands for the rest."""
        parts = copy_parts(self.metric)[1]
        settings = [each for part in parts for each in built_with(part, but=LIVE[1:])]
        numbers = {id(part): f"part {number}" for number, part in enumerate(parts)}

        def name_of(value: Any) -> Any:
            is_model = isinstance(value, DeepEvalBaseLLM)
            return str(value.get_model_name()) if is_model else numbers.get(id(value))

        key = self.cache_key(settings, name_of)
        return f"{self.metric.evaluation_model or 'no model'}, cfe-guard {key}"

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
        if RELEASES.why_unread:
            return None
        return self.profile.traits.shows_reference or self.profile.row.high_is_good

    def read(self, metric: Metric, rationale: str) -> Judgement:
        """Read a copy that has just run."""
        # Some metrics declare their direction only as they run. One may fail a good score for
        # reasons of its own, so only a pass settles it.
        success = metric.is_successful()
        scale = self.scale.directed(metric.score, metric.threshold, success)
        if success and scale is not self.scale:
            self.scale = scale
        return scale.read(metric.score, rationale, passed=success)


class MetricEvaluator(SampleEvaluator):
    """All the runs of a metric on one test case, each on a copy of the metric.

    Attributes:
        settings: Attributes to set on each copy. Steps that a GEval writes are added to them.
        runs: Every copy that ran.
        standard: The copy that last ran on the case as given.
        error: What that copy raised over a reply.
        said: Its reason, unless that may quote a provider's error.
        reduced: The copy that counted that run's unreadable items against the answer, if any.
    """

    def __init__(
        self, setup: MetricSetup, test_case: TestCase, settings: dict[str, Any], **arguments: Any
    ) -> None:
        self.setup, self.traits, self.fingerprint = setup, setup.profile.traits, setup.fingerprint
        self._test_case, self.case = test_case, to_case(test_case, setup.profile)
        self.settings, self._arguments = settings, arguments
        self._memory: Memory = {}
        self.runs: list[Metric] = []
        self.standard, self.scale = setup.metric, setup.scale
        self.error: Exception | None = None
        self.said: str | None = None
        self.reduced: Metric | None = None
        self._most_lost = 0

    def running(self, call: Call) -> Steps[Judgement]:
        setup, is_first = self.setup, call.step is Step.STANDARD
        test_case = without_file_markers(with_changes(self._test_case, setup.profile, call))
        if setup.profile.gap:
            call.gap(setup.profile.gap)
        args = call, test_case, self._memory
        traffic = HardenedTraffic(*args, setup.steps) if call.hardening else MetricTraffic(*args)
        metric, reduced = self._copy(traffic), None
        by_item = ItemByItem(traffic, metric)
        held = yield from self._measure(metric, traffic)
        if by_item.lost:
            if by_item.graded and not (held or by_item.is_spoilt):
                reduced, call.items = metric, by_item.items
            # DeepEval's own outcome is still needed, from the replies as they came.
            metric, by_item.is_replay = self._copy(traffic), True
            held = yield from self._measure(metric, traffic)
        if is_first:
            self.standard, self.value, self.error = metric, metric.score, held
            self.reduced, self._most_lost = reduced, len(by_item.lost)
            self.said = None if traffic.has_raised else metric.reason
            steps = vars(metric).get("evaluation_steps")
            if steps and setup.profile.row.by_criteria:
                self.settings["evaluation_steps"] = steps
        # A check that lost more items than the first run would take that for a lower score.
        if reduced and (call.step is Step.STAND_IN or len(by_item.lost) <= self._most_lost):
            return setup.read(reduced if held else metric, str(reduced.reason or ""))
        if held or metric.error is not None:
            error = error_summary(held) if held else "the metric reported an error"
            return Judgement.failed(traffic.unreadable or error)
        said = None if traffic.has_raised else metric.reason
        found = setup.read(metric, str(said or traffic.last_reply))
        self.scale, why = setup.scale, traffic.why_unreadable()
        return Judgement.failed(why, host_score=found.score) if why else found

    def without_items(self, lost: set[int]) -> Judgement:
        return self.setup.read(self.reduced or self.standard, "")

    def _copy(self, traffic: MetricTraffic) -> Metric:
        is_judged = self.setup.profile.row.judged
        metric, parts = copy_parts(self.setup.metric, traffic.attach if is_judged else None)
        vars(metric).update(self.settings)
        # Nobody reads a check's reason, and writing one takes a call. A stand-in must make every
        # call that might have failed.
        needs_reason = traffic.call.step in (Step.STANDARD, Step.STAND_IN)
        for part in map(traffic.prepare, parts):
            if not needs_reason and vars(part).get("include_reason"):
                part.include_reason = False
        self.runs.append(metric)
        return metric

    def _measure(self, metric: Metric, traffic: MetricTraffic) -> Steps[Exception | None]:
        """Gives what the metric raised over a reply. Any other error is the host's to handle."""
        held = None
        try:
            score = yield self._measuring(metric, traffic.test_case)
            metric.score = score if metric.score is None else metric.score
        except MissingTestCaseParamsError as error:
            if traffic.call.step is Step.STANDARD:
                raise
            raise JudgeError(str(error)) from error
        except Exception as error:
            if not traffic.explains(error):
                raise
            held = error
        traffic.tidy(metric)
        return held

    def _measuring(self, metric: Metric, test_case: TestCase) -> Effect:
        def method(name: str) -> Any:
            given = accepted_by(getattr(type(metric), name), self._arguments)
            return getattr(metric, name)(test_case, **given)

        if getattr(type(metric).a_measure, "__isabstractmethod__", False):
            return user_call(method, "measure")
        return Effect(partial(method, "measure"), partial(method, "a_measure"), ())

    def read(self, value: Any, case: Case) -> Judgement:
        if isinstance(value, str):
            return Judgement.failed("a score is a number")
        metric = copy.copy(self.setup.metric)
        metric.score = float(value)
        return self.setup.read(metric, "")

    def why_unknown(self) -> str:
        return self.scale.why_unknown(1.0 if self.value is None else self.value)

    def checker(self) -> Checker | None:
        parts = copy_parts(self.setup.metric)[1]
        held = (v for part in parts for v in (getattr(part, "model", None), *vars(part).values()))
        return next((Checker(value) for value in held if isinstance(value, DeepEvalBaseLLM)), None)
