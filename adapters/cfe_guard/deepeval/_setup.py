"""What is worked out once for a guarded metric, and shared by all its test cases."""

import copy
from contextlib import suppress
from typing import Any

from cfe_guard._kit import Setup, built_with
from cfe_guard._types import Outcome
from cfe_guard.adapter import Scale
from cfe_guard.deepeval._known import NEEDS, Profile, check_supported
from cfe_guard.deepeval._models import Checker
from cfe_guard.deepeval._parts import METRICS, Metric, copy_parts
from cfe_guard.deepeval._traffic import Memory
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
        if self.scale._direction is False and self.profile.traits.criteria:
            # Such criteria describe a fault, so a good answer has nothing to show for them.
            self.profile.traits.criteria = ()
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
        """Whether 1 is good, from the metric's own `is_successful`, in whatever release.

        With no threshold that rule is not in use, so it says nothing about a user's own criteria.
        """
        row, traits = self.profile.row, self.profile.traits
        has_fixed_prompts = row.names and not (row.by_criteria or row.by_prompt)
        if self.metric.threshold is None and not (has_fixed_prompts or traits.shows_reference):
            return None
        probe, found = copy.copy(self.metric), []
        with suppress(Exception):  # a custom one may need more than a score
            for score in (0.0, 1.0):
                vars(probe).update(score=score, threshold=0.5)
                found.append(bool(probe.is_successful()))
        return found[1] if found in ([False, True], [True, False]) else None

    def read(self, metric: Metric, rationale: str) -> Outcome:
        """Read a copy that has just run."""
        # Some metrics declare their direction only as they run. One may fail a good score for
        # reasons of its own, so only a pass settles it.
        success = metric.is_successful()
        scale = self.scale.directed(metric.score, metric.threshold, success)
        if success and scale is not self.scale:
            self.scale = scale
        return scale.read(metric.score, rationale, passed=success)
