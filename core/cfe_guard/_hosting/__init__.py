"""What the adapters share. Nothing here knows a host."""

from cfe_guard._hosting._changes import Changes
from cfe_guard._hosting._chats import harden_chat
from cfe_guard._hosting._confirming import ReplyFormat, borne_out
from cfe_guard._hosting._evaluators import AnyCase, Asker, OnLoop, SampleEvaluator
from cfe_guard._hosting._inputs import Inputs, Slot
from cfe_guard._hosting._places import as_reference, entry_at, with_entry, written
from cfe_guard._hosting._scales import Scales
from cfe_guard._hosting._setup import KEY, Setup, guard_each, report_gap
from cfe_guard._hosting._totals import Totals
from cfe_guard._hosting._traffic import Traffic

__all__ = [
    "KEY",
    "AnyCase",
    "Asker",
    "Changes",
    "Inputs",
    "OnLoop",
    "ReplyFormat",
    "SampleEvaluator",
    "Scales",
    "Setup",
    "Slot",
    "Totals",
    "Traffic",
    "as_reference",
    "borne_out",
    "entry_at",
    "guard_each",
    "harden_chat",
    "report_gap",
    "with_entry",
    "written",
]
