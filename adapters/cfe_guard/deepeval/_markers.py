"""DeepEval's file markers: `[DEEPEVAL:IMAGE:path]` in a prompt sends that file to the judge."""

import re

from cfe_guard.deepeval._private import is_attached

_MARKER = re.compile(r"\[(DEEPEVAL:(?:IMAGE|PDF):)(?=([^\]\n]{1,256})\]|)")


def disarm(text: str) -> str:
    """Break every marker but those of the `MLLMImage` objects that the user's own code made."""
    if "[DEEPEVAL:" not in text:
        return text
    return _MARKER.sub(lambda m: m[0] if m[2] and is_attached(m[2]) else f"⟦{m[1]}", text)


def has_marker(text: str) -> bool:
    return _MARKER.search(text) is not None
