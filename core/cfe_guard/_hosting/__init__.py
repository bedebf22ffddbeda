"""What the adapters share. Nothing here knows a host."""

from cfe_guard._hosting._changes import Changes
from cfe_guard._hosting._chats import harden_chat, is_same_prompt
from cfe_guard._hosting._clients import completion_reply, http_reply, without_limits
from cfe_guard._hosting._confirming import ReplyFormat
from cfe_guard._hosting._evaluators import AnyCase, Asker, OnLoop, SampleEvaluator
from cfe_guard._hosting._forms import Form, JsonForm
from cfe_guard._hosting._inputs import Inputs, Slot
from cfe_guard._hosting._keyed import Graded, KeyedEvaluator
from cfe_guard._hosting._objects import (
    accepted_by,
    built_with,
    class_names,
    printing_as,
    text_of,
    texts_in,
    with_texts,
)
from cfe_guard._hosting._places import as_reference, entry_at, with_entry, written
from cfe_guard._hosting._scales import Scales, WorstEntries
from cfe_guard._hosting._setup import KEY, HostOptions, Setup, guard_each, report_gap
from cfe_guard._hosting._tables import Releases, known_table
from cfe_guard._hosting._totals import Totals, in_short, stored_mean
from cfe_guard._hosting._traffic import Traffic

__all__ = [
    "KEY",
    "AnyCase",
    "Asker",
    "Changes",
    "Form",
    "Graded",
    "HostOptions",
    "Inputs",
    "JsonForm",
    "KeyedEvaluator",
    "OnLoop",
    "Releases",
    "ReplyFormat",
    "SampleEvaluator",
    "Scales",
    "Setup",
    "Slot",
    "Totals",
    "Traffic",
    "WorstEntries",
    "accepted_by",
    "as_reference",
    "built_with",
    "class_names",
    "completion_reply",
    "entry_at",
    "guard_each",
    "harden_chat",
    "http_reply",
    "in_short",
    "is_same_prompt",
    "known_table",
    "printing_as",
    "report_gap",
    "stored_mean",
    "text_of",
    "texts_in",
    "with_entry",
    "with_texts",
    "without_limits",
    "written",
]
