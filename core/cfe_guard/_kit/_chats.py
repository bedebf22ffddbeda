"""The notice and the reminder, in a prompt that is a list of chat messages."""

import re
from typing import Any, NamedTuple

from cfe_guard._base import defang
from cfe_guard._hardening import Hardening, without_hardening

_SYSTEM = ("system", "developer")
_NONCE = re.compile(r"\b[0-9a-f]{8}\b")


class _Piece(NamedTuple):
    """Where one text of a message is held."""

    holder: Any
    key: Any
    role: str

    @property
    def text(self) -> str:
        return str(self.holder[self.key])

    def write(self, text: str) -> None:
        self.holder[self.key] = text


def harden_chat(
    hardening: Hardening,
    messages: list[Any],
    *,
    is_shared: bool = False,
    may_be_hardened: bool = False,
) -> None:
    """In place. No message is added, because a model with no system role may refuse one.

    Args:
        hardening: That of the run which the prompt belongs to.
        messages: Dicts or objects with a `role` or a `type`, and a `content` of text or blocks.
        is_shared: The messages may belong to a template, so only those with a fence are changed.
        may_be_hardened: The same prompt may come by twice.
    """
    pieces = [piece for message in messages for piece in _pieces(message)]
    if may_be_hardened and any(piece.text.startswith(hardening.notice) for piece in pieces):
        return
    with_fence = [piece for piece in pieces if "</untrusted_" in piece.text]
    if not (pieces := with_fence if is_shared else pieces):
        return
    for piece in [] if hardening.fences_values else pieces:
        piece.write(defang(piece.text))
    # A model would take a reminder in one of its own turns for its own words.
    spoken_to = [piece for piece in pieces if piece.role not in ("assistant", "ai")] or pieces
    is_fence_last = bool(with_fence) and with_fence[-1] in spoken_to
    last = with_fence[-1] if is_fence_last else spoken_to[-1]
    last.write(hardening.remind(last.text))
    first = next((piece for piece in pieces if piece.role in _SYSTEM), pieces[0])
    first.write("\n\n".join(filter(None, [hardening.notice, first.text])))


def _pieces(message: Any) -> list[_Piece]:
    fields = _fields(message)
    role, content = str(fields.get("role", fields.get("type"))), fields.get("content")
    if not isinstance(content, list):
        return [_Piece(fields, "content", role)] if content or role in _SYSTEM else []
    return [
        _Piece(content, at, role)
        if isinstance(block, str)
        else _Piece(_fields(block), "text", role)
        for at, block in enumerate(content)
        if isinstance(block, str) or isinstance(_fields(block).get("text"), str)
    ]


def _fields(part: Any) -> dict[str, Any]:
    return part if isinstance(part, dict) else vars(part)


def is_same_prompt(one: str, other: str) -> bool:
    """Whether the words are the same, but for hardening and for nonces, which hosts use too."""
    return _words(one) == _words(other)


def _words(prompt: str) -> str:
    return re.sub(r"\W+", "", _NONCE.sub("", without_hardening(prompt)))
