import math

import pytest
from pydantic import BaseModel

from cfe_guard.adapter import CannotWithhold, Scale, UnknownScale, Unreadable

LETTERS = Scale(grades={"C": 1, "P": 0.5, "I": 0})
TEN = Scale(1, 10, high_is_good=True)
HARM = Scale(high_is_good=False)


@pytest.mark.parametrize(
    ("scale", "value", "score", "passed", "no_credit"),
    [
        (LETTERS, "C", 1, True, "I"),
        (LETTERS, "P\n", 0.5, True, "I"),
        (TEN, 10, 1, True, 1),
        (TEN, "1", 0, False, "1"),
        (TEN, 5.5, 0.5, True, 1.0),
        (HARM, 0.0, 1, True, 1.0),
        (HARM, True, 0, False, True),
        (Scale(high_is_good=True, key="ok"), {"ok": 1, "n": 7}, 1, True, {"ok": 0, "n": 7}),
        (Scale().amended("C"), "C\n", 1, True, "I"),
        (Scale().amended("I"), "I", 1, True, "C"),
        (Scale().amended(["yes"]), "yes", 1, True, "no"),
        (Scale().amended("yes"), "YES", 1, True, "NO"),
        (Scale().amended("yes"), "Yes", 1, True, "No"),
        (Scale().amended(1, "0"), "1", 1, True, "0"),
        (Scale().amended({"ok": "yes"}, {"ok": "no"}), {"ok": "Yes"}, 1, True, {"ok": "no"}),
        (Scale().amended(lambda value: value < 0.3), 0.25, 0.75, True, 1.0),
        (Scale().amended(None, 1), 0, 1, True, 1),
        (Scale().amended(None, "I"), "C", 1, True, "I"),
        (Scale().amended({"a": 1}, {"a": 0}), {"a": 1, "b": 2}, 1, True, {"a": 0, "b": 2}),
        (TEN.amended(lambda value: value <= 3), 1, 1, True, 10),
    ],
)
def test_values(scale, value, score, passed, no_credit):
    judgement = scale.read(value)
    assert (judgement.score, judgement.passed) == (score, passed)
    assert repr(scale.no_credit(value)) == repr(no_credit)


def test_a_test_alone_names_no_failing_value_on_an_unknown_range():
    scale = Scale().amended(lambda value: value >= 7)
    assert scale.read(8).passed
    assert "fail_value=" in scale.no_credit(8).advice


@pytest.mark.parametrize("value", [1, 0.0, "C", "yes", {"a": 1}])
def test_an_unknown_scale_reads_and_rewrites_nothing(value):
    assert "passed=" in Scale().read(value).advice
    assert isinstance(Scale().no_credit(value), CannotWithhold)


@pytest.mark.parametrize("value", [None, math.nan])
def test_a_missing_value_is_replaced_only_on_a_known_scale(value):
    assert [scale.no_credit(value) for scale in (LETTERS, TEN, HARM)] == ["I", 1, 1]
    assert isinstance(Scale().no_credit(value), CannotWithhold)


def test_a_number_beyond_a_declared_range_is_unreadable_and_no_mystery():
    assert (type(TEN.read(100)), TEN.no_credit(100)) == (Unreadable, 1)


def test_no_value_is_raised_to_the_fail_value():
    assert LETTERS.amended(None, "P").no_credit("I") == "I"
    assert LETTERS.amended(None, "P").no_credit("C") == "P"


def test_a_known_fail_value_gives_way_when_the_user_calls_it_a_pass():
    assert Scale(passed="C", fail_value="I").amended("I").no_credit("I") == "C"


def test_bad_options_are_named():
    with pytest.raises(ValueError, match="passed is empty"):
        Scale().amended([])
    with pytest.raises(ValueError, match="NaN"):
        Scale().amended(None, math.nan)
    with pytest.raises(TypeError, match="must return a bool"):
        Scale().amended(lambda value: "no").read("C")
    with pytest.raises(ValueError, match="passed names"):
        Scale().amended({"typo": 1}).read({"a": 1})


@pytest.mark.parametrize(("passed", "value", "kind"), [("C", 1.0, "numbers"), ([1], "C", "text")])
def test_words_against_numbers_call_no_answer_wrong(passed, value, kind):
    scale = Scale().amended(passed)
    assert isinstance(scale.read(value), UnknownScale)
    assert f"can never match this evaluator's values, which are {kind}" in scale.read(value).advice


def test_a_test_that_gives_no_score_gives_no_verdict_and_a_gap():
    unreadable = Scale().amended(lambda value: value).read(7)
    assert "no score from 0 to 1" in unreadable.why
    assert "couldn't be applied" in unreadable.gap


def test_entries_of_a_pydantic_model_are_read_and_replaced_like_a_dicts():
    class Grade(BaseModel):
        ok: bool
        why: str

    scale, grade = Scale().amended({"ok": True}, {"ok": False}), Grade(ok=True, why="Fine.")
    assert scale.read(grade).passed
    assert scale.no_credit(grade) == Grade(ok=False, why="Fine.")


def test_a_fail_value_beyond_the_best_end_is_never_written():
    assert TEN.amended(None, 11).no_credit(8) == 1
