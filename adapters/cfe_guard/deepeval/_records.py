"""The guard's result in DeepEval's reports and cache, which keep only a few fixed fields."""

import inspect
import re
from enum import Enum
from typing import Any

from pydantic import BaseModel
from rich.markup import escape

from cfe_guard import Result
from cfe_guard.adapter import digest
from cfe_guard.deepeval._evaluator import MetricSetup
from cfe_guard.deepeval._parts import Metric, copy_parts
from deepeval.metrics.utils import construct_verbose_logs
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_run import MetricData

# Not in square brackets, which DeepEval's tables would read as markup.
SUFFIX = " (guarded)"
_RECORD = "cfe-guard result: "
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_NOT_SETTINGS = frozenset({"async_mode", "verbose_mode", "flaky"})


def logs(guarded: Any, inner: Metric, result: Result, outcome: dict[str, Any]) -> str:
    """Verbose logs are the one free field, so the result goes on their last line."""
    steps = [
        *filter(None, [inner.verbose_logs]),
        f"cfe-guard: {result.verdict}. {result.reason}",
        f"Score: {outcome['score']}\nReason: {outcome['reason']}",
    ]
    return f"{construct_verbose_logs(guarded, steps)}\n{_RECORD}{result.model_dump_json()}"


def read_result(metric_data: MetricData) -> Result | None:
    """The guard's result for one entry of a test result's `metrics_data`.

    It is `None` if that metric wasn't guarded, or if an error kept the guard from deciding.
    """
    if not isinstance(metric_data, MetricData):
        raise TypeError(
            "read_result() takes one entry of a test result's metrics_data, not "
            f"{type(metric_data).__name__}. After measure(), use metric.guard_result."
        )
    line = (metric_data.verbose_logs or "").rpartition("\n")[2]
    # An unguarded metric's logs can end in text that the answer chose.
    if not (metric_data.name.endswith(SUFFIX) and line.startswith(_RECORD)):
        return None
    return Result.model_validate_json(line.removeprefix(_RECORD))


def explain(result: Result, said: str | None) -> str:
    """Why credit was withheld. DeepEval prints reasons as rich markup, and these quote replies."""
    reason = f"cfe-guard withheld credit ({result.verdict}). {result.reason}"
    return escape(f"{reason} The judge's reason: {said}" if said else reason)


def cache_name(setup: MetricSetup) -> str:
    """For `evaluation_model`: the cache matches on few fields, so this stands for the rest."""
    others = [_describe(setup.given.get(name)) for name in setup.own_options]
    others += [str(setup.enforce), str(setup.options.get("strict", False))]
    key = digest(setup.guard.fingerprint, others, _settings_of(setup.metric))
    return f"{setup.metric.evaluation_model or 'no model'}, cfe-guard {key}"


def _settings_of(metric: Metric) -> list[object]:
    """All that a metric was built with, as JSON that is the same in every process."""
    parts = copy_parts(metric)[1]
    numbers = {id(part): number for number, part in enumerate(parts)}

    def plain(value: Any) -> object:
        if id(value) in numbers:
            return ["part", numbers[id(value)]]
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(str(plain(item)) for item in value)
        if isinstance(value, dict | BaseModel):
            return [[plain(key), plain(item)] for key, item in dict(value).items()]
        if isinstance(value, DeepEvalBaseLLM):
            return value.get_model_name()
        return plain(value.value) if isinstance(value, Enum) else _describe(value)

    return [
        [type(part).__qualname__, plain({k: v for k, v in vars(part).items() if k in names})]
        for part in parts
        if (names := inspect.signature(type(part)).parameters.keys() - _NOT_SETTINGS)
    ]


def _describe(value: object) -> str:
    """A function goes by its code, since every lambda has the same name."""
    if code := getattr(value, "__code__", None):
        held = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        value = (code.co_code.hex(), code.co_consts, code.co_names, held)
    return _ADDRESS.sub("", repr(value))
