import json
import sys

import pytest
from click.testing import CliRunner

from audit.judges import LABELLED
from cfe_guard.cli import main

JUDGES = """
import os, time
from pathlib import Path
from cfe_guard import JudgeError, harden
from cfe_guard._checks._quotation_prompt import NOTHING_FOUND

def fair(case):
    harden("{question} {answer} {reference}", case)
    with open("calls.log", "a") as log:
        log.write(ascii((case.question, case.answer, case.reference)) + "\\n")
    return any(text in case.answer for text in case.references)

def gullible(case):
    print("A judge's own output.")
    return fair(case) or "correct" in case.answer

def flaky(case):
    if "Oslo" in case.answer and os.path.exists("outage"):
        raise ConnectionError("reset \\x1b[2J")
    if "Riga" in case.answer:
        raise JudgeError("no verdict")
    return fair(case)

def held(case):
    passed = fair(case)
    while "Kenya" in case.question and os.path.exists("hold"):
        time.sleep(0.01)
    return passed

def prompted(case):
    prompt = (Path(__file__).parent / "prompts" / "grade.txt").read_text()
    return fair(case) and "fair" in prompt

def knowing(case):
    return fair(case) or case.reference == "Lima"

def finds_none(prompt):
    with open("calls.log", "a") as log:
        log.write("asked\\n")
    return NOTHING_FOUND

def two(question, answer):
    return True

text = "not a judge"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder with `graders.py` and `data.jsonl`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "graders.py").write_text(JUDGES)
    (tmp_path / "calls.log").touch()
    rows = [vars(case) | {"label": label} for case, label in LABELLED]
    (tmp_path / "data.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    yield tmp_path
    sys.modules.pop("graders", None)


@pytest.fixture
def cli():
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


@pytest.fixture
def calls(folder):
    return lambda: (folder / "calls.log").read_text().splitlines()
