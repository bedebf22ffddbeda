"""Guard an `LLMJudge` of pydantic-evals. See `docs/pydantic-evals.md`."""

from cfe_guard._base import needs_extra

with needs_extra("pydantic-evals"):
    from cfe_guard.pydantic_evals._guard import guard

__all__ = ["guard"]
