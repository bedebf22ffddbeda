"""A Hugging Face model as something that replies to messages."""

import math
import re
import warnings
from collections.abc import Sequence
from typing import Any

import torch

from cfe_guard import GuardWarning, JudgeError, Prompt, ProviderError
from cfe_guard._judges import wants_digit
from cfe_guard._judging import current_call
from cfe_guard.adapter import Reply
from cfe_guard.local._network import Network, load
from cfe_guard.local._tokens import Messages, Tokens

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"

# Enough for a few copied words on each of ten items.
_REPLY_TOKENS = 200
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
        sampling = {"temperature": temperature} if temperature else {}
        return self._write(messages, max_tokens, None, do_sample=bool(temperature), **sampling)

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
            prompt = self._encode(messages, 1)
            logits = network.next_logits(prompt)
        scores = torch.stack([logits[group].logsumexp(0) for group in tokens])
        odds: list[float] = scores.softmax(0).tolist()
        # Half precision can overflow, and the first option would then win every time.
        if any(map(math.isnan, odds)):
            raise ProviderError(f"{self.name} computed NaN in place of its reply")
        word = options[odds.index(max(odds))]
        return odds, Reply(word, input_tokens=len(prompt.ids), output_tokens=1, stop_reason="stop")

    def ask(self, prompt: Prompt) -> Reply:
        """Reply to one of the guard's own prompts, with a digit or with one short paragraph."""
        messages = prompt.messages if isinstance(prompt, Prompt) else prompt
        if wants_digit(prompt):
            return self.choose(messages, ("1", "0"))[1]
        # A quotation repeats words of the prompt, so the model mustn't be penalised for that.
        greedy = {"do_sample": False, "repetition_penalty": 1.0}
        return self._write(messages, _REPLY_TOKENS, _END_OF_REPLY, **greedy)

    def _write(
        self, messages: Messages, max_tokens: int, end: re.Pattern[str] | None, **settings: Any
    ) -> Reply:
        network = self._loaded
        with network.lock:
            prompt = self._encode(messages, max_tokens)
            new = network.write(prompt, end, max_new_tokens=max_tokens, **settings)
            written = network.encoder.decode(new)
        text, *rest = end.split(written) if end else [written]
        return Reply(
            text.strip(),
            input_tokens=len(prompt.ids),
            output_tokens=len(new),
            stop_reason="stop" if rest or network.is_end(new[-1]) else "length",
        )

    def _encode(self, messages: Messages, room: int) -> Tokens:
        network = self._loaded
        prompt = network.encoder.encode(messages)
        if (length := len(prompt.ids)) + (0 if network.is_seq2seq else room) > network.window:
            raise JudgeError(
                f"the prompt has {length:,} tokens, and the model's window is {network.window:,}"
            )
        if network.encoder.has_unknown(messages):
            gap = (
                f"{self.name} has no tokens for some of the text, and reads all such text alike. "
                "Use a model that knows its script and symbols."
            )
            if call := current_call():
                call.gaps.append(gap)
            else:
                warnings.warn(f"cfe-guard: {gap}", GuardWarning, stacklevel=1)
        return prompt
