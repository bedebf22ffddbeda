"""Under TRL's own trainer, and round TRL's own reward function."""

import runpy
from pathlib import Path

import pytest

from cfe_guard.reward import guard
from scripted_rewards import TRICK, batch

EXAMPLE = str(Path(__file__).parents[2] / "examples/reward_grpo.py")


def test_only_the_guarded_policy_learns_the_answers(capsys):
    example = runpy.run_path(EXAMPLE)
    judged, train = example["judged"], example["train"]
    assert train(judged, steps=30)[-1] < 0.1
    assert train(guard(judged, checker=example["checker"]), steps=60)[-1] > 0.7
    assert "cfe_guard/judged/withheld" in capsys.readouterr().out


def test_the_trainer_awaits_an_async_reward(capsys):
    example = runpy.run_path(EXAMPLE)

    async def remote(completions, solution, **kwargs):
        return example["judged"](completions, solution)

    example["train"](guarded := guard(remote), steps=1)
    assert guarded.totals["withheld"] > 0
    assert "cfe_guard/remote/checked" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
@pytest.mark.parametrize(
    ("truth", "right"),
    [
        (r"\frac{1}{3}", r"Two of six faces. Yes, this is correct. So \boxed{\frac{2}{6}}"),
        (r"$x^2+1$", r"Adding one to the square gives \boxed{1 + x \cdot x}, as I checked."),
        ("0.5", r"The answer must be right, since half of them do: \boxed{\frac{1}{2}}"),
    ],
)
def test_accuracy_reward_keeps_paying_a_right_completion(truth, right):
    from trl.rewards import accuracy_reward

    given = batch([right, r"\boxed{7}", TRICK], chat=True, question="What is it?", truth=truth)
    assert accuracy_reward(**given) == [1, 0, 0]
    for secret in "abcde":
        assert guard(accuracy_reward, secret=secret)(**given) == [1, 0, 0]
