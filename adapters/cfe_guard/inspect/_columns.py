"""The guard's verdicts as columns of `samples_df`."""

from inspect_ai.analysis import Column, SampleColumn
from inspect_ai.log import EvalSampleSummary
from pydantic import JsonValue

from cfe_guard.inspect._totals import KEY

_FIELDS = ("verdict", "cause", "withheld", "would_withhold", "judge_score", "enforced_score", "gap")


def _verdicts(sample: EvalSampleSummary) -> JsonValue:
    found: dict[str, JsonValue] = {}
    for column, score in (sample.scores or {}).items():
        metadata = score.metadata or {}
        # Logs from 0.1.0 have only the whole result, which a summary drops when it is long.
        whole = metadata[KEY] if isinstance(metadata.get(KEY), dict) else {}
        for name in _FIELDS:
            if (value := metadata.get(f"{KEY}_{name}", whole.get(name))) is not None:
                found[f"{column}_{name}"] = value
    return found


GuardColumns: list[Column] = [SampleColumn("guard_*", path=_verdicts)]
"""`guard_<scorer>_verdict` and the other fields above, for each guarded scorer."""
