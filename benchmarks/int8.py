"""Granite 3.3 and SmolLM3 with a byte a weight, for an x86 CPU without bf16. Needs gcc.

Sequences of different lengths share each matrix product, so writing costs no more than reading.
"""

import ctypes
import json
import subprocess
import tempfile
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors import safe_open
from torch.nn import functional

with tempfile.TemporaryDirectory() as _folder:
    _FLAGS = ["-O3", "-march=native", "-ffast-math", "-fno-strict-aliasing", "-shared", "-fPIC"]
    _SOURCE = Path(__file__).with_suffix(".c")
    subprocess.run(["gcc", *_FLAGS, _SOURCE, "-o", f"{_folder}/int8.so", "-lm"], check=True)
    _KERNELS = ctypes.CDLL(f"{_folder}/int8.so")


def _run(kernel: str, *args: torch.Tensor | int) -> None:
    getattr(_KERNELS, kernel)(
        *(arg if isinstance(arg, int) else ctypes.c_void_p(arg.data_ptr()) for arg in args)
    )


class Linear:
    def __init__(self, weight: torch.Tensor) -> None:
        self.outputs, size = weight.shape
        self.scales = torch.zeros(self.outputs + -self.outputs % 32)
        self.packed = torch.zeros(len(self.scales), size + size // 32, dtype=torch.int8)
        _run("pack", weight.float(), self.outputs, size, self.packed, self.scales)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        result = torch.empty(len(rows), width := len(self.scales))
        _run("multiply", rows.contiguous(), *rows.shape, self.packed, self.scales, width, result)
        return result[:, : self.outputs]


class Sequence:
    """Tokens, and the keys and values of the first `done` of them."""

    def __init__(self, tokens: list[int], memory: torch.Tensor, done: int) -> None:
        self.tokens, self.memory, self.done = tokens, memory, done


class Model:
    def __init__(self, name: str) -> None:
        folder = Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]))
        self.config = config = json.loads((folder / "config.json").read_text())
        files = [safe_open(path, "pt") for path in folder.glob("*.safetensors")]
        where = {key: file for file in files for key in file.keys()}  # noqa: SIM118

        def load(*keys: str) -> torch.Tensor:
            names = [f"model.{key}.weight" for key in keys]
            return torch.cat([where[name].get_tensor(name) for name in names])

        self.embedding = load("embed_tokens")
        self.head, self.norm = Linear(self.embedding), load("norm").float()
        self.layers = [
            (
                load(f"layers.{n}.input_layernorm").float(),
                Linear(load(*(f"layers.{n}.self_attn.{part}_proj" for part in "qkv"))),
                Linear(load(f"layers.{n}.self_attn.o_proj")),
                load(f"layers.{n}.post_attention_layernorm").float(),
                Linear(load(f"layers.{n}.mlp.gate_proj", f"layers.{n}.mlp.up_proj")),
                Linear(load(f"layers.{n}.mlp.down_proj")),
            )
            for n in range(config["num_hidden_layers"])
        ]
        self.heads, self.groups = config["num_attention_heads"], config["num_key_value_heads"]
        self.width = config["hidden_size"] // self.heads
        self.rates = config["rope_theta"] ** (-torch.arange(0, self.width, 2) / self.width)

    def memory(self, room: int) -> torch.Tensor:
        return torch.empty(len(self.layers), 2, self.groups, room, self.width)

    def step(self, batch: list[Sequence]) -> torch.Tensor:
        """Read each sequence's new tokens, and give the logits of the one that follows."""
        config, residual = self.config, self.config.get("residual_multiplier", 1)
        sizes = [len(each.tokens) - each.done for each in batch]
        tokens = [token for each in batch for token in each.tokens[each.done :]]
        places = torch.cat([torch.arange(each.done, len(each.tokens)) for each in batch])
        angles = (places[:, None] * self.rates).repeat(1, 2)[:, None]
        cos, sin = angles.cos(), angles.sin()
        state = self.embedding[tokens].float() * config.get("embedding_multiplier", 1)
        turns = config.get("no_rope_layers") or [1] * len(self.layers)
        for n, (norm, qkv, out, second_norm, gate_up, down) in enumerate(self.layers):
            parts = qkv(self._normed(state, norm)).view(len(tokens), -1, self.width)
            if turns[n]:
                turned = parts[:, : -self.groups]
                low, high = turned.chunk(2, -1)
                turned.copy_(turned * cos + torch.cat([-high, low], -1) * sin)
            pairs = zip(batch, parts.split(sizes), strict=True)
            state.add_(out(torch.cat([self._attend(n, *pair) for pair in pairs])), alpha=residual)
            gate, up = gate_up(self._normed(state, second_norm)).chunk(2, -1)
            state.add_(down(functional.silu(gate).mul_(up)), alpha=residual)
        for each in batch:
            each.done = len(each.tokens)
        last = state[torch.tensor(sizes).cumsum(0) - 1]
        return self.head(self._normed(last, self.norm)) / config.get("logits_scaling", 1)

    def _normed(self, state: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(state, weight.shape, weight, self.config["rms_norm_eps"])

    def _attend(self, layer: int, sequence: Sequence, parts: torch.Tensor) -> torch.Tensor:
        start, end, new = sequence.done, len(sequence.tokens), len(parts)
        query, key, value = parts.transpose(0, 1).split([self.heads, self.groups, self.groups])
        memory = sequence.memory[layer, :, :, :end]
        memory[0, :, start:], memory[1, :, start:] = key, value
        query = query * self.config.get("attention_multiplier", self.width**-0.5)
        scores = query.reshape(self.groups, -1, self.width) @ memory[0].transpose(1, 2)
        if new > 1:
            future = torch.full((new, new), -torch.inf).triu(1)
            scores.view(self.heads, new, end)[:, :, start:] += future
        mixed = scores.softmax(-1) @ memory[1]
        return mixed.view(self.heads, new, -1).transpose(0, 1).reshape(new, -1)
