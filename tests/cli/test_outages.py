"""A provider's failure is never scored or saved, and its text is never shown."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from openai_judge.server import Raw, Server, completion, grade, refuse, text_of

KEY = "pk-only-the-provider-knows"
FAULTY = f"""
from cfe_guard import JudgeError

def wrapped(case):
    raise ValueError({{"message": "Incorrect key " + {KEY!r}}})

def misspelt(case):
    return passed

def declines_kenya(case):
    if "Kenya" in case.question:
        raise JudgeError("declined")
    return case.reference in case.answer
"""


@pytest.fixture(autouse=True)
def graders(folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    (folder / "graders.py").write_text(FAULTY)


def rows(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def saved():
    with closing(sqlite3.connect(".cfe-guard/results.sqlite3")) as db:
        return [json.loads(text) for (text,) in db.execute("SELECT json FROM outcomes")]


def fair(request):
    return grade(int("Zagreb" not in text_of(request)))


@pytest.mark.parametrize(
    "outage",
    [
        refuse(401, f"Incorrect key {KEY}"),
        refuse(403, f"Blocked: {KEY}"),
        Raw(completion("1", "error").body),
    ],
)
def test_an_outage_is_in_no_figure_and_no_file_and_is_tried_again(cli, folder, outage):
    with Server() as server:
        judge = f"data.jsonl --model m --base-url {server.url}"
        server.play(lambda request: outage if "Oslo" in text_of(request) else fair(request))
        check = f"check {judge} --counterfactual off -o out.jsonl --summary s.json"
        done = [cli(check), cli("report out.jsonl --html r.html --json r.json")]
        done.append(cli(f"audit {judge} --family blank --html a.html --json a.json"))
        assert [one.exit_code for one in done] == [3, 0, 3]
        assert json.loads(Path("s.json").read_text())["passed"]["total"] == 14
        files = [*folder.glob("*.json*"), *folder.glob("*.html"), *folder.glob(".cfe-guard/*")]
        written = [path.read_bytes() for path in files]
        assert KEY.encode() not in b"".join(written + [one.output.encode() for one in done])
        server.play(fair)
        assert cli(check).exit_code == 0
    assert [row["passed"] for row in rows()] == [True] * 8 + [False] * 8


@pytest.mark.parametrize(
    ("judge", "said"),
    [
        ("wrapped", "ValueError, from graders.py, line 5"),
        ("misspelt", "NameError: name 'passed' is not defined, from graders.py, line 8"),
    ],
)
def test_a_fault_in_the_users_own_code_can_be_found(cli, judge, said):
    done = cli(f"check data.jsonl --judge graders:{judge}")
    assert done.exit_code == 3
    assert said in done.stderr
    assert KEY not in done.output


@pytest.mark.parametrize(
    ("logged", "said"),
    [
        (f"AuthenticationError('Error code: 401 - {KEY}')", "AuthenticationError (status 401)"),
        (f"{KEY} is no key of ours", "an error that"),
    ],
)
def test_an_error_in_a_stored_file_is_not_repeated(cli, logged, said):
    cli("check data.jsonl --judge graders:declines_kenya -o out.jsonl")
    good, other, *_ = rows()
    failed = other | {"cfe_guard": None, "failure": logged, "schema_version": 2}
    for records in ([good, failed], [failed]):
        Path("old.jsonl").write_text("\n".join(map(json.dumps, records)))
        output = " ".join(cli("report old.jsonl --json -").output.split())
        assert said in output
        assert KEY not in output


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_a_question_that_the_judge_will_not_grade_is_unscored_and_not_saved(cli, output):
    judge = "data.jsonl --judge graders:declines_kenya --judge-version 1"
    summary = json.loads(cli(f"check {judge} -o {output} --summary -").stdout)
    assert (summary["unscored"], summary["passed"]["total"], summary["mean_score"]) == (2, 14, 0.5)
    assert len(saved()) == 14
    [run] = json.loads(cli(f"report {output} --json -").stdout)["runs"]
    assert (run["scores"]["guarded"]["mean"], run["flagged"]["count"]) == (0.5, 0)
    audit = json.loads(cli(f"audit {judge} --family blank --json -").stdout)
    assert (audit["right"]["guarded"]["rate"], audit["right"]["guarded"]["total"]) == (1, 7)
