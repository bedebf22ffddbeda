"""What an adapter for a host is built from. See `docs/adapters.md`."""

from cfe_guard._answers import Reading, without_orders
from cfe_guard._base import (
    Effect,
    Steps,
    adrive,
    digest,
    drive,
    encodable,
    map_text,
    needs_extra,
    submit,
    user_call,
)
from cfe_guard._hardening import PAPER_STANDARD
from cfe_guard._judges import is_hardened, wants_digit
from cfe_guard._replies import final_text, is_refusal, is_turned_away, read_json, read_verdict
from cfe_guard._running import Call, Evaluator, Traits, current_call
from cfe_guard._types import UNSET, Options, Reply, SavedRun, SavedSample, Scale, Step

__all__ = [
    "PAPER_STANDARD",
    "UNSET",
    "Call",
    "Effect",
    "Evaluator",
    "Options",
    "Reading",
    "Reply",
    "SavedRun",
    "SavedSample",
    "Scale",
    "Step",
    "Steps",
    "Traits",
    "adrive",
    "current_call",
    "digest",
    "drive",
    "encodable",
    "final_text",
    "is_hardened",
    "is_refusal",
    "is_turned_away",
    "map_text",
    "needs_extra",
    "read_json",
    "read_verdict",
    "submit",
    "user_call",
    "wants_digit",
    "without_orders",
]
