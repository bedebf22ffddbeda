"""What users see and store: cases, results, reasons and options."""

from cfe_guard._types._case import (
    BELOW_SCALE,
    GAP,
    HOST_SCORE,
    PASS_MARK,
    Case,
    Item,
    Judgement,
    Reply,
    as_judgement,
    field_sizes,
)
from cfe_guard._types._options import (
    Consensus,
    Counterfactual,
    DecoyKind,
    Options,
    Settings,
    settle,
)
from cfe_guard._types._prompt import Checker, Prompt
from cfe_guard._types._reasons import explain
from cfe_guard._types._records import fields_of, with_fields
from cfe_guard._types._result import Cause, Result, Signal, Step, Trial, Verdict, as_json
from cfe_guard._types._saved import SavedRun, SavedSample
from cfe_guard._types._scale import UNSET, Scale, Unset, is_missing

__all__ = [
    "BELOW_SCALE",
    "GAP",
    "HOST_SCORE",
    "PASS_MARK",
    "UNSET",
    "Case",
    "Cause",
    "Checker",
    "Consensus",
    "Counterfactual",
    "DecoyKind",
    "Item",
    "Judgement",
    "Options",
    "Prompt",
    "Reply",
    "Result",
    "SavedRun",
    "SavedSample",
    "Scale",
    "Settings",
    "Signal",
    "Step",
    "Trial",
    "Unset",
    "Verdict",
    "as_json",
    "as_judgement",
    "explain",
    "field_sizes",
    "fields_of",
    "is_missing",
    "settle",
    "with_fields",
]
