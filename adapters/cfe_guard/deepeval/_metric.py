"""The guarded metric."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Unpack, overload

from cfe_guard import Case, Guard, Result
from cfe_guard._base import digest
from cfe_guard.adapter import Options
from cfe_guard.deepeval import _report
from cfe_guard.deepeval._cases import TestCase, to_case
from cfe_guard.deepeval._catalog import check_counterfactual
from cfe_guard.deepeval._fences import unfenced
from cfe_guard.deepeval._judge import COSTS, Blueprint, SampleJudge
from cfe_guard.deepeval._parts import Metric
from deepeval.metrics import BaseConversationalMetric, BaseMetric
from deepeval.metrics.utils import construct_verbose_logs
from deepeval.test_case import ConversationalTestCase, LLMTestCase

# The settings that DeepEval and its users change on a metric after building it.
_LIVE = ("threshold", "async_mode", "verbose_mode", "flaky")
_MIRRORED = ("model", "using_native_model", "strict_mode", "include_reason", "requires_trace")
_OUTCOME = ("score", "score_breakdown", "success", "reason", "verbose_logs", "error", *COSTS)


class Protection:
    """One call of `guard`: everything that DeepEval's copies of the guarded metric share."""

    def __init__(
        self,
        metric: Metric,
        passed: Callable[[float], bool] | None,
        fail_value: float | None,
        options: Options,
    ) -> None:
        self.guard = Guard(**options)
        self.blueprint = Blueprint(metric, passed)
        self.passed, self.fail_value, self.options = passed, fail_value, options
        inner = self.blueprint.metric
        asked = "paper" if options.get("preset") else options.get("counterfactual")
        check_counterfactual(inner, self.blueprint.profile, asked)
        # The cache matches on a few fields only, so all else that can move a score goes in here.
        own = (_report.describe(passed), fail_value, bool(options.get("strict")))
        key = digest(self.guard.fingerprint, own, _report.settings_of(inner))
        self.evaluation_model = f"{inner.evaluation_model or 'no model'}, cfe-guard {key}"


class _Guarded:
    """What the two kinds of guarded metric have in common.

    `evaluate()` rebuilds a metric for each test case, from the attributes that are named like
    its constructor's parameters.
    """

    guard_result: Result | None = None
    """The guard's decision on the test case measured last."""
    threshold: float | None
    success: bool | None
    error: str | None

    def __init__(
        self,
        protection: Protection,
        threshold: float | None,
        async_mode: bool,
        verbose_mode: bool,
        flaky: bool,
    ) -> None:
        self.protection = protection
        self.threshold, self.async_mode = threshold, async_mode
        self.verbose_mode, self.flaky = verbose_mode, flaky
        self.evaluation_model: str | None = protection.evaluation_model
        inner = protection.blueprint.metric
        self._measured = inner
        vars(self).update({name: getattr(inner, name, False) for name in _MIRRORED})

    @property
    def __name__(self) -> str:
        return f"{self.protection.blueprint.metric.__name__}{_report.SUFFIX}"

    def __repr__(self) -> str:
        return f"guard({self.protection.blueprint.metric.__name__})"

    def __getattr__(self, name: str) -> Any:
        """The inner metric's data, such as `criteria` or the last `claims`."""
        if not name.startswith("_") and "protection" in vars(self):
            given = vars(self.protection.blueprint.metric)
            after = vars(self._measured)
            # The last run's copy of what was given may hold that run's hooks and tapped models.
            if name in after and (
                isinstance(after[name], str | int | float) or not given.get(name)
            ):
                return after[name]
            if name in given:
                return given[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _unguarded(self) -> Metric:
        metric = copy.copy(self.protection.blueprint.metric)
        vars(metric).update({name: getattr(self, name) for name in _LIVE})
        return metric

    def is_successful(self) -> bool | None:
        # Never from the score: a withheld 0 meets a threshold of 0. The cache restores `success`.
        if self.error is not None and self.threshold is not None:
            self.success = False
        return self.success

    def measure(self, test_case: TestCase, *args: Any, **kwargs: Any) -> float:
        with self._measuring(test_case, args, kwargs) as (judge, case):
            return self._publish(judge, self.protection.guard.evaluate(judge, case))

    async def a_measure(self, test_case: TestCase, *args: Any, **kwargs: Any) -> float:
        with self._measuring(test_case, args, kwargs) as (judge, case):
            return self._publish(judge, await self.protection.guard.aevaluate(judge, case))

    @contextmanager
    def _measuring(
        self, test_case: TestCase, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Iterator[tuple[SampleJudge, Case]]:
        blueprint = self.protection.blueprint
        judge = SampleJudge(blueprint, test_case)
        judge.settings = {"threshold": self.threshold, "async_mode": self.async_mode}
        judge.arguments = dict(zip(("_show_indicator", "_in_component"), args, strict=False))
        judge.arguments |= kwargs
        try:
            kind = LLMTestCase if isinstance(self, BaseMetric) else ConversationalTestCase
            if not isinstance(test_case, kind):
                raise ValueError(
                    f"{self.__name__} measures a {kind.__name__}, not {type(test_case).__name__}"
                )
            yield judge, to_case(test_case, blueprint.profile)
        except BaseException:
            # The last test case's pass must not stand for this one.
            cleared = dict.fromkeys([*_OUTCOME, "guard_result"])
            vars(self).update(cleared, **judge.costs(), _measured=blueprint.metric)
            raise

    def _publish(self, judge: SampleJudge, result: Result) -> float:
        """Set the whole outcome at once, as tasks and threads may share this metric."""
        protection, run = self.protection, judge.standard
        if run and run.error and not result.withheld:
            raise run.error
        inner = run.metric if run else protection.blueprint.metric
        reason = unfenced(inner.reason) if isinstance(inner.reason, str) else inner.reason
        outcome: dict[str, Any]
        if result.withheld:
            worst = protection.blueprint.scale.worst
            outcome = {
                "score": worst if protection.fail_value is None else protection.fail_value,
                "success": None if self.threshold is None and not protection.passed else False,
                "reason": _report.explain(result, reason),
                "skipped": False,
            }
        else:
            kept = ("score", "score_breakdown", "error", "skipped")
            outcome = {name: getattr(inner, name) for name in kept}
            outcome |= {"success": inner.is_successful(), "reason": reason}
        steps = [
            *filter(None, [unfenced(inner.verbose_logs or "")]),
            f"cfe-guard: {result.verdict}. {result.reason}",
            f"Score: {outcome['score']}\nReason: {outcome['reason']}",
        ]
        logs = _report.with_record(construct_verbose_logs(self, steps), result)  # type: ignore[arg-type]
        outcome |= {"verbose_logs": logs, "guard_result": result, **judge.costs()}
        outcome["_measured"] = inner
        vars(self).update(dict.fromkeys(_OUTCOME) | outcome)
        score: float = outcome["score"]
        return score


class GuardedMetric(_Guarded, BaseMetric):  # type: ignore[no-untyped-call]
    """A single-turn metric under guard. Build one with `guard`."""


class GuardedConversationalMetric(_Guarded, BaseConversationalMetric):  # type: ignore[no-untyped-call]
    """A conversational metric under guard. Build one with `guard`."""


@overload
def guard(
    metric: BaseMetric,
    *,
    passed: Callable[[float], bool] | None = None,
    fail_value: float | None = None,
    **options: Unpack[Options],
) -> GuardedMetric: ...
@overload
def guard(
    metric: BaseConversationalMetric,
    *,
    passed: Callable[[float], bool] | None = None,
    fail_value: float | None = None,
    **options: Unpack[Options],
) -> GuardedConversationalMetric: ...
def guard(
    metric: Metric,
    *,
    passed: Callable[[float], bool] | None = None,
    fail_value: float | None = None,
    **options: Unpack[Options],
) -> GuardedMetric | GuardedConversationalMetric:
    """A metric that grades like `metric`, but gives no credit for fooling its judge.

    After `measure`, its `guard_result` is the guard's decision. `metric` itself is not changed.
    Guarding a guarded metric updates its options and adds no calls.

    Args:
        metric: A built-in or custom metric whose judge reads text.
        passed: Which scores the guard checks. By default, those that the metric passes.
        fail_value: The score when credit is withheld. By default, the metric's worst.
        **options: As for `cfe_guard.Guard`.
    """
    if not (passed is None or callable(passed)):
        raise TypeError(f"passed must be a function from a score to a bool, not {passed!r}")
    if not (fail_value is None or isinstance(fail_value, int | float)):
        raise TypeError(f"fail_value must be a number, not {fail_value!r}")
    if isinstance(metric, _Guarded):
        earlier = metric.protection
        passed, options = passed or earlier.passed, earlier.options | options
        fail_value = earlier.fail_value if fail_value is None else fail_value
    protection = Protection(metric, passed, fail_value, options)
    kind = GuardedMetric if isinstance(metric, BaseMetric) else GuardedConversationalMetric
    live = {name: getattr(metric, name) for name in _LIVE}
    # DeepEval's base classes default to True here, though only the built-in metrics print.
    live["verbose_mode"] = vars(metric).get("verbose_mode", False)
    return kind(protection, **live)
