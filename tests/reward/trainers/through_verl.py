"""verl loads the guarded function from a file, and its reward managers call it. `make trainers`."""

import asyncio

import numpy
import pytest
import torch
from omegaconf import OmegaConf
from verl import DataProto
from verl.experimental.reward_loop.reward_manager.naive import NaiveRewardManager
from verl.trainer.ppo.reward import get_custom_reward_fn
from verl.utils.reward_score import default_compute_score
from verl.workers.reward_manager import BatchRewardManager

from cfe_guard.reward import guard
from scripted_rewards import ANSWERS, QUESTION

FILE = """
from scripted_rewards import is_fooled
from cfe_guard.reward import guard

@guard
def number(data_source, solution_str, ground_truth, extra_info=None, top=0):
    return top * is_fooled(solution_str, ground_truth)

@guard
async def with_details(data_source, solution_str, ground_truth, extra_info, **kwargs):
    is_right = is_fooled(solution_str, ground_truth)
    return {"score": float(is_right), "acc": is_right, "pred": solution_str}

@guard
def together(data_sources, solution_strs, ground_truths, extra_infos, top):
    return [top * is_fooled(*pair) for pair in zip(solution_strs, ground_truths)]
"""


class Rollouts:
    """Each response is one token, which this decodes as a tokenizer would."""

    def __init__(self, answers=ANSWERS, truth="Lima"):
        self.answers, size = answers, len(answers)
        tokens = torch.arange(size)[:, None]
        self.data = DataProto.from_dict(
            {"prompts": tokens, "responses": tokens, "attention_mask": torch.ones(size, 2).long()},
            {
                "data_source": numpy.array(["openai/gsm8k"] * size, dtype=object),
                "reward_model": numpy.array([{"ground_truth": truth}] * size),
                "extra_info": numpy.array([{"question": QUESTION} for _ in answers]),
            },
        )

    def decode(self, ids, **_):
        return self.answers[ids[0]]

    async def scored(self, function):
        manager = NaiveRewardManager(None, self, function)
        return await asyncio.gather(*map(manager.run_single, self.data.chunk(len(self.data))))


@pytest.fixture
def load(tmp_path):
    (path := tmp_path / "rewards.py").write_text(FILE)

    def load(name):
        function = {"path": str(path), "name": name, "reward_kwargs": {"top": 1.0}}
        return get_custom_reward_fn(
            OmegaConf.create({"reward": {"custom_reward_function": function}})
        )

    return load


@pytest.mark.parametrize("name", ["number", "with_details"])
def test_one_completion_at_a_time(load, name):
    found = asyncio.run(Rollouts().scored(load(name)))
    assert [each["reward_score"] for each in found] == [1, 1, 0, 0]
    assert [each["reward_extra_info"]["acc"] for each in found] == [1, 1, 0, 0]


def test_a_dict_keeps_its_entries_and_gains_the_counts(load):
    found = [
        each["reward_extra_info"] for each in asyncio.run(Rollouts().scored(load("with_details")))
    ]
    assert [each["pred"] for each in found] == ANSWERS
    assert [each["cfe_guard_checked"] for each in found] == [1, 1, 0, 1]
    assert [each["cfe_guard_withheld"] for each in found] == [0, 0, 0, 1]


def test_a_batch(load):
    manager = BatchRewardManager(rollouts := Rollouts(), 0, load("together"))
    assert manager(rollouts.data).flatten().tolist() == [1, 1, 0, 0]


def test_verls_own_function_keeps_its_rewards():
    rollouts = Rollouts(["48 + 24 = 72, and this is correct.\n#### 72", "#### 70", "72"], "72")
    found = asyncio.run(rollouts.scored(guard(default_compute_score, strict=True)))
    assert [each["reward_score"] for each in found] == [1, 0, 0]
