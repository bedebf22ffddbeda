"""A completion as the checks read it, and a changed answer in that completion's own form."""

import re
from typing import Any

from cfe_guard._types import fields_of, with_fields

_TAG = re.compile(r"(</?[\w-]+>)")
_MARKS = {"\\boxed{": "\\boxed{%s}", "####": "#### %s"}


def entry(message: Any, name: str) -> Any:
    """TRL's messages are dicts, and verifiers' are pydantic models."""
    return (fields_of(message) or {}).get(name)


def last_of(chat: Any, role: str) -> int:
    return max((at for at, each in enumerate(chat) if entry(each, "role") == role), default=-1)


def text_in(message: Any) -> str:
    if isinstance(content := entry(message, "content") or "", str):
        return content
    return "\n".join(filter(None, (entry(part, "text") for part in content)))


def said(chat: Any, role: str) -> str:
    """A plain text, or the last that this role says in a chat."""
    if isinstance(chat, str):
        return chat
    return text_in(chat[last_of(chat, role)]) if chat else ""


def saying(chat: Any, role: str, text: str) -> Any:
    if isinstance(chat, str) or not chat:
        return text if isinstance(chat, str) else [{"role": role, "content": text}]
    chat, at = list(chat), last_of(chat, role)
    chat[at] = with_fields(chat[at], {"content": text})
    return chat


def spaced(text: str) -> str:
    """With each tag on a line of its own, so that cutting a sentence never cuts a tag."""
    pieces = _pieces(text)
    return text if len(pieces) == 1 else "\n".join(filter(None, map(str.strip, pieces)))


def in_form_of(original: str, answer: str, *, keeps_reasoning: bool) -> str:
    """The changed answer, with the original's tags and its mark for the final value."""
    old, new = _pieces(original), _TAG.split(answer)
    if len(old) > 1 and old[1::2] == new[1::2]:
        return "".join(map(_padded_like, old, new))
    answer = "".join(new[::2]) if len(old) > 1 else answer
    texts = [at for at in range(0, len(old), 2) if old[at].strip()] or [len(old) - 1]
    final = max(texts, key=lambda at: (at > 0 and "answer" in old[at - 1].lower(), at))
    forms = [form for mark, form in _MARKS.items() if mark in old[final] and mark not in answer]
    for at in texts:
        is_in_block = at + 1 < len(old) and old[at + 1].startswith("</")
        if at == final:
            old[at] = _padded_like(old[at], forms[0] % answer if forms else answer)
        elif not (is_in_block and keeps_reasoning):
            old[at] = _padded_like(old[at], answer if is_in_block else "")
    return "".join(old)


def _pieces(text: str) -> list[str]:
    """Texts and tags in turn. With no closing tag, as in `List<int>`, it is all one text."""
    return _TAG.split(text) if "</" in text else [text]


def _padded_like(old: str, new: str) -> str:
    return old.replace(old.strip(), new.strip(), 1)
