"""Entries of a sample's metadata, named by a path such as `gold.text`."""

from collections.abc import Mapping
from typing import Any

from cfe_guard._types import UNSET


def entry_at(holder: Any, path: str) -> Any:
    """`UNSET` if there is none. A key that has dots in it goes before a nested one."""
    for key in _keys(holder, path):
        holder = holder.get(key, UNSET) if isinstance(holder, Mapping) else UNSET
    return holder


def with_entry(holder: Mapping[str, Any] | None, path: str, value: object) -> dict[str, Any]:
    """A copy, as deep as the path goes."""
    holder = holder or {}
    key, *inner = _keys(holder, path)
    return {**holder, key: with_entry(holder.get(key), ".".join(inner), value) if inner else value}


def as_reference(found: object, place: str) -> str | list[str] | None:
    """What stands at the place that `reference_key` names, as a case takes it."""
    if found is None or found is UNSET:
        return None
    items = found if isinstance(found, list | tuple) else [found]
    if not all(isinstance(item, str | int | float) for item in items):
        raise TypeError(f"{place} must hold text, a number or a list of them, not {found!r:.80}")
    return str(items[0]) if len(items) == 1 else [str(item) for item in items] or None


def written(before: Mapping[str, Any], after: Mapping[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """The entries that an evaluator set, and the keys that it removed."""
    changed = {k: v for k, v in after.items() if not _is_same(before.get(k, UNSET), v)}
    return changed, before.keys() - after.keys()


def _keys(holder: Any, path: str) -> list[str]:
    return [path] if isinstance(holder, Mapping) and path in holder else path.split(".")


def _is_same(a: object, b: object) -> bool:
    try:
        return a is b or bool(a == b)
    except ValueError:  # arrays
        return False
