"""Guard a LangChain evaluator, an openevals judge or any `Runnable` judge."""

from cfe_guard._base import needs_extra

with needs_extra("langchain"):
    from cfe_guard.langchain._guard import guard

__all__ = ["guard"]
