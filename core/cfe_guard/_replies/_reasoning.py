"""Telling a model's reasoning from the reply that follows it."""

import json
import re

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
_OPENS = (
    rf"<\|?(?:(?:begin|start)_(?:of_)?)?{_NAME}(?:_start)?\|?>"
    r"|(?-i:\[THINK\])|◁think▷|<\|channel\|>analysis"
)
_CLOSES = (
    rf"<\|?(?:(?:/|end_(?:of_)?){_NAME}|{_NAME}_end)\|?>"
    r"|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>"
)
_OPENING = re.compile(_OPENS, re.IGNORECASE)
_CLOSING = re.compile(_CLOSES, re.IGNORECASE)
# A tag in quotation marks, or amid a sentence ("it has a <think> tag"), opens nothing.
_BLOCK = re.compile(
    rf"(?=[<\[◁])(?<!['\"`“‘(])(?!(?<=\w )(?:{_OPENS})[ .,;)/])"
    rf"(?P<opening>{_OPENS}).*?(?:(?P<closing>{_CLOSES})|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_OPEN_QUOTATION = re.compile(r"[ (]['\"`“‘]")
_CODE_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
_MOST_ENDINGS = 32


def after_reasoning(reply: str) -> str:
    """The reply less its reasoning. Unfinished reasoning leaves nothing."""
    return finished(reply) or ""


def finished(reply: str) -> str | None:
    """The reply less its reasoning, or `None` if it stops inside its reasoning.

    Some chat templates write the opening tag into the prompt, so a closing tag alone counts.
    """
    reply = reply.lstrip("\ufeff").strip()
    closings = list(_CLOSING.finditer(reply))
    opening = _OPENING.search(reply)
    if not (closings or opening):
        return reply
    # A JSON string may mention the tags. The limit keeps this search linear.
    for end in (0, *(match.end() for match in closings[-_MOST_ENDINGS:])):
        if _is_object(rest := reply[end:].strip()):
            return rest
    # So may prose, in quotation marks, when the judge describes an answer's tricks.
    ends = [m.end() for m in closings if not _OPEN_QUOTATION.match(reply, max(0, m.start() - 2))]
    if ends and not (opening and 0 < opening.start() < closings[0].start()):
        reply = reply[ends[-1] :].strip()
    elif opening and opening.start() == 0:
        return None
    return _without_blocks(reply) if _OPENING.search(reply) else reply


def _without_blocks(text: str) -> str | None:
    """Drop reasoning that starts further in. `None` if it never ends."""
    if not all(block["closing"] for block in _BLOCK.finditer(text)):
        return None
    # A <reasoning> block there is part of a format that the prompt asked for, and a host parses.
    return _BLOCK.sub(lambda m: m[0] if "reasoning" in m["opening"].lower() else "\n", text).strip()


def without_code_fence(text: str) -> str:
    if (fence := _CODE_FENCE.match(text)) and text.endswith("```"):
        return text[fence.end() : -3].strip()
    return text


def _is_object(text: str) -> bool:
    if not text.endswith(("}", "```")):
        return False
    try:
        return isinstance(json.loads(without_code_fence(text), strict=False), dict)
    except (ValueError, RecursionError):
        return False
