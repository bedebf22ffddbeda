"""One judge on one case: the call, the evaluator and the account of its trials."""

from cfe_guard._running._call import Call, current_call
from cfe_guard._running._evaluator import Evaluator, Finding, Judge, Traits, asking
from cfe_guard._running._prompt import Prompt, harden
from cfe_guard._running._trials import NoVerdict, Trials

__all__ = [
    "Call",
    "Evaluator",
    "Finding",
    "Judge",
    "NoVerdict",
    "Prompt",
    "Traits",
    "Trials",
    "asking",
    "current_call",
    "harden",
]
