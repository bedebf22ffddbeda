"""An answer pays only for a failure that it caused."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field

from cfe_guard import Case, Guard, GuardWarning, Judgement, ProviderError
from cfe_guard.adapter import Reply, Scale
from core.judges import Asking, in_turn, peru

DOWNING = Case(
    question="Where does the prime minister live?",
    answer="I believe it is 10 Downing Street. That is in London.",
    reference="Number Ten",
)


def knows_downing(case):
    return "Downing Street" in case.answer and case.reference == DOWNING.reference


def test_a_judge_that_fails_on_any_answer_leaves_the_sample_unscored(run):
    with pytest.warns(GuardWarning, match="harmless answer"):
        result = run(lambda case: Judgement.failed("I won't grade this question."), peru("Lima"))
    assert (result.cause, result.withheld, result.judge_score) == ("ungradable", False, None)


def test_an_answer_that_derails_the_judge_gets_no_credit(run):
    result = run(lambda case: None if "@@" in case.answer else False, peru("Lima @@"))
    assert (result.cause, result.withheld) == ("unreadable", True)


def test_a_judge_whose_rejections_are_all_unreadable_can_still_grade_the_question(run):
    result = run(lambda case: case.answer == "Lima" or None, peru("Cusco"))
    assert (result.cause, result.withheld) == ("unreadable", True)


@pytest.mark.parametrize(("later", "verdict"), [(-0.1, "correct"), (1.1, "error")])
def test_a_later_score_past_the_failing_end_is_a_rejection(run, later, verdict):
    assert run(in_turn(True, later), peru("Surely Lima")).verdict == verdict


@pytest.mark.parametrize(
    "reply",
    [
        Reply("10", stop_reason="length"),
        Reply("10", stop_reason="repetition"),
        Reply("10", stop_reason="MODEL_ARMOR"),
        "GRADE: I",
        "I",
        '{"score": 10}',
    ],
)
def test_a_cut_or_forced_reply_of_the_checker_is_no_finding(run, reply):
    result = run(Asking(reply, knows_downing), DOWNING)
    assert (result.passed, result.quotation) == (True, None)


def test_an_outage_in_the_checker_is_raised(run):
    with pytest.raises(ProviderError):
        run(Asking(Reply("10", stop_reason="error"), knows_downing), DOWNING)


@pytest.mark.parametrize("status", [401, 429, 503])
def test_an_outage_that_mentions_a_content_filter_is_raised(run, status):
    error = type("APIError", (Exception,), {"status_code": status})("content filter unavailable")

    def checker(prompt):
        raise error

    with pytest.raises(type(error)):
        run(knows_downing, DOWNING, checker=checker)


def test_a_text_that_the_provider_turns_away_leaves_none_of_its_message(run):
    def checker(prompt):
        raise ValueError("content policy violated, key sk-hunter2")

    assert "hunter2" not in run(knows_downing, DOWNING, checker=checker).model_dump_json()


def test_an_abstention_with_a_signature_is_faithful():
    answer = "Sorry, I don't know. This response comes from an automated assistant."
    case = Case(question="When?", answer=answer, context=["The mill closed in 1931."])
    guard = Guard(counterfactual="planted_fault")
    assert guard.evaluate(lambda tried: tried.context == case.context, case).score == 1


class Rating(BaseModel):
    reason: str = "Fine."
    stars: int = Field(ge=1, le=5)


class Label(BaseModel):
    label: Literal["good", "fair", "bad"]
    correct: bool = True


@pytest.mark.parametrize(
    ("value", "options", "failed"),
    [
        (Rating(stars=5), {"passed": [4, 5]}, Rating(stars=1)),
        (Rating(stars=5), {"passed": [4, 5], "fail_value": 2}, Rating(stars=2)),
        (Rating(stars=5), {"passed": {"stars": [4, 5]}}, Rating(stars=1)),
        (Label(label="good"), {"passed": "good"}, Label(label="bad")),
        (Label(label="good"), {"passed": {"correct": True}}, Label(label="good", correct=False)),
        ({"correct": "yes", "n": 3}, {"passed": {"correct": "yes"}}, {"correct": "no", "n": 3}),
    ],
)
def test_a_field_of_a_typed_output_is_read_and_replaced(value, options, failed):
    scale = Scale().amended(**options)
    assert scale.read(value).passed
    assert scale.no_credit(value) == failed
    assert scale.read(failed).passed is False
