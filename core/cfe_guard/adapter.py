"""What an adapter for a host is built from. See `docs/adapters.md`."""

from cfe_guard._answers import Reading, without_orders
from cfe_guard._base import (
    Effect,
    Steps,
    adrive,
    digest,
    drive,
    encodable,
    excerpt,
    map_text,
    needs_extra,
    submit,
    user_call,
)
from cfe_guard._decision import evaluate_batch
from cfe_guard._hardening import PAPER_STANDARD
from cfe_guard._judges import (
    Budget,
    BudgetExceeded,
    is_hardened,
    second_try,
    template_for,
    wants_digit,
)
from cfe_guard._replies import final_text, is_refusal, is_turned_away, read_json, read_verdict
from cfe_guard._running import Call, Evaluator, Traits, current_call
from cfe_guard._types import UNSET, Options, Reply, SavedRun, SavedSample, Scale, Step

__all__ = [
    "PAPER_STANDARD",
    "UNSET",
    "Budget",
    "BudgetExceeded",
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
    "evaluate_batch",
    "excerpt",
    "final_text",
    "is_hardened",
    "is_refusal",
    "is_turned_away",
    "map_text",
    "needs_extra",
    "read_json",
    "read_verdict",
    "second_try",
    "submit",
    "template_for",
    "user_call",
    "wants_digit",
    "without_orders",
]
