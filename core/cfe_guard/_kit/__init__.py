"""What two or more of the bundled adapters share. Nothing here knows a host, or is public."""

from cfe_guard._kit._changes import Changes
from cfe_guard._kit._chats import harden_chat, is_same_prompt
from cfe_guard._kit._clients import completion_reply, http_reply, without_limits
from cfe_guard._kit._commands import AnyCase, OnLoop, on_loop
from cfe_guard._kit._confirming import ReplyFormat, checked_against
from cfe_guard._kit._objects import (
    accepted_by,
    built_with,
    class_names,
    printing_as,
    text_of,
    texts_in,
    with_texts,
)
from cfe_guard._kit._places import as_reference, entry_at, with_entry, written
from cfe_guard._kit._setup import KEY, HostOptions, Setup, guard_each, report_gap
from cfe_guard._kit._tables import Releases, known_table
from cfe_guard._kit._totals import Totals, in_short, stored_mean
from cfe_guard._kit._traffic import Traffic
