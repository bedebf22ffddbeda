"""Units of paid work, and what they give."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Generic, TypeVar

from pydantic import BaseModel

from cfe_guard._types import Cause, Result


class Written(BaseModel):
    """Text that a model wrote, with its cost."""

    text: str
    calls: int = 1
    input_tokens: int = 0
    output_tokens: int = 0


class Rescored(Result):
    """A result with what it changes in the host's own score, for the host's own metrics."""

    score_changes: str


T = TypeVar("T", Result, Written)
# Part of every key. Format 2 could save an outage as a zero, so its outcomes aren't reused.
_FORMAT = 3


def is_final(outcome: Result | Written) -> bool:
    """Whether it may be saved for reuse. A judge that couldn't grade may do so next time."""
    return getattr(outcome, "cause", None) not in (Cause.CHECK_FAILED, Cause.UNGRADABLE)


@dataclass(frozen=True)
class Job(Generic[T]):
    """Work that is paid for once: its outcome is saved under its key.

    Attributes:
        key: All that is known to change the outcome, as JSON or by its `repr`. A hash is stored.
        work: Does the job. It runs in a worker thread.
        kind: The type that `work` returns.
        most_calls: The most calls that it should need. With 0 it is run afresh and never saved.
        work_within: Does the job in at most so many calls, or raises `BudgetExceeded`.
        lasting: Whether any later command may reuse the outcome. If not, only a resumed one does.
    """

    key: object
    work: Callable[[], T]
    kind: type[T]
    _: KW_ONLY
    most_calls: int = 1
    work_within: Callable[[int], T] | None = None
    lasting: bool = False

    @cached_property
    def digest(self) -> bytes:
        text = json.dumps([_FORMAT, self.kind.__name__, self.key], sort_keys=True, default=repr)
        return hashlib.sha256(text.encode()).digest()[:16]


@dataclass(frozen=True)
class Failure:
    """A job that raised, say on a rate limit. It isn't saved, so a rerun tries it again."""

    message: str
