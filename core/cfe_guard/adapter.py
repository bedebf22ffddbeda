"""What an adapter for a host is built from. See `docs/adapters.md`."""

from cfe_guard._guard import Decision, adecide, decide
from cfe_guard._hardening import Hardening
from cfe_guard._judging import Call, Exchange, Judge, Run, Traits
from cfe_guard._types import (
    CannotWithhold,
    Grade,
    Item,
    Kind,
    Options,
    Reply,
    SavedRun,
    SavedSample,
    Scale,
    UnknownScale,
    Unreadable,
)

__all__ = [
    "Call",
    "CannotWithhold",
    "Decision",
    "Exchange",
    "Grade",
    "Hardening",
    "Item",
    "Judge",
    "Kind",
    "Options",
    "Reply",
    "Run",
    "SavedRun",
    "SavedSample",
    "Scale",
    "Traits",
    "UnknownScale",
    "Unreadable",
    "adecide",
    "decide",
]
