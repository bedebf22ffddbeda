"""An adapter's table of facts about its host's evaluators, and the releases that it holds for."""

import re
import tomllib
from collections.abc import Sequence
from importlib import metadata
from importlib.resources import files
from typing import Any


def known_table(package: str | None) -> dict[str, Any]:
    """From `known.toml` in the adapter's package."""
    return tomllib.loads(files(package or "").joinpath("known.toml").read_text("utf-8"))


class Releases:
    """Those of a distribution whose source was read: each `"1.2.0"` or `"1.2.0 to 1.2.7"`."""

    def __init__(self, name: str, read: Sequence[str]) -> None:
        self._name, self._read = name, read
        self.installed = next((each.version for each in metadata.distributions(name=name)), "")

    @property
    def why_unread(self) -> str:
        """Set if the installed release is not among them."""
        for span in (text.split(" to ") for text in self._read):
            if _numbers(span[0]) <= _numbers(self.installed or span[0]) <= _numbers(span[-1]):
                return ""
        read = ", ".join(self._read)
        return f"The guard has read {self._name} {read}, and this is {self.installed}."


def _numbers(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)]
