"""Guard an Inspect scorer or task. See `docs/inspect.md`."""

from typing import TYPE_CHECKING

from cfe_guard.adapter import needs_extra

with needs_extra("inspect"):
    from cfe_guard.inspect._guard import guard

if TYPE_CHECKING:
    from cfe_guard.inspect._columns import GuardColumns

__all__ = ["GuardColumns", "guard"]


def __getattr__(name: str) -> object:
    # Inspect's analysis package takes half a second to import, and an eval doesn't need it.
    if name != "GuardColumns":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cfe_guard.inspect._columns import GuardColumns

    return GuardColumns
