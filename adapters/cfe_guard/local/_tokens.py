"""Turning chat messages into one model's tokens."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from jinja2 import TemplateError

from cfe_guard._base import encodable
from cfe_guard._judges import is_hardened

Messages: TypeAlias = str | Sequence[Mapping[str, str]]

# Added tokens that aren't flagged as special can still steer a model: <think>, <tool_call>.
_MARKUP = re.compile(r"[^\w\s].*\w.*[^\w\s]")
_FENCE_TAG = re.compile(r'</?untrusted_\w+ id="\w+">')
_PROBE = "Keep to the point."


class Tokens(NamedTuple):
    ids: list[int]
    system: str
    """The prompt's system message, or an empty string."""


class Encoder:
    """A tokenizer, and what its chat template can and can't do."""

    def __init__(self, tokenizer: Any, *, is_seq2seq: bool) -> None:
        self.tokenizer = tokenizer
        self._is_chat = bool(tokenizer.chat_template) and not is_seq2seq

    def encode(self, messages: Messages) -> Tokens:
        turns = _turns(messages)
        if is_hardened("\n\n".join(turn["content"] for turn in turns)):
            turns = [turn | {"content": self._inert(turn["content"])} for turn in turns]
        text = self._chat(turns) if self._is_chat else "\n\n".join(t["content"] for t in turns)
        system = "".join(turn["content"] for turn in turns if turn["role"] == "system")
        return Tokens(self._ids(text, add_special_tokens=not self._is_chat), system)

    def has_unknown(self, messages: Messages) -> bool:
        """Whether some of the text maps to the unknown token. The guard's own tags don't count."""
        if (unknown := self.tokenizer.unk_token_id) in (None, self.tokenizer.eos_token_id):
            return False
        return any(unknown in self._ids(_FENCE_TAG.sub("", t["content"])) for t in _turns(messages))

    def first_token(self, word: str) -> int:
        ids = self._ids(word)
        # Some tokenizers put a bare space before a digit.
        return next((i for i in ids if self.tokenizer.decode([i]).strip()), ids[0])

    def decode(self, ids: Sequence[int]) -> str:
        text: str = self.tokenizer.decode(ids, skip_special_tokens=True)
        return text

    def _ids(self, text: str, *, add_special_tokens: bool = False) -> list[int]:
        ids: list[int] = self.tokenizer.encode(
            text, add_special_tokens=add_special_tokens, verbose=False
        )
        return ids

    def _chat(self, turns: list[dict[str, str]]) -> str:
        if len(turns) > 1 and turns[0]["role"] == "system" and not self._has_system_role:
            system, first, *rest = turns
            turns = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
        text = self._render(turns)
        # Some templates open a reasoning block whatever they are told.
        return f"{text}\n</think>\n\n" if text.rstrip().endswith("<think>") else text

    def _render(self, turns: list[dict[str, str]]) -> str:
        text: str = self.tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=False, thinking=False
        )
        return text

    @cached_property
    def _has_system_role(self) -> bool:
        """Some templates refuse a system message, and some drop it without a word."""
        turns = [{"role": "system", "content": _PROBE}, {"role": "user", "content": "Hello"}]
        try:
            return _PROBE in self._render(turns)
        except TemplateError:
            return False

    @cached_property
    def _control_tokens(self) -> dict[int, str]:
        added = self.tokenizer.added_tokens_decoder.items()
        found = {i: t.content for i, t in added if t.special or _MARKUP.fullmatch(t.content)}
        found.pop(self.tokenizer.unk_token_id, None)
        return found | {self.tokenizer.eos_token_id: self.tokenizer.eos_token}

    def _inert(self, text: str) -> str:
        """Space out whatever the tokenizer would read as one of its control tokens."""
        pieces, position = [], 0
        for start, end in self._control_spans(text):
            pieces += [text[position:start], " ".join(text[start:end])]
            position = end
        return "".join([*pieces, text[position:]])

    def _control_spans(self, text: str) -> list[tuple[int, int]]:
        if not self.tokenizer.is_fast:  # which gives no offsets
            literals = "|".join(map(re.escape, filter(None, self._control_tokens.values())))
            return [match.span() for match in re.finditer(literals, text)]
        # By offset and not by spelling, since a normaliser may turn full-width text into one.
        found = self.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        tokens = zip(found["input_ids"], found["offset_mapping"], strict=True)
        return [span for token, span in tokens if token in self._control_tokens]


def _turns(messages: Messages) -> list[dict[str, str]]:
    turns = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
    return [{**turn, "content": encodable(turn["content"])} for turn in turns]
