"""A DeepEval metric as a judge that the core can run."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from cfe_guard import Case, Prompt
from cfe_guard._base import Effect, Steps, error_summary, user_call
from cfe_guard._kit import accepted_by
from cfe_guard._types import Outcome, Step, host_score
from cfe_guard.adapter import Call, CannotWithhold, Hardening, Judge, Reply, Run, Unreadable
from cfe_guard.deepeval._cases import TestCase, to_case, with_changes, without_file_markers
from cfe_guard.deepeval._hardening import HardenedTraffic
from cfe_guard.deepeval._items import ItemByItem
from cfe_guard.deepeval._models import Checker
from cfe_guard.deepeval._parts import Metric, copy_parts
from cfe_guard.deepeval._setup import MetricSetup
from cfe_guard.deepeval._traffic import Memory, MetricTraffic
from deepeval.errors import MissingTestCaseParamsError
from deepeval.models import DeepEvalBaseLLM


@dataclass(frozen=True)
class Measured:
    """The outcome of one run.

    Attributes:
        metric: The copy that ran, which holds its score.
        reason: The copy's own, unless that may quote a provider's error.
        without_unreadable: The copy that counted each unreadable item against the answer, if any.
    """

    metric: Metric
    success: bool | None
    reason: str | None
    without_unreadable: Metric | None = None


class MetricJudge(Judge[Measured]):
    """All the runs of a metric on one test case, each on a new copy of the metric.

    Attributes:
        settings: Attributes to set on each copy. Steps that a GEval writes are added to them.
        copies: Every copy that ran. Their costs count even if the evaluation ends in an error.
    """

    def __init__(
        self, setup: MetricSetup, test_case: TestCase, settings: dict[str, Any], **arguments: Any
    ) -> None:
        self.setup, self.traits, self.fingerprint = setup, setup.profile.traits, setup.fingerprint
        self._test_case, self.case = test_case, to_case(test_case, setup.profile)
        self.settings, self._arguments = settings, arguments
        self.copies: list[Metric] = []
        self._memory: Memory = {}
        self._lost_at_first = 0

    def run(self, call: Call) -> Steps[Run[Measured]]:
        return (yield from self._run(MetricTraffic(call, self._changed(call), self._memory)))

    def run_hardened(self, call: Call, hardening: Hardening) -> Steps[Run[Measured]]:
        test_case, steps = self._changed(call), self.setup.steps
        traffic = HardenedTraffic(call, test_case, self._memory, steps, hardening)
        return (yield from self._run(traffic))

    def _changed(self, call: Call) -> TestCase:
        return without_file_markers(with_changes(self._test_case, self.setup.profile, call))

    def _run(self, traffic: MetricTraffic) -> Steps[Run[Measured]]:
        call, profile = traffic.call, self.setup.profile
        metric, reduced = self._copy(traffic), None
        by_item = ItemByItem(traffic, metric)
        error = yield from self._measure(metric, traffic)
        if by_item.lost:
            if by_item.graded and not (error or by_item.is_spoilt):
                reduced = metric
            # DeepEval's own outcome is still needed, from the replies as they came.
            metric, by_item.is_replay = self._copy(traffic), True
            error = yield from self._measure(metric, traffic)
        if call.is_first:
            self._lost_at_first = len(by_item.lost)
            if (steps := vars(metric).get("evaluation_steps")) and profile.row.by_criteria:
                self.settings["evaluation_steps"] = steps

        reason = None if traffic.has_raised else metric.reason
        # A rerun that lost more items than the first run would seem to give a lower score.
        is_comparable = call.step is Step.STAND_IN or len(by_item.lost) <= self._lost_at_first
        if reduced and is_comparable:
            grade = self.setup.read(reduced if error else metric, str(reduced.reason or ""))
        elif error or metric.error is not None:
            why = error_summary(error) if error else "the metric reported an error"
            grade = Unreadable(traffic.unreadable or why)
        else:
            grade = self.setup.read(metric, str(reason or traffic.last_reply))
            if traffic.unreadable:
                grade = Unreadable(traffic.unreadable, host_score=host_score(grade))
        return Run(
            Measured(metric, None if error else metric.is_successful(), reason, reduced),
            grade,
            traffic.exchanges,
            items=by_item.items if reduced else (),
            error=error,
            gaps=[profile.gap],
            allows_lost_replies=bool(reduced and is_comparable),
        )

    def _copy(self, traffic: MetricTraffic) -> Metric:
        is_judged = self.setup.profile.row.judged
        metric, parts = copy_parts(self.setup.metric, traffic.attach if is_judged else None)
        vars(metric).update(self.settings)
        # Nobody reads a rerun's reason, and writing one takes a call. A stand-in must make every
        # call that might have failed.
        needs_reason = traffic.call.step in (Step.STANDARD, Step.STAND_IN)
        for part in map(traffic.prepare, parts):
            if not needs_reason and vars(part).get("include_reason"):
                part.include_reason = False
        self.copies.append(metric)
        return metric

    def _measure(self, metric: Metric, traffic: MetricTraffic) -> Steps[Exception | None]:
        """Gives what the metric raised over a reply. Any other error is the host's to handle."""
        raised, is_first = None, traffic.call.is_first
        try:
            score = yield self._measuring(metric, traffic.test_case)
            metric.score = score if metric.score is None else metric.score
        except Exception as error:
            if isinstance(error, MissingTestCaseParamsError):
                if is_first:
                    raise
            elif not traffic.explains(error, is_first=is_first):
                raise
            raised = error
        traffic.tidy(metric)
        return raised

    def _measuring(self, metric: Metric, test_case: TestCase) -> Effect:
        def method(name: str) -> Any:
            given = accepted_by(getattr(type(metric), name), self._arguments)
            return getattr(metric, name)(test_case, **given)

        if getattr(type(metric).a_measure, "__isabstractmethod__", False):
            return user_call(method, "measure")
        return Effect(partial(method, "measure"), partial(method, "a_measure"), ())

    def withhold(self, run: Run[Measured]) -> Measured | CannotWithhold:
        scale, metric = self.setup.scale, copy.copy(self.setup.metric)
        score = scale.no_credit(run.output.metric.score if run.output else None)
        if isinstance(score, CannotWithhold):
            return score
        metric.score = score
        # Never from the score, because a 0 meets a threshold of 0.
        has_pass_mark = self.settings.get("threshold") is not None or scale.passed is not None
        reason = run.output.reason if run.output else None
        return Measured(metric, False if has_pass_mark else None, reason)

    def without_items(self, run: Run[Measured], lost: Collection[int]) -> Run[Measured]:
        if not (metric := run.output and run.output.without_unreadable):
            raise NotImplementedError
        output = Measured(metric, metric.is_successful(), metric.reason)
        return replace(run, output=output, grade=self.setup.read(metric, ""), error=None)

    def read(self, value: Any, case: Case) -> Outcome:
        if isinstance(value, str):
            return Unreadable("a score is a number")
        metric = copy.copy(self.setup.metric)
        metric.score = float(value)
        return self.setup.read(metric, "")

    def ask(self, prompt: Prompt) -> Steps[Reply]:
        for part in copy_parts(self.setup.metric)[1]:
            for value in (getattr(part, "model", None), *vars(part).values()):
                if isinstance(value, DeepEvalBaseLLM):
                    return (yield from Checker(value).ask(prompt))
        raise NotImplementedError
