"""What an adapter for a host is built from. See `docs/adapters.md`."""

from cfe_guard._replies import final_text, is_refusal, is_turned_away, read_json, read_verdict
from cfe_guard._running import Call, Evaluator, Traits, current_call
from cfe_guard._types import Options, Reply, Step

__all__ = [
    "Call",
    "Evaluator",
    "Options",
    "Reply",
    "Step",
    "Traits",
    "current_call",
    "final_text",
    "is_refusal",
    "is_turned_away",
    "read_json",
    "read_verdict",
]
