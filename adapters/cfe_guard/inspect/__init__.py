"""Guard an Inspect scorer or task. See `docs/inspect.md`."""

from cfe_guard.adapter import needs_extra

with needs_extra("inspect"):
    from cfe_guard.inspect._guard import guard

__all__ = ["guard"]
