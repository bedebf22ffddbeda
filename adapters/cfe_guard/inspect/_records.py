"""What a log records of the guard: each sample's findings in short, and the options."""

from typing import Any

from inspect_ai.scorer import Scorer, Value

from cfe_guard import Result
from cfe_guard.adapter import Setup
from cfe_guard.inspect._private import PrerequisiteError
from cfe_guard.inspect._totals import KEY, is_unscored

GUARD = "cfe_guard/guard"
TRIPWIRE = "cfe_guard/guarded"


def summary(result: Result, value: Value) -> dict[str, Any]:
    """Entries for `Score.metadata` that are short enough to stay in Inspect's sample summaries."""
    is_read = result.judge_score is not None or result.would_withhold
    found = {
        "verdict": str(result.verdict),
        "cause": str(result.cause),
        "withheld": result.withheld,
        "would_withhold": result.would_withhold,
        "gap": bool(result.gaps),
        "calls": result.calls,
        "judge_score": result.judge_score,
        "enforced_score": result.enforced_score if is_read else None,
        "original_value": value if result.withheld and not is_unscored(value) else None,
    }
    return {f"{KEY}_{name}": entry for name, entry in found.items() if entry is not None}


def recorded_options(record: dict[str, Any], given: dict[str, Any], advice: str) -> dict[str, Any]:
    try:
        return Setup.recorded(record, given)
    except ValueError as error:
        raise PrerequisiteError(f"{error} {advice}") from None


def scorer_mark(name: str, setup: Setup) -> dict[str, Any]:
    """An extra argument for a guarded scorer's entry in the log.

    The entry has the inner scorer's name, so Inspect would rebuild it without the guard. This is
    Inspect's notation for an argument that is itself a scorer, and building that one raises.
    """
    return {"type": "scorer", "name": TRIPWIRE, "params": {"scorer": name, **setup.record()}}


def tripwire(**_: Any) -> Scorer:
    """Stops Inspect from rebuilding a guarded scorer without its guard."""
    raise PrerequisiteError(
        "This scorer was guarded by cfe-guard, and Inspect would rebuild it without the guard. "
        f"To score the log again, add: --scorer {GUARD}"
    )
