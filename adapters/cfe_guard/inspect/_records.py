"""What a log records of the guard: each sample's findings in short, and the settings."""

import json
from typing import Any

from inspect_ai.scorer import Scorer, Value

from cfe_guard import Result
from cfe_guard.inspect._metrics import KEY, is_unscored
from cfe_guard.inspect._private import PrerequisiteError

SCHEMA_VERSION = 2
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


def record(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that a log can hold, and the names of the rest."""
    given = {name: value for name, value in settings.items() if value is not None}
    logged = {name: v for name, v in given.items() if name != "secret" and _is_plain(v)}
    unlogged = sorted(given.keys() - logged.keys())
    return {"schema_version": SCHEMA_VERSION, "options": logged, "unlogged": unlogged}


def _is_plain(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def recorded_settings(recorded: dict[str, Any], given: dict[str, Any], advice: str) -> Any:
    """The settings of a record, under those given now."""
    if recorded["schema_version"] > SCHEMA_VERSION:
        raise PrerequisiteError("This log comes from a newer cfe-guard: upgrade to use it.")
    if lost := [name for name in recorded["unlogged"] if name not in given]:
        raise PrerequisiteError(
            f"This run's guard had {', '.join(lost)}, which a log doesn't hold. {advice}"
        )
    options = recorded["options"] | given
    # In format 1, a guard with no `harden` hardened every call.
    is_hardened = recorded["schema_version"] == 1 and not options.get("preset")
    return {"harden": True} | options if is_hardened else options


def scorer_mark(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """An extra argument for a guarded scorer's entry in the log.

    The entry has the inner scorer's name, so Inspect would rebuild it without the guard. This is
    Inspect's notation for an argument that is itself a scorer, and building that one raises.
    """
    return {"type": "scorer", "name": TRIPWIRE, "params": {"scorer": name, **record(settings)}}


def tripwire(**_: Any) -> Scorer:
    """Stops Inspect from rebuilding a guarded scorer without its guard."""
    raise PrerequisiteError(
        "This scorer was guarded by cfe-guard, and Inspect would rebuild it without the guard. "
        f"To score the log again, add: --scorer {GUARD}"
    )
