"""One judge on one case: the call, the evaluator and the account of its trials."""

from cfe_guard._running._asking import accepts_paper_prompt, ask_checker, filled
from cfe_guard._running._call import Call, current_call
from cfe_guard._running._evaluator import (
    Evaluator,
    Finding,
    Judge,
    Judged,
    Traits,
    asking,
    traits_of,
    with_verdict,
)
from cfe_guard._running._prompt import harden
from cfe_guard._running._trials import NoVerdict, Trials
from cfe_guard._types import Prompt

__all__ = [
    "Call",
    "Evaluator",
    "Finding",
    "Judge",
    "Judged",
    "NoVerdict",
    "Prompt",
    "Traits",
    "Trials",
    "accepts_paper_prompt",
    "ask_checker",
    "asking",
    "current_call",
    "filled",
    "harden",
    "traits_of",
    "with_verdict",
]
