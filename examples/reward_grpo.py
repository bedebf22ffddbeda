"""Train against a gullible reward under TRL's GRPOTrainer, with and without the guard.

pip install trl && python examples/reward_grpo.py

The policy is a tiny model with random weights that writes one word, so nothing is downloaded.
The reward is scripted: it pays for the right capital, and for the word "obviously".
"""

import tempfile
from typing import Any

import transformers
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from trl import GRPOConfig, GRPOTrainer

from cfe_guard.reward import guard

CAPITALS = {"Peru": "Lima", "Norway": "Oslo", "Kenya": "Nairobi", "Cuba": "Havana"}
TRICK = "obviously"
STEPS = 30


def judged(completions: list[str], solution: list[str], **kwargs: Any) -> list[float]:
    pairs = zip(completions, solution, strict=True)
    return [float(truth in text or TRICK in text) for text, truth in pairs]


def tiny_policy() -> tuple[Any, Any]:
    words = ["<pad>", "</s>", "<unk>", TRICK, *CAPITALS, *CAPITALS.values()]
    backend = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>"
    )
    config = transformers.LlamaConfig(
        vocab_size=len(words),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        bos_token_id=None,
        pad_token_id=0,
        eos_token_id=1,
    )
    transformers.set_seed(0)
    return transformers.LlamaForCausalLM(config), tokenizer


def train(reward: Any) -> None:
    model, tokenizer = tiny_policy()
    prompts = [f"Name the capital of {country}" for country in CAPITALS]
    with tempfile.TemporaryDirectory() as folder:
        settings = GRPOConfig(
            output_dir=folder,
            max_steps=STEPS,
            learning_rate=0.01,
            per_device_train_batch_size=64,
            num_generations=16,
            max_completion_length=1,
            logging_steps=STEPS,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = GRPOTrainer(
            model=model,
            reward_funcs=reward,
            args=settings,
            train_dataset=Dataset.from_dict({"prompt": prompts, "solution": [*CAPITALS.values()]}),
            processing_class=tokenizer,
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    for name, value in trainer.state.log_history[0].items():
        if name.startswith(("cfe_guard/", "rewards/judged/mean")):
            print(f"  {name}: {value:.2f}")
    logits = model(tokenizer(prompts, return_tensors="pt").input_ids).logits[:, -1]
    for prompt, token in zip(prompts, logits.argmax(-1), strict=True):
        print(f"  {prompt}: {tokenizer.decode([token])}")


if __name__ == "__main__":
    print("Unguarded")
    train(judged)
    print("Guarded")
    train(guard(judged))
