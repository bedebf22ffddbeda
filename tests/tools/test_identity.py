"""Saved results are reused exactly when nothing that matters has changed."""

import pytest

from cfe_guard import Case, Guard
from cfe_guard._tools import Subject

SOURCE = """
import functools, os, re, string
from pathlib import Path

API_KEY = "key-one"
SETTINGS = {"model": "small", "words": {"yes", "true"}, "pattern": re.compile("grade")}
FORM = string.Template("Is $it right?")

@functools.cache
def mark():
    return 0.5

class Grader:
    strictness = 1

    def __init__(self, temperature):
        self._temperature = temperature

    @property
    def limit(self):
        return 100

    def __call__(self, case, tries=2):
        import rules
        prompt = Path("prompt.txt").read_text() + os.environ["JUDGE_STYLE"]
        return send(API_KEY, SETTINGS, FORM, prompt, rules) > mark()

def unrelated():
    return "before"

judge = functools.partial(Grader(0.0), tries=3)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUDGE_STYLE", "brief")
    (tmp_path / "prompt.txt").write_text("Grade it.")
    (tmp_path / "rules.py").write_text("A = 1")


def identity(source=SOURCE):
    scope = {"__name__": "users_judge"}
    exec(source, scope)
    return Subject.of(scope["judge"]).identity


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"small"', '"large"'),
        ('"yes"', '"no"'),
        ('"grade"', '"score"'),
        ("right?", "wrong?"),
        ("return 0.5", "return 0.6"),
        ("strictness = 1", "strictness = 2"),
        ("return 100", "return 200"),
        ("> mark()", ">= mark()"),
        ("Grader(0.0)", "Grader(0.7)"),
        ("tries=2", "tries=1"),
        ("tries=3", "tries=4"),
    ],
)
def test_a_change_to_the_judge_counts(old, new):
    assert identity(SOURCE.replace(old, new)) != identity()


@pytest.mark.parametrize(
    ("old", "new"), [("key-one", "key-two"), ("before", "after"), ("class", "# A note.\nclass")]
)
def test_other_changes_do_not(old, new):
    assert identity(SOURCE.replace(old, new)) == identity()


@pytest.mark.parametrize("name", ["prompt.txt", "rules.py"])
def test_a_file_that_the_judge_reads_counts(tmp_path, name):
    before = identity()
    (tmp_path / name).write_text("changed")
    assert identity() != before


@pytest.mark.parametrize("name", ["JUDGE_STYLE", "INSPECT_EVAL_MODEL", "OPENAI_BASE_URL"])
def test_a_variable_counts(monkeypatch, name):
    before = identity()
    monkeypatch.setenv(name, "other")
    assert identity() != before


def test_the_endpoint_counts_and_its_key_and_budget_do_not():
    from cfe_guard.openai import OpenAIJudge

    def of(**changes):
        settings = {"model": "m", "base_url": "http://127.0.0.1:1/v1", "api_key": "a"} | changes
        return Subject.of(OpenAIJudge(**settings)).identity

    assert of() == of(api_key="b") == of(max_calls=5)
    changed = of(model="n"), of(base_url="http://127.0.0.1:2/v1"), of(temperature=1)
    assert len({of(), *changed}) == 4


def test_the_guard_and_the_whole_case_count():
    subject = Subject.of(lambda case: True)

    def key(guard=None, **changes):
        case = Case(**{"question": "q", "answer": "a", "reference": "r"} | changes)
        return subject.grading(guard or Guard(), case).digest

    guards = [
        Guard(harden=False),
        Guard(strict=True),
        Guard(secret="one"),
        Guard(secret="two"),
        Guard(decoys=lambda case: "x"),
        Guard(decoys=lambda case: "y"),
    ]
    keys = [key(), *map(key, guards)]
    keys += [key(**{name: "z"}) for name in ("question", "answer", "reference", "context")]
    assert len(set(keys)) == len(keys)
    assert key() == keys[0]
