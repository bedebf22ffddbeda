"""The example under the real trainer. It runs where TRL is installed."""

import runpy
from pathlib import Path

import pytest


def test_only_the_unguarded_policy_learns_the_trick(capsys):
    pytest.importorskip("trl")
    runpy.run_path(str(Path(__file__).parents[2] / "examples/reward_grpo.py"), run_name="__main__")
    unguarded, guarded = capsys.readouterr().out.split("\nGuarded\n")
    assert ": obviously" in unguarded
    assert ": obviously" not in guarded
    assert "cfe_guard/judged/withheld" in guarded
