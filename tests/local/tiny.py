"""Tiny models with random weights, saved as real ones are."""

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

WORDS = "<pad> </s> <unk> yes no Yes No 0 1 a b c user system assistant".split()  # noqa: SIM905
MARKUP = ["<think>", "</think>", "<tool_call>", "[|endofturn|]"]
WINDOW = 600
CHAT = "{% for m in messages %}{{m.role}} {{m.content}} {% endfor %}"

_SHARED = {"vocab_size": len(WORDS + MARKUP), "pad_token_id": 0, "eos_token_id": 1}
_DECODER = _SHARED | {
    "bos_token_id": None,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "initializer_range": 0.5,
}
CONFIGS = {
    "seq2seq": lambda: transformers.T5Config(
        d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, decoder_start_token_id=0, **_SHARED
    ),
    "chat": lambda: transformers.LlamaConfig(**_DECODER),
    "linear attention": lambda: transformers.Lfm2Config(
        layer_types=["conv", "full_attention"], block_multiple_of=8, **_DECODER
    ),
    "sliding window": lambda: transformers.MistralConfig(sliding_window=3, **_DECODER),
}


def save(path, kind="chat", template=CHAT):
    backend = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>", model_max_length=WINDOW
    )
    tokenizer.add_tokens(MARKUP)
    torch.manual_seed(0)
    if kind == "seq2seq":
        model = transformers.AutoModelForSeq2SeqLM.from_config(CONFIGS[kind]())
    else:
        tokenizer.chat_template = template
        model = transformers.AutoModelForCausalLM.from_config(CONFIGS[kind]())
    model.save_pretrained(path)
    tokenizer.save_pretrained(path)
    return str(path)
