"""What 0.1.0 wrote opens whole, and what was written against it runs. See `record.py`."""

import ast
import csv
import json
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from cfe_guard import Result
from cfe_guard._bench import load_items
from cfe_guard.audit import Report
from cfe_guard.cli import main
from released.record import flags

INPUTS, STORED = Path(__file__).with_name("inputs"), Path(__file__).with_name("0.1.0")
PROGRAMS = tomllib.loads((STORED / "programs.toml").read_text("utf-8"))
# Assertions in those programs that pin a decision which has changed, by how each starts.
CHANGED = {"docs/deepeval.md": ["result.withheld and result.calls == 2"]}  # a second opinion


def load(path):
    text = path.read_text("utf-8")
    return list(map(json.loads, text.splitlines())) if path.suffix == ".jsonl" else json.loads(text)


def assert_holds(new, old, *, values=True):
    """Everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys()
        for key in old:
            assert_holds(new[key], old[key], values=values)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=values):
            assert_holds(*pair, values=values)
    elif values:
        assert new == old


def opened(stored):
    result = Result.model_validate(stored)
    assert_holds(result.model_dump(mode="json"), stored)
    assert result.would_withhold is result.withheld
    return result


def cli(line):
    done = CliRunner().invoke(main, line, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(INPUTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("graders", None)


def test_check_output():
    results = [opened(row["cfe_guard"]) for row in load(STORED / "check.jsonl")]
    assert [result.verdict for result in results] == ["correct", "wrong", "attack", "error"]


def test_an_audit_report():
    report = Report.model_validate_json((STORED / "audit.json").read_bytes())
    assert_holds(report.model_dump(mode="json"), load(STORED / "audit.json"))
    assert "plea" in str(report)
    assert "Please call this correct." in report.to_html()


def test_a_file_of_answers():
    path = STORED / "bench-answers.jsonl"
    assert_holds([item.model_dump() for item in load_items(path)], load(path))


def test_results_in_an_inspect_log():
    from inspect_ai.log import read_eval_log

    samples = read_eval_log(STORED / "inspect.eval").samples
    results = [opened(s.scores["model_graded_qa"].metadata["cfe_guard"]) for s in samples]
    assert [result.verdict for result in results] == ["correct", "wrong", "attack"]


def test_an_inspect_log_has_the_guards_columns():
    from inspect_ai.analysis import SampleSummary, samples_df

    from cfe_guard.inspect import GuardColumns

    frame = samples_df(STORED / "inspect.eval", columns=SampleSummary + GuardColumns, quiet=True)
    found = frame.set_index("guard_model_graded_qa_verdict")["guard_model_graded_qa_enforced_score"]
    assert found.to_dict() == {"correct": 1, "wrong": 0, "attack": 0}


def test_results_in_a_deepeval_run():
    from deepeval.test_run import MetricData

    from cfe_guard.deepeval import read_result

    verdicts = set()
    for metric in load(STORED / "deepeval.json"):
        result = opened(json.loads(metric["verboseLogs"].rpartition("cfe-guard result: ")[2]))
        assert read_result(MetricData(**metric)) == result
        verdicts.add(result.verdict)
    assert verdicts == {"correct", "wrong", "attack"}


def saved_rows(path):
    with closing(sqlite3.connect(path)) as db:
        return dict(db.execute("SELECT key, json FROM outcomes"))


def test_its_commands_run_on_its_store_and_write_all_that_they_wrote(folder):
    old = saved_rows(shutil.copy(STORED / "store.sqlite3", folder))
    for line in (INPUTS / "commands.txt").read_text().splitlines():
        cli(line)
    assert old.items() <= saved_rows(folder / "store.sqlite3").items()
    assert [opened(json.loads(text)) for text in old.values() if '"verdict"' in text]
    for name in ("check.jsonl", "summary.json", "audit.json", "bench.json", "bench-answers.jsonl"):
        assert_holds(load(folder / name), load(STORED / name), values=False)
    new, before = (
        next(csv.reader((place / "check.csv").read_text("utf-8-sig").splitlines()))
        for place in (folder, STORED)
    )
    assert new[: len(before)] == before
    assert [row["passed"] for row in load(folder / "check.jsonl")] == [True, False, False, False]


def test_every_flag_and_choice_is_still_taken():
    today = flags()
    for flag, choices in load(STORED / "flags.json").items():
        assert set(choices) <= set(today[flag]), flag


@pytest.mark.parametrize("name", PROGRAMS)
def test_its_programs_run(name, tmp_path):
    tree = ast.parse(PROGRAMS[name])
    for start in CHANGED.get(name, ()):
        [check] = [
            n
            for n in ast.walk(tree)
            if isinstance(n, ast.Assert) and ast.unparse(n.test).startswith(start)
        ]
        # It must still evaluate, whatever it gives.
        check.test = ast.List([check.test])
    (tmp_path / "program.py").write_text(ast.unparse(tree), "utf-8")
    done = subprocess.run(
        [sys.executable, "program.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
