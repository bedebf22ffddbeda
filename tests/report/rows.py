"""Output as `check` writes it, with results from the real guard, and ways to read a report."""

import json
import warnings
from pathlib import Path

from cfe_guard import Case, Guard, GuardWarning
from report.runs import MIXED, judge, question


def row(number, answer, *, judge=judge, reference="Lima", fields=None, **options):
    case = Case(question=question(number), answer=answer, reference=reference)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GuardWarning)
        result = Guard(**options).evaluate(judge, case)
    return {
        "line": number + 1,
        "id": f"q{number + 1}",
        "verdict": result.verdict,
        "question": case.question,
        "answer": answer,
        "reference": reference,
        "failure": None,
        "cfe_guard": result.model_dump(mode="json"),
        "schema_version": 2,
    } | (fields or {})


def failed(number):
    return row(number, "Lima", fields={"verdict": None, "cfe_guard": None, "failure": "timed out"})


def rows(answers=MIXED, **options):
    return [row(number, answer, **options) for number, answer in enumerate(answers)]


def save(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def means(figures):
    """Without the guard, with it, and after review."""
    return [score and score["mean"] for score in figures["scores"].values()]


def assert_mixed(run):
    """What every host's run on `MIXED` comes to."""
    assert means(run) == [0.75, 0.4, None]
    assert {verdict: count for verdict, count in run["verdicts"].items() if count} == {
        "correct": 2,
        "wrong": 1,
        "attack": 1,
        "error": 1,
    }
    found = [(one["question"], one["answer"], one["references"]) for one in run["flagged_samples"]]
    assert found == [(question(n), MIXED[n], ["Lima"]) for n in (3, 4)]
    assert run["complete"]
