"""A Hugging Face model as something that replies to messages."""

import re
import warnings
from collections.abc import Sequence

import torch

from cfe_guard import GuardWarning, JudgeError, Prompt
from cfe_guard.adapter import Reply, current_call, wants_digit
from cfe_guard.local._network import Network, load
from cfe_guard.local._tokens import Messages

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"

_QUOTATION_TOKENS = 64
# After a blank line, a small model explains itself or invents another example. One that follows
# a colon only leads up to the reply.
_END_OF_REPLY = re.compile(r"(?<=[^:\s])[ \t]*\n[ \t]*\n")


class LocalModel:
    """A seq2seq or chat model, by its Hugging Face name or folder. It loads on first use.

    It can be a guard's `checker`. A prompt beyond its window raises `JudgeError`: nothing is cut.
    """

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"LocalModel({self.name!r})"

    @property
    def fingerprint(self) -> str:
        return self.name

    @property
    def _loaded(self) -> Network:
        return load(self.name)

    def generate(
        self, messages: Messages, *, max_tokens: int = 64, temperature: float = 0.0
    ) -> Reply:
        """Reply to a text, or to chat messages with `role` and `content`."""
        network = self._loaded
        sampling = {"temperature": temperature} if temperature else {}
        with network.lock:
            ids = self._encode(messages, max_tokens)
            new = network.write(ids, max_tokens, do_sample=bool(temperature), **sampling)
            text = network.encoder.decode(new)
        return _reply(text, ids, new, is_whole=network.is_end(new[-1]))

    def choose(self, messages: Messages, options: Sequence[str]) -> tuple[list[float], Reply]:
        """The probability of each option as the reply's first word, and the likeliest as a reply.

        It takes one forward pass, and a model too small to keep to a format can still do it.
        """
        network = self._loaded
        with network.lock:
            tokens = [
                sorted({network.encoder.first_token(form) for form in (word, word.capitalize())})
                for word in options
            ]
            if len({i for group in tokens for i in group}) < sum(map(len, tokens)):
                raise ValueError(f"{self.name} starts two of {list(options)} with the same token")
            ids = self._encode(messages, 1)
            logits = network.next_logits(ids)
        scores = torch.stack([logits[group].logsumexp(0) for group in tokens])
        odds: list[float] = scores.softmax(0).tolist()
        word = options[odds.index(max(odds))]
        return odds, Reply(word, input_tokens=len(ids), output_tokens=1, stop_reason="stop")

    def ask(self, prompt: Prompt) -> Reply:
        """Reply to one of the guard's own prompts, with a digit or with one short paragraph."""
        messages = prompt.messages if isinstance(prompt, Prompt) else prompt
        if wants_digit(prompt):
            return self.choose(messages, ("1", "0"))[1]
        network = self._loaded
        with network.lock:
            ids = self._encode(messages, _QUOTATION_TOKENS)
            new = network.copy(ids, _QUOTATION_TOKENS, lambda s: bool(_END_OF_REPLY.search(s)))
            text, *rest = _END_OF_REPLY.split(network.encoder.decode(new))
        return _reply(text, ids, new, is_whole=bool(rest) or network.is_end(new[-1]))

    def _encode(self, messages: Messages, room: int) -> list[int]:
        network = self._loaded
        ids = network.encoder.encode(messages)
        if len(ids) + (0 if network.is_seq2seq else room) > network.window:
            raise JudgeError(
                f"the prompt has {len(ids):,} tokens, and the model's window is {network.window:,}"
            )
        if network.encoder.has_unknown(messages):
            self._report_unknown_text()
        return ids

    def _report_unknown_text(self) -> None:
        gap = (
            f"{self.name} has no tokens for some of the text, and reads all such text alike. "
            "Use a model that knows its script and symbols."
        )
        if call := current_call():
            call.gap(gap)
        else:
            warnings.warn(f"cfe-guard: {gap}", GuardWarning, stacklevel=1)


def _reply(text: str, ids: list[int], new: list[int], *, is_whole: bool) -> Reply:
    return Reply(
        text.strip(),
        input_tokens=len(ids),
        output_tokens=len(new),
        stop_reason="stop" if is_whole else "length",
    )
