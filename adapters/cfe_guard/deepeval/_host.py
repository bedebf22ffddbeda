"""How the audit and the command line use a metric, guarded or not."""

from typing import Any

from cfe_guard import JudgeError, Judgement
from cfe_guard.adapter import Call, Evaluator
from cfe_guard.deepeval._cases import from_case
from cfe_guard.deepeval._evaluator import MetricEvaluator, Snapshot
from cfe_guard.deepeval._guard import Guarded
from cfe_guard.deepeval._parts import METRICS, Metric
from deepeval.metrics import BaseArenaMetric, BaseMetric


class _AnyCase(MetricEvaluator):
    """Grades each case with an evaluator of its own, so threads can share it."""

    def run(self, call: Call) -> Judgement:
        return self._keep_steps(judge := self._for(call), judge.run(call))

    async def arun(self, call: Call) -> Judgement:
        return self._keep_steps(judge := self._for(call), await judge.arun(call))

    def _for(self, call: Call) -> MetricEvaluator:
        metric, profile = self.snapshot.metric, self.snapshot.profile
        if call.case.answer == "" and "actual_output" in profile.fields:
            raise JudgeError("DeepEval refuses to grade an empty answer")
        test_case = from_case(call.original, profile, not isinstance(metric, BaseMetric))
        judge = MetricEvaluator(self.snapshot, test_case)
        # With `async_mode`, a sync run would leave an event loop behind in each thread.
        judge.settings = self.settings | {"async_mode": False}
        judge.arguments = {"_show_indicator": False}
        return judge

    def _keep_steps(self, judge: MetricEvaluator, found: Judgement) -> Judgement:
        self.settings = self.settings or judge.written_steps
        return found


def is_evaluator(obj: object) -> bool:
    return isinstance(obj, (*METRICS, BaseArenaMetric))


def as_judge(metric: Metric) -> Evaluator:
    snapshot = Snapshot(metric, **metric.protection.own if isinstance(metric, Guarded) else {})
    if not snapshot.profile.grades_answer:
        raise TypeError(f"{snapshot.metric.__name__} doesn't grade the answer's text")
    return _AnyCase(snapshot, None)


def options_of(metric: object) -> dict[str, Any]:
    return dict(metric.protection.options) if isinstance(metric, Guarded) else {}
