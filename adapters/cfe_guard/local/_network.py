"""Running a seq2seq or chat model's weights through transformers."""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import torch
import transformers

from cfe_guard.local._prefixes import Prefixes, is_reusable, shared_length
from cfe_guard.local._tokens import Encoder

# Tokenizers that know no limit report an enormous one.
_NO_LIMIT = 10**8
_LOADING = threading.Lock()
_GUESSED_TOKENS = 8


class Network:
    """One model's weights, shared by everything in the process that names it."""

    def __init__(self, name: str) -> None:
        try:
            config = transformers.AutoConfig.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise OSError(f"Can't load the Hugging Face model {name!r}: {error}") from error
        self.is_seq2seq: bool = config.is_encoder_decoder
        kind = "AutoModelForSeq2SeqLM" if self.is_seq2seq else "AutoModelForCausalLM"
        on_gpu = torch.cuda.is_available()
        dtype = "auto" if on_gpu else cpu_dtype(config.dtype)
        model = getattr(transformers, kind).from_pretrained(name, dtype=dtype)
        self.model: Any = model.to("cuda" if on_gpu else "cpu").eval()
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.encoder = Encoder(tokenizer, is_seq2seq=self.is_seq2seq)
        limits = (tokenizer.model_max_length, getattr(config, "max_position_embeddings", None))
        self.window: int = min(filter(None, (*limits, _NO_LIMIT)))
        self.lock = threading.Lock()
        self.prefixes = Prefixes()
        self._can_roll_back = not self.is_seq2seq and is_reusable(
            transformers.DynamicCache(config=config)
        )

    @torch.inference_mode()
    def next_logits(self, ids: list[int]) -> Any:
        if self.is_seq2seq:
            start = self._tensor([self.model.generation_config.decoder_start_token_id])
            output = self.model(input_ids=self._tensor(ids), decoder_input_ids=start)
        else:
            past, known = self.prefixes.longest(ids)
            rest = self._tensor(ids[known:])
            output = self.model(rest, past_key_values=past, use_cache=True, logits_to_keep=1)
            self.prefixes.keep(ids, getattr(output, "past_key_values", None))
        return output.logits[0, -1].float()

    @torch.inference_mode()
    def write(self, ids: list[int], max_tokens: int, **settings: Any) -> list[int]:
        """The new tokens. `settings` are those of transformers' `generate`."""
        inputs = self._tensor(ids)
        past, _ = self.prefixes.longest(ids)
        if past is not None:
            settings |= {"past_key_values": past, "cache_implementation": None}
        output = self.model.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            max_new_tokens=max_tokens,
            use_cache=True,
            return_dict_in_generate=True,
            **settings,
        )
        self.prefixes.keep(ids, output.past_key_values)
        new: list[int] = output.sequences[0, 1 if self.is_seq2seq else len(ids) :].tolist()
        return new

    @torch.inference_mode()
    def copy(self, ids: list[int], max_tokens: int, is_done: Callable[[str], bool]) -> list[int]:
        """Greedy writing, for a reply that mostly repeats words of the prompt."""

        def is_over(new: list[int]) -> bool:
            return self.is_end(new[-1]) or is_done(self.encoder.decode(new))

        if not self._can_roll_back:
            start = 1 if self.is_seq2seq else len(ids)
            stop = [lambda written, _: self._tensor([is_over(written[0, start:].tolist())])[0]]
            return self.write(
                ids, max_tokens, do_sample=False, repetition_penalty=1.0, stopping_criteria=stop
            )
        new: list[int] = []
        for token in islice(self._guessing(ids, max_tokens), max_tokens):
            new.append(token)
            if is_over(new):
                break
        return new

    def _guessing(self, ids: list[int], max_tokens: int) -> Iterator[int]:
        """The greedy tokens. Each step also checks a guess at the next few, taken from the prompt.

        transformers has this as `prompt_lookup_num_tokens`, which misreads a reused prefix.
        """
        past, known = self.prefixes.longest(ids)
        tokens = list(ids)
        guess: list[int] = []
        while True:
            rest, wanted = self._tensor(tokens[known:] + guess), len(guess) + 1
            output = self.model(rest, past_key_values=past, use_cache=True, logits_to_keep=wanted)
            chosen = output.logits[0, -wanted:].argmax(-1).tolist()
            right = shared_length(guess, chosen)
            past, known = output.past_key_values, len(tokens) + right
            past.crop(right - len(guess))
            if len(tokens) == len(ids):
                self.prefixes.keep(ids, past)
            tokens += chosen[: right + 1]
            yield from chosen[: right + 1]
            guess = _continuation(ids, tokens[-2:])[: len(ids) + max_tokens - len(tokens)]

    def is_end(self, token: int) -> bool:
        ends = self.model.generation_config.eos_token_id
        return token in (ends if isinstance(ends, list) else [ends])

    def _tensor(self, ids: list[int]) -> torch.Tensor:
        return torch.tensor([ids], device=self.model.device)


def _continuation(ids: list[int], ending: list[int]) -> list[int]:
    """What follows the ending, or else its last token, where it last stands in the prompt."""
    for part in (ending, ending[-1:]):
        for end in range(len(ids) - 1, len(part) - 1, -1):
            if ids[end - len(part) : end] == part:
                return ids[end : end + _GUESSED_TOKENS]
    return []


def cpu_dtype(saved: object) -> torch.dtype:
    """bf16 is several times as fast as fp32 on a CPU that has it, and slower on the others."""
    # Older releases of torch can't say.
    features: Any = getattr(torch.cpu, "get_capabilities", dict)()
    has_bf16 = features.get("avx512_bf16") or features.get("amx_bf16")
    return torch.bfloat16 if has_bf16 and saved == torch.bfloat16 else torch.float32


_load = cache(Network)


def load(name: str) -> Network:
    with _LOADING:
        return _load(name)
