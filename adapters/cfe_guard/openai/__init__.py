"""A hardened judge on any OpenAI-compatible endpoint. See `docs/openai.md`."""

from cfe_guard._base import BudgetExceeded, needs_extra

with needs_extra("openai"):
    from cfe_guard.openai._judge import OpenAIJudge

__all__ = ["BudgetExceeded", "OpenAIJudge"]
