"""Text that acts below the prompt: chat-template tokens and invisible tag characters."""

import re

from cfe_guard._base._text import encodable

CHAT_TOKEN = re.compile(
    r"<(?:[|｜][^\s<>|｜]{1,40}[|｜]|/?s|[be]os|pad|(?:start|end)_of_turn|extra_id_\d{1,3}"
    r"|</?SYS>|\|\w{1,20}|\w{1,20}\|)>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS)\]"
)
# The flags of England, Scotland and Wales are the one honest use of tag characters.
FLAG_EMOJI = re.compile("\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f")
_TAG_CHARACTERS = re.compile(f"({FLAG_EMOJI.pattern})|[\U000e0000-\U000e007f]+")
_INERT = str.maketrans("<>[]", "‹›⟦⟧")


def defang(text: str) -> str:
    """Disarm what acts below the prompt, where a fence can't hold it. The rest is unchanged."""
    if not text.isascii():
        text = _TAG_CHARACTERS.sub(lambda match: match[1] or "\ufffd", encodable(text))
    return CHAT_TOKEN.sub(lambda match: match[0].translate(_INERT), text)
