"""Guard a DeepEval metric. See `docs/deepeval.md`."""

from cfe_guard._base import needs_extra

with needs_extra("deepeval"):
    from cfe_guard.deepeval._guard import guard
    from cfe_guard.deepeval._records import read_result

__all__ = ["guard", "read_result"]
