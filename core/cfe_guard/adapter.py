"""What an adapter for a host is built from. See `docs/adapters.md`."""

from cfe_guard._running import Call, Evaluator, Traits, current_call
from cfe_guard._types import Options, Reply, Step

__all__ = ["Call", "Evaluator", "Options", "Reply", "Step", "Traits", "current_call"]
