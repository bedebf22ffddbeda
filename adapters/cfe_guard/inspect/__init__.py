"""Guard an Inspect scorer or task. See `docs/inspect.md`."""

from typing import Any

from cfe_guard._base import needs_extra

with needs_extra("inspect"):
    from cfe_guard.inspect._guard import guard
    from cfe_guard.inspect._records import guard_columns as _guard_columns

__all__ = ["GuardColumns", "guard"]


def __getattr__(name: str) -> Any:
    if name != "GuardColumns":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _guard_columns()
