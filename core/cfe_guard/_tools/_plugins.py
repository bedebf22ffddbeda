"""Finding what lies outside the core, such as a host's adapter, by its entry point."""

import sys
import warnings
from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from cfe_guard._base import MissingExtraError


@cache
def _entries(group: str) -> EntryPoints:
    return entry_points(group=f"cfe_guard.{group}")


def load_plugin(group: str, name: str) -> Any:
    """What is registered as `name` in the group `cfe_guard.<group>`."""
    if name not in _entries(group).names:
        raise MissingExtraError(
            f"No entry point {name!r} is installed in cfe_guard.{group}. Install cfe-guard again."
        )
    return _entries(group)[name].load()


def hosts_in_use() -> Iterator[Any]:
    """The adapters in `cfe_guard.hosts` whose host is imported. No other can have an evaluator."""
    for entry in _entries("hosts"):
        if entry.name in sys.modules:
            try:
                yield entry.load()
            except ImportError as error:
                # A plain function may use a release of the host that is too old for its adapter.
                warnings.warn(f"The {entry.name} adapter can't be loaded: {error}", stacklevel=2)


def require_host(package: str) -> None:
    """If this package is a host and is missing, its adapter raises with the extra to install."""
    if package in _entries("hosts").names:
        load_plugin("hosts", package)


def built_in_kind(judge: object) -> str | None:
    """`"openai"` or `"local"` for the project's own judges. A subclass may grade otherwise."""
    for entry in _entries("judges"):
        if entry.module in sys.modules and type(judge) is entry.load():
            return entry.name
    return None
