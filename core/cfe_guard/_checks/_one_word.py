"""Questions for the checker whose reply is one word. `None` means that it gave no such word."""

import re

from cfe_guard._base import Steps, Text
from cfe_guard._checks._review import Review
from cfe_guard._types import Prompt


def yes_or_no(review: Review, prompt: Prompt) -> Steps[bool | None]:
    reply = Text((yield from review.ask(prompt)) or "")
    return {"yes": True, "no": False}.get("".join(reply.tokens[:1]))


def choice(review: Review, prompt: Prompt, key: str, *words: str) -> Steps[str | None]:
    """For a prompt that asks for JSON such as `{"key": "word"}`."""
    reply = yield from review.ask(prompt)
    either = "|".join(words)
    said = re.search(rf'"{key}"\s*:\s*"({either})"', reply or "")
    return said[1] if said else None
