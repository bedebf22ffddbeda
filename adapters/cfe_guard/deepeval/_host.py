"""How the audit and the command line use a metric, guarded or not."""

import copy
from typing import Any

from cfe_guard import Case, JudgeError, Judgement
from cfe_guard.adapter import Call, Evaluator, Options, Steps
from cfe_guard.deepeval._cases import from_case
from cfe_guard.deepeval._evaluator import MetricEvaluator, MetricSetup
from cfe_guard.deepeval._guard import Guarded
from cfe_guard.deepeval._parts import METRICS, Metric
from deepeval.metrics import BaseArenaMetric, BaseMetric


class _AnyCase(MetricEvaluator):
    """Grades each case with an evaluator of its own, so threads can share it."""

    def running(self, call: Call) -> Steps[Judgement]:
        metric, profile = self.setup.metric, self.setup.profile
        if call.case.answer == "" and "actual_output" in profile.fields:
            raise JudgeError("DeepEval refuses to grade an empty answer")
        test_case = from_case(call.original, profile, not isinstance(metric, BaseMetric))
        judge = MetricEvaluator(self.setup, test_case)
        # With `async_mode`, a sync run would leave an event loop behind in each thread.
        judge.settings = self.settings | {"async_mode": False}
        judge.arguments = {"_show_indicator": False}
        found = yield from judge.running(call)
        self.settings = self.settings or judge.written_steps
        return found

    def read(self, value: Any, case: Case) -> Judgement:
        if isinstance(value, str):
            return Judgement.failed("a score is a number")
        metric = copy.copy(self.setup.metric)
        metric.score = float(value)
        return self.setup.read(metric, "")


def is_evaluator(obj: object) -> bool:
    return isinstance(obj, (*METRICS, BaseArenaMetric))


def as_judge(metric: Metric) -> Evaluator:
    setup = MetricSetup(metric, {})
    if not setup.profile.grades_answer:
        raise TypeError(f"{setup.metric.__name__} doesn't grade the answer's text")
    return _AnyCase(setup, None)


def options_of(metric: object) -> Options:
    return metric.guard_setup.options.copy() if isinstance(metric, Guarded) else {}
