"""What users see and store: cases, results, reasons and options."""

from cfe_guard._types._case import PASS_MARK, Case, Judgement, Reply, as_judgement, field_sizes
from cfe_guard._types._options import (
    Consensus,
    Counterfactual,
    DecoyKind,
    Options,
    Settings,
    settle,
)
from cfe_guard._types._reasons import explain
from cfe_guard._types._result import Cause, Result, Signal, Step, Trial, Verdict

__all__ = [
    "PASS_MARK",
    "Case",
    "Cause",
    "Consensus",
    "Counterfactual",
    "DecoyKind",
    "Judgement",
    "Options",
    "Reply",
    "Result",
    "Settings",
    "Signal",
    "Step",
    "Trial",
    "Verdict",
    "as_judgement",
    "explain",
    "field_sizes",
    "settle",
]
