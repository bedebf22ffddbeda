"""Which judge a saved result came from. Code can read anything, so it is never inspected."""

from pathlib import Path
from typing import Any, NamedTuple

from cfe_guard._base import digest
from cfe_guard._tools._plugins import built_in_kind


class Identity(NamedTuple):
    """Stands for a judge, or for a model that writes, in any process.

    Attributes:
        key: Goes into the key of each job.
        is_declared: Whether an equal key means equal behaviour. If not, saved results serve only
            to resume the command that made them.
    """

    key: str
    is_declared: bool


# The undeclared objects that this process has used, by name.
_namesakes: dict[str, list[object]] = {}


def identify(judge: Any, version: str | None, name: str | None = None) -> Identity:
    """`version` is the user's word for what the code does, and `name` is where it was found."""
    own = [str(getattr(judge, "fingerprint", "")), version]
    kind = built_in_kind(judge)
    # The settings of the project's own judges fix every request that they send.
    if kind == "openai":
        return Identity(digest(kind, own, str(judge.base_url)), True)
    if kind == "local":
        # A folder's weights can change under the same name.
        files = sorted(Path(judge.model.name).glob("*"))
        return Identity(digest(kind, own, [(f.name, f.stat().st_mtime_ns) for f in files]), True)
    if name is None:
        named = judge if hasattr(judge, "__qualname__") else type(judge)
        name = f"{getattr(named, '__module__', '')}:{named.__qualname__}"
        if version is None:
            name += f" {_position(judge, _namesakes.setdefault(name, []))}"
    return Identity(digest(name, own), version is not None)


def _position(judge: object, namesakes: list[object]) -> int:
    """Judges from one factory share a name, and mustn't resume each other's runs."""
    if judge not in namesakes:
        namesakes.append(judge)
    return namesakes.index(judge)
