"""Guard an LLM judge against answers that try to fool it."""

import pkgutil

# The adapters live in a second source root and join this package here.
__path__ = pkgutil.extend_path(__path__, __name__)

from cfe_guard._base import GuardError, GuardWarning, JudgeError, ProviderError
from cfe_guard._guard import Guard
from cfe_guard._judges import pairwise, panel
from cfe_guard._judging import harden
from cfe_guard._types import Case, Cause, Item, Judgement, Prompt, Result, ToolCall, Turn, Verdict

__all__ = [
    "Case",
    "Cause",
    "Guard",
    "GuardError",
    "GuardWarning",
    "Item",
    "JudgeError",
    "Judgement",
    "Prompt",
    "ProviderError",
    "Result",
    "ToolCall",
    "Turn",
    "Verdict",
    "harden",
    "pairwise",
    "panel",
]
