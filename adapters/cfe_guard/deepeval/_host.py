"""A metric as a judge of cases, for the commands, which find this by entry point."""

from cfe_guard import Case, JudgeError
from cfe_guard._kit import AnyCase
from cfe_guard.deepeval._cases import from_case
from cfe_guard.deepeval._judge import MetricJudge
from cfe_guard.deepeval._parts import METRICS, Metric
from cfe_guard.deepeval._setup import MetricSetup
from deepeval.metrics import BaseArenaMetric, BaseMetric


def is_evaluator(obj: object) -> bool:
    return isinstance(obj, (*METRICS, BaseArenaMetric))


def as_judge(metric: Metric) -> AnyCase:
    setup = MetricSetup(metric, {})
    if "actual_output" not in setup.profile.graded:
        raise TypeError(f"{setup.metric.__name__} doesn't grade the answer's text")
    # With `async_mode`, a sync run would leave an event loop behind in each thread.
    settings = {"async_mode": False}

    def bind(case: Case) -> MetricJudge:
        if case.answer == "" and "actual_output" in setup.profile.fields:
            raise JudgeError("DeepEval refuses to grade an empty answer")
        test_case = from_case(case, setup.profile, not isinstance(metric, BaseMetric))
        return MetricJudge(setup, test_case, settings, _show_indicator=False)

    return AnyCase(setup.options, bind)
