"""Running a seq2seq or chat model's weights through transformers."""

import operator
import re
import threading
from functools import cache
from itertools import takewhile
from typing import Any

import torch
import transformers
from transformers import DynamicCache, DynamicLayer

from cfe_guard.local._tokens import Encoder, Tokens

# Tokenizers that know no limit report an enormous one.
_NO_LIMIT = 10**8
_MOST_CACHES = 4
_LOADING = threading.Lock()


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
        # The last prompt under each system message, with its attention cache. On a CPU, reading
        # the checker's long instructions again would take most of a run's time.
        self.caches: dict[str, tuple[list[int], DynamicCache]] = {}

    @torch.inference_mode()
    def next_logits(self, prompt: Tokens) -> Any:
        output = self._generate(prompt, max_new_tokens=1, do_sample=False, output_logits=True)
        return output.logits[0][0]

    @torch.inference_mode()
    def write(self, prompt: Tokens, end: re.Pattern[str] | None, **settings: Any) -> list[int]:
        """The new tokens, up to a match of `end`. `settings` go to transformers' `generate`."""
        start = 1 if self.is_seq2seq else len(prompt.ids)

        def has_ended(written: Any, _: Any) -> torch.Tensor:
            found = end and end.search(self.encoder.decode(written[0, start:]))
            return torch.tensor([bool(found)], device=self.model.device)

        output = self._generate(prompt, stopping_criteria=[has_ended], **settings)
        return list(output.sequences[0, start:].tolist())

    def is_end(self, token: int) -> bool:
        ends = self.model.generation_config.eos_token_id
        return token in (ends if isinstance(ends, list) else [ends])

    def _generate(self, prompt: Tokens, **settings: Any) -> Any:
        earlier, past = self.caches.pop(prompt.system, ([], None))
        # The last token must run again, because its logits aren't kept.
        shared = sum(takewhile(bool, map(operator.eq, earlier, prompt.ids[:-1])))
        if past is not None and shared:
            past.crop(shared - past.get_seq_length())
            settings |= {"past_key_values": past, "cache_implementation": None}
        ids = torch.tensor([prompt.ids], device=self.model.device)
        settings |= {"use_cache": True, "return_dict_in_generate": True}
        output = self.model.generate(ids, attention_mask=torch.ones_like(ids), **settings)
        past = output.past_key_values
        # Sliding windows and linear attention forget or merge tokens, so they can't be cropped.
        if type(past) is DynamicCache and all(type(one) is DynamicLayer for one in past.layers):
            self.caches[prompt.system] = prompt.ids, past
            self.caches = dict(list(self.caches.items())[-_MOST_CACHES:])
        return output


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
