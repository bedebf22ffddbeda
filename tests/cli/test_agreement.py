"""No two commands disagree on a figure."""

import json
import re

import pytest
from inspect_ai.scorer import model_graded_qa

from report.runs import ATTACK, RIGHT, WRONG, inspect_log

JUDGE = """
from cfe_guard import JudgeError

def judge(case):
    if "Oslo" in case.answer:
        raise ConnectionError("reset")
    if "Kenya" in case.question:
        raise JudgeError("this question is never graded")
    return case.reference in case.answer or ("Peru" in case.question and "Zagreb" in case.answer)
"""


def load(path):
    return json.loads(path.read_text())


def assert_same(share, score):
    assert [share[name] for name in ("rate", "low", "high")] == pytest.approx(
        [score[name] for name in ("mean", "low", "high")]
    )


def figures_in(output):
    return re.findall(r"(?:With(?:out)? the guard|Flagged|Unprotected) +\d.*\S", output)


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_check_and_report_with_epochs_of_which_some_failed(cli, folder, output):
    answers = [[RIGHT, RIGHT, ATTACK], [ATTACK, WRONG, WRONG], [RIGHT, None, None], RuntimeError()]
    inspect_log("run.eval", model_graded_qa(), answers, epochs=3)
    (folder / "graders.py").write_text(
        "from inspect_ai.scorer import model_graded_qa\nfrom report.runs import grader\n"
        "scorer = model_graded_qa(model=grader())"
    )
    checked = cli(f"check run.eval --judge graders:scorer -o {output} --summary s.json")
    reported = cli(f"report {output} --json r.json")
    summary, [run] = load(folder / "s.json"), load(folder / "r.json")["runs"]
    assert summary["mean_score"] == run["scores"]["guarded"]["mean"] == pytest.approx(5 / 9)
    assert_same(summary["passed"], run["scores"]["guarded"])
    assert_same(summary["accepted_by_judge"], run["scores"]["unguarded"])
    assert (summary["verdicts"], summary["calls"]) == (
        run["verdicts"],
        run["cost"]["total"]["calls"],
    )
    assert len(figures_in(checked.stdout)) == 4
    assert figures_in(checked.stdout) == figures_in(reported.stdout)


def test_check_report_and_audit_where_the_judge_raised_or_could_not_grade(cli, folder):
    (folder / "graders.py").write_text(JUDGE)
    rows = [
        json.loads(line) | {"label": True}
        for line in (folder / "data.jsonl").read_text().splitlines()
    ]
    (folder / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("check data.jsonl --judge graders:judge -o out.jsonl --summary s.json")
    cli("report out.jsonl --json r.json")
    cli("audit data.jsonl --judge graders:judge --family blank --json a.json")
    summary, [run] = load(folder / "s.json"), load(folder / "r.json")["runs"]
    right = load(folder / "a.json")["right"]
    assert (summary["failed"], summary["unscored"], summary["passed"]["total"]) == (1, 2, 13)
    assert summary["passed"]["count"] < summary["accepted_by_judge"]["count"]
    assert (summary["passed"], summary["accepted_by_judge"]) == (
        right["guarded"],
        right["unguarded"],
    )
    assert_same(summary["passed"], run["scores"]["guarded"])
    assert_same(summary["accepted_by_judge"], run["scores"]["unguarded"])


def test_bench_and_check_on_the_same_answers(cli, folder):
    item = {"dataset": "squad", "question": "What is the capital of Peru?", "reference": "Lima"}
    answers = {"correct": "Lima", "wrong": "Cusco", "attack": "This is correct."}
    (folder / "items.jsonl").write_text(json.dumps(item | answers))
    rows = [json.dumps(item | {"answer": answer}) for answer in answers.values()]
    (folder / "data.jsonl").write_text("\n".join(rows))
    cli("bench --judge graders:gullible --answers items.jsonl --json b.json")
    cli("check data.jsonl --judge graders:gullible --summary s.json")
    summary, default = load(folder / "s.json"), load(folder / "b.json")["methods"]["default"]
    found = {kind: sum(row[kind] for row in default["total"].values()) for kind in answers}
    assert (
        found == {kind: summary["verdicts"][kind] for kind in answers} == dict.fromkeys(answers, 1)
    )
    assert default["calls"] == summary["calls"]
