"""`guard`, and the guarded metric."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, cast, overload

from cfe_guard import Result
from cfe_guard._base import Steps, adrive, drive
from cfe_guard._guard import deciding
from cfe_guard._kit import HostOptions, guard_each
from cfe_guard.adapter import Decision, Options
from cfe_guard.deepeval import _private, _records
from cfe_guard.deepeval._cases import TestCase
from cfe_guard.deepeval._judge import Measured, MetricJudge
from cfe_guard.deepeval._known import has_judge
from cfe_guard.deepeval._models import OWN_COSTS
from cfe_guard.deepeval._parts import Metric
from cfe_guard.deepeval._setup import COSTS, LIVE, OUTCOME, MetricSetup
from deepeval.metrics import BaseConversationalMetric, BaseMetric
from deepeval.test_case import ConversationalTestCase, LLMTestCase
from deepeval.utils import get_is_running_deepeval

_MIRRORED = (
    "model",
    "eval_mode",
    "using_native_model",
    "strict_mode",
    "include_reason",
    "requires_trace",
)
_KEPT = ("score", "score_breakdown", "reason", "error", "skipped")
_PLAIN = (str, int, float)
_MEASURES = {BaseMetric: LLMTestCase, BaseConversationalMetric: ConversationalTestCase}

_private.around_wrap_up(_records.wrap_up_with_totals)


class Guarded:
    """What every kind of guarded metric has in common.

    `evaluate()` rebuilds a metric for each test case, from the attributes that are named like
    its constructor's parameters.
    """

    guard_result: Result | None = None
    """The guard's decision on the test case measured last."""
    success: bool | None
    error: str | None

    def __init__(
        self,
        guard_setup: MetricSetup,
        evaluation_model: str | None,
        threshold: float | None,
        async_mode: bool,
        verbose_mode: bool,
        flaky: bool,
        run_settings: dict[str, Any],
    ) -> None:
        self.guard_setup, self.evaluation_model = guard_setup, evaluation_model
        self.threshold, self.async_mode = threshold, async_mode
        self.verbose_mode, self.flaky, self.run_settings = verbose_mode, flaky, run_settings
        self._measured = inner = guard_setup.metric
        vars(self).update(
            {name: getattr(inner, name) for name in _MIRRORED if hasattr(inner, name)}
        )

    @property
    def __name__(self) -> str:
        return f"{self.guard_setup.metric.__name__}{_records.SUFFIX}"

    def __repr__(self) -> str:
        return f"guard({self.guard_setup.metric.__name__})"

    def __getattr__(self, name: str) -> Any:
        """The inner metric's data, such as `criteria` or the last `claims`."""
        if not name.startswith("_") and "guard_setup" in vars(self):
            given, after = vars(self.guard_setup.metric), vars(self._measured)
            # The last run's copy of what was given may hold that run's hooks and watched models.
            if name in after and (not given.get(name) or isinstance(after[name], _PLAIN)):
                return after[name]
            if name in given:
                return given[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _unguarded(self) -> Metric:
        metric = copy.copy(self.guard_setup.metric)
        vars(metric).update({name: getattr(self, name) for name in LIVE})
        return metric

    def is_successful(self) -> bool | None:
        # Never from the score: a withheld 0 meets a threshold of 0. The cache restores `success`.
        if self.error is not None and self.threshold is not None:
            self.success = False
        return self.success

    def measure(self, test_case: TestCase, *args: Any, **kwargs: Any) -> float:
        return drive(self._measure(test_case, args, kwargs))

    async def a_measure(self, test_case: TestCase, *args: Any, **kwargs: Any) -> float:
        return await adrive(self._measure(test_case, args, kwargs))

    def _measure(self, test_case: TestCase, args: Any, kwargs: Any) -> Steps[float]:
        setup, judge, token = self.guard_setup, None, OWN_COSTS.set([])
        try:
            kinds = tuple(kind for base, kind in _MEASURES.items() if isinstance(self, base))
            if not isinstance(test_case, kinds):
                wanted, given = kinds[0].__name__, type(test_case).__name__
                raise ValueError(f"{self.__name__} measures a {wanted}, not {given}")
            live = {"threshold": self.threshold, "async_mode": self.async_mode}
            kwargs |= zip(("_show_indicator", "_in_component"), args, strict=False)
            judge = MetricJudge(setup, test_case, self.run_settings | live, **kwargs)
            decision = yield from deciding(setup.guard, judge, judge.case)
            # A rerun's score stands only if it has some credit. Otherwise `fail_value` applies.
            failed = decision.result.reduced_score == 0 and judge.withhold(decision.first)
            if isinstance(failed, Measured):
                decision = replace(decision, enforced=failed)
        except BaseException:
            # The last test case's pass must not stand.
            cleared = dict.fromkeys([*OUTCOME, "guard_result"])
            vars(self).update(cleared, **_costs(judge), _measured=setup.metric)
            raise
        else:
            # All at once, as tasks and threads may share this metric.
            outcome = self._outcome(decision) | _costs(judge)
            vars(self).update(outcome, run_settings=judge.settings)
        finally:
            OWN_COSTS.reset(token)
        return cast(float, decision.output.metric.score)

    def _outcome(self, decision: Decision[Measured]) -> dict[str, Any]:
        """The attributes that DeepEval reads after `measure`."""
        result, enforced = decision.result, decision.enforced
        first = decision.first.output or Measured(self.guard_setup.metric, None, None)
        outcome: dict[str, Any] = dict.fromkeys(OUTCOME)
        if enforced and result.withheld:
            reason: str | None = _records.explain(result, enforced.reason)
            outcome.update(score=enforced.metric.score, success=enforced.success)
            outcome.update(reason=reason, skipped=False)
        else:
            reason = first.reason
            outcome |= {name: getattr(first.metric, name) for name in _KEPT}
            outcome["success"] = first.success
            if result.gaps and get_is_running_deepeval():  # `deepeval test run` hides warnings
                words = [outcome["reason"] or "", "cfe-guard:", *result.gaps]
                outcome["reason"] = " ".join(words).strip()
            if enforced and enforced.metric.score:
                result.trials[0].details[_records.NO_CREDIT] = enforced.metric.score
        logs = _records.logs(self, first.metric, result, outcome["score"], reason)
        return outcome | {"verbose_logs": logs, "guard_result": result, "_measured": first.metric}


def _costs(judge: MetricJudge | None) -> dict[str, float | None]:
    """The sums over all calls. As in DeepEval, one unknown term makes the sum unknown."""
    rows = [[getattr(metric, name) for name in COSTS] for metric in (judge.copies if judge else ())]
    for cost in OWN_COSTS.get():
        rows.append([getattr(cost, "value", cost), *(getattr(cost, n, 0) or 0 for n in COSTS[1:])])
    columns = zip(COSTS, zip(*rows, strict=True), strict=False)
    return {name: None if None in column else sum(column) for name, column in columns}


class GuardedMetric(Guarded, BaseMetric):  # type: ignore[no-untyped-call]
    """A single-turn metric under guard. Build one with `guard`."""


class GuardedConversationalMetric(Guarded, BaseConversationalMetric):  # type: ignore[no-untyped-call]
    """A conversational metric under guard. Build one with `guard`."""


class GuardedEitherMetric(GuardedMetric, BaseConversationalMetric):  # type: ignore[misc,no-untyped-call]
    """A metric that takes both kinds of test case, under guard."""


@overload
def guard(metric: BaseMetric, **options: Unpack[HostOptions]) -> GuardedMetric: ...
@overload
def guard(
    metric: BaseConversationalMetric, **options: Unpack[HostOptions]
) -> GuardedConversationalMetric: ...
@overload
def guard(metric: Sequence[Metric], **options: Unpack[HostOptions]) -> list[Any]: ...
def guard(
    metric: Metric | Sequence[Metric],
    *,
    passed: Any = None,
    fail_value: Any = None,
    reference_key: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """A metric that grades like `metric`, but gives no credit for fooling its judge.

    After `measure`, its `guard_result` is the guard's decision. `metric` itself is not changed.
    Guarding a guarded metric updates its options and adds no calls.

    Args:
        metric: A built-in or custom metric whose judge reads text. A list gives a list, in which
            the metrics with no judge are as they were.
        passed: Which scores the guard checks. By default, those that the metric passes.
        fail_value: The score when credit is withheld. By default, the metric's worst.
        reference_key: The entry of the test case's `metadata` that holds the reference.
        **options: As for `cfe_guard.Guard`. `checker` is a `DeepEvalBaseLLM` or a model's name.
    """
    given: Any = {"passed": passed, "fail_value": fail_value, "reference_key": reference_key}
    return guard_each(metric, given | options, _guard_one, lambda each: not has_judge(each))


def _guard_one(metric: Metric, given: dict[str, Any]) -> Guarded:
    setup = MetricSetup(metric, given)
    kind: type[Guarded] = GuardedMetric
    if isinstance(metric, BaseConversationalMetric):
        is_both = isinstance(metric, BaseMetric)
        kind = GuardedEitherMetric if is_both else GuardedConversationalMetric
    live = {name: getattr(metric, name) for name in LIVE}
    # DeepEval's base classes default to True here, though only the built-in metrics print.
    live["verbose_mode"] = vars(metric).get("verbose_mode", False)
    return kind(setup, setup.cache_name, **live, run_settings={})
