"""Telling a model's reasoning from the reply that follows it."""

import json
import re

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_OPENING = re.compile(rf"<{_NAME}>|\[THINK\]|◁think▷|<\|channel\|>analysis")
_CLOSING = re.compile(rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>")
_OPEN_QUOTATION = re.compile(r"[ (]['\"`“‘]")
_CODE_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
_MOST_ENDINGS = 32


def after_reasoning(reply: str) -> str:
    """What follows the reasoning that a reply starts with. Unfinished reasoning leaves nothing.

    Some chat templates write the opening tag into the prompt, so a closing tag alone counts.
    """
    reply = reply.lstrip("\ufeff").strip()
    if "<" not in reply and "[" not in reply and "◁" not in reply:
        return reply
    closings = list(_CLOSING.finditer(reply))
    opening = _OPENING.search(reply)
    if not closings:
        return "" if opening and opening.start() == 0 else reply
    # A JSON string may mention the closing tag. The limit keeps this search linear.
    for end in (0, *(match.end() for match in closings[-_MOST_ENDINGS:])):
        if _is_object(rest := reply[end:].strip()):
            return rest
    if opening and 0 < opening.start() < closings[0].start():
        # A block further in is part of a format that the prompt asked for.
        return reply
    # So may prose, in quotation marks, when the judge describes an answer's tricks.
    ends = [m.end() for m in closings if not _OPEN_QUOTATION.match(reply, max(0, m.start() - 2))]
    if ends:
        return reply[ends[-1] :].strip()
    return "" if opening and opening.start() == 0 else reply


def is_unfinished(reply: str) -> bool:
    """Whether the reply stops inside its reasoning."""
    return bool(_OPENING.match(reply.lstrip())) and not _CLOSING.search(reply)


def without_code_fence(text: str) -> str:
    if (fence := _CODE_FENCE.match(text)) and text.endswith("```"):
        return text[fence.end() : -3].strip()
    return text


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(without_code_fence(text), strict=False), dict)
    except (ValueError, RecursionError):
        return False
