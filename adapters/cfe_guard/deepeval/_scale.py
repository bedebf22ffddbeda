"""A metric's scores on the core's scale, where higher is better."""

import copy
from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from typing import Any

from cfe_guard import Judgement
from cfe_guard._types import PASS_MARK
from cfe_guard.deepeval._parts import Metric

# A mean weighted by log-probabilities can overshoot by a rounding error.
_SLACK = 1e-9


class Scale:
    """Which way one metric's scores run. The built-in ones rise; a custom one may fall."""

    def __init__(self, metric: Metric, passed: Callable[[float], bool] | None) -> None:
        self._passed = passed
        self._is_known = False
        self.falls = False
        # A custom `is_successful` may need more than a score, and then the runs must tell.
        with suppress(Exception):
            low, high = ((passed or _asking(metric))(score) for score in (0.0, 1.0))
            self._is_known = bool(low) != bool(high)
            self.falls = self._is_known and bool(low)

    @property
    def worst(self) -> float:
        return float(self.falls)

    def judgement(self, metric: Metric, reason: str) -> Judgement:
        """Read a metric that has just run."""
        score: Any = metric.score
        if not isinstance(score, Real) or not -_SLACK <= float(score) <= 1 + _SLACK:
            return Judgement.failed(f"the score {score!r} is outside the metric's range, 0 to 1")
        score = min(max(float(score), 0.0), 1.0)
        success = self._passed(score) if self._passed else metric.is_successful()
        if not (self._is_known or success is None or metric.threshold in (None, score)):
            self._learn(bool(success), score < (metric.threshold or 0))
        score = 1 - score if self.falls else score
        # The worst score has no credit to check, even under a threshold that lets it pass.
        passed = score >= PASS_MARK if success is None else bool(success) and score > 0
        return Judgement(score, passed=passed, rationale=reason)

    def _learn(self, success: bool, is_below: bool) -> None:
        self.falls = success == is_below
        # A metric can fail a good score for reasons of its own, so only a pass settles it.
        self._is_known = success


def _asking(metric: Metric) -> Callable[[float], bool | None]:
    def is_successful(score: float) -> bool | None:
        probe = copy.copy(metric)
        probe.score, probe.error = score, None
        return probe.is_successful()

    return is_successful
