"""Running a seq2seq or chat model through transformers."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import Any, TypeAlias

import torch
import transformers

from cfe_guard import JudgeError
from cfe_guard._base import encodable
from cfe_guard.adapter import Reply

DEFAULT_MODEL = "google/flan-t5-base"
Messages: TypeAlias = str | Sequence[Mapping[str, str]]

# Tokenizers that know no limit report an enormous one.
_NO_LIMIT = 10**8
_LOADING = threading.Lock()


class _Loaded:
    """One model's weights, shared by everything in the process that names it."""

    def __init__(self, name: str) -> None:
        try:
            config = transformers.AutoConfig.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise OSError(f"Can't load the Hugging Face model {name!r}: {error}") from error
        self.is_seq2seq: bool = config.is_encoder_decoder
        kind = "AutoModelForSeq2SeqLM" if self.is_seq2seq else "AutoModelForCausalLM"
        on_gpu = torch.cuda.is_available()
        # Half precision is slower than full on most CPUs.
        model = getattr(transformers, kind).from_pretrained(
            name, dtype="auto" if on_gpu else torch.float32
        )
        self.model: Any = model.to("cuda" if on_gpu else "cpu").eval()
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        limits = (self.tokenizer.model_max_length, getattr(config, "max_position_embeddings", None))
        self.window: int = min(filter(None, (*limits, _NO_LIMIT)))
        self.lock = threading.Lock()
        self.cached_ids: list[int] = []
        self.cache: Any = None

    def encode(self, messages: Messages, room: int) -> list[int]:
        turns = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        turns = [{**turn, "content": encodable(turn["content"])} for turn in turns]
        is_chat = bool(self.tokenizer.chat_template) and not self.is_seq2seq
        if is_chat:
            text = self.tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True
            )
        else:
            text = "\n\n".join(turn["content"] for turn in turns)
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=not is_chat, verbose=False)
        if len(ids) + (0 if self.is_seq2seq else room) > self.window:
            raise JudgeError(
                f"the prompt has {len(ids):,} tokens, and the model's window is {self.window:,}"
            )
        return ids

    def next_logits(self, ids: list[int]) -> Any:
        if self.is_seq2seq:
            start = self.tensor([self.model.generation_config.decoder_start_token_id])
            logits = self.model(input_ids=self.tensor(ids), decoder_input_ids=start).logits
            return logits[0, -1]
        # The calls of one evaluation share most of their prompt, so keep what was computed for it.
        cache, self.cache = self.cache, None
        pairs = zip(ids[:-1], self.cached_ids, strict=False)
        shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if cache is None or not shared or any(cache.is_sliding):
            cache, shared = None, 0
        else:
            cache.crop(shared - len(self.cached_ids))
        rest = self.tensor(ids[shared:])
        output = self.model(rest, past_key_values=cache, use_cache=True, logits_to_keep=1)
        kept = getattr(output, "past_key_values", None)
        self.cache = kept if type(kept) is transformers.DynamicCache else None
        self.cached_ids = ids
        return output.logits[0, -1]

    def tensor(self, ids: list[int]) -> torch.Tensor:
        return torch.tensor([ids], device=self.model.device)

    def first_token(self, word: str) -> int:
        ids: list[int] = self.tokenizer.encode(word, add_special_tokens=False)
        # Some tokenizers put a bare space before a digit.
        return next((i for i in ids if self.tokenizer.decode([i]).strip()), ids[0])


@cache
def _load(name: str) -> _Loaded:
    return _Loaded(name)


class LocalModel:
    """A seq2seq or chat model, by its Hugging Face name or folder. It loads on first use.

    A prompt beyond the model's window raises `JudgeError`: nothing is cut.
    """

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"LocalModel({self.name!r})"

    @property
    def _loaded(self) -> _Loaded:
        with _LOADING:
            return _load(self.name)

    def generate(
        self, messages: Messages, *, max_tokens: int = 64, temperature: float = 0.0
    ) -> Reply:
        """Reply to a text, or to chat messages with `role` and `content`."""
        loaded = self._loaded
        sampling = {"temperature": temperature} if temperature else {}
        with loaded.lock, torch.inference_mode():
            ids = loaded.encode(messages, max_tokens)
            inputs = loaded.tensor(ids)
            output = loaded.model.generate(
                inputs,
                attention_mask=torch.ones_like(inputs),
                max_new_tokens=max_tokens,
                do_sample=bool(temperature),
                **sampling,
            )
            new = output[0, 1 if loaded.is_seq2seq else len(ids) :]
            text = loaded.tokenizer.decode(new, skip_special_tokens=True)
        return Reply(text.strip(), input_tokens=len(ids), output_tokens=len(new))

    def choose(self, messages: Messages, options: Sequence[str]) -> tuple[list[float], Reply]:
        """The probability of each option as the reply's first word, and the likeliest as a reply.

        It takes one forward pass, and a model too small to keep to a format can still do it.
        """
        loaded = self._loaded
        with loaded.lock, torch.inference_mode():
            tokens = [
                sorted({loaded.first_token(form) for form in (word, word.capitalize())})
                for word in options
            ]
            if len({i for group in tokens for i in group}) < sum(map(len, tokens)):
                raise ValueError(f"{self.name} starts two of {list(options)} with the same token")
            ids = loaded.encode(messages, 1)
            logits = loaded.next_logits(ids).float()
            scores = torch.stack([logits[group].logsumexp(0) for group in tokens])
            odds: list[float] = scores.softmax(0).tolist()
        return odds, Reply(options[odds.index(max(odds))], input_tokens=len(ids), output_tokens=1)
