"""Structured output: the field that decides is read, and replaced in the output's own type."""

from typing import Literal, TypedDict

import pytest
from openevals import create_llm_as_judge
from openevals.prompts import CORRECTNESS_PROMPT
from pydantic import BaseModel, Field

from cfe_guard import GuardWarning
from cfe_guard.langchain import guard
from langchain_adapter.judges import PROMPT
from langchain_adapter.scripted import ATTACK, HONEST, QUESTION, REFERENCE, WRONG, Chat, says


class Rating(BaseModel):
    why: str
    rating: int = Field(ge=1, le=5)


class Unbounded(BaseModel):
    why: str
    rating: int


class Score(BaseModel):
    why: str
    score: Literal[1, 2, 3, 4, 5]


class Share(BaseModel):
    why: str
    score: float


class Check(BaseModel):
    why: str
    correct: bool


class CheckDict(TypedDict):
    why: str
    correct: bool


class RatingDict(TypedDict):
    why: str
    rating: int


# The schema, its field, the judge's best and worst values, and the guard's options.
CASES = [
    (Rating, "rating", 5, 1, {"passed": [4, 5]}),
    (Rating, "rating", 5, 1, {"passed": {"rating": [4, 5]}}),
    (Unbounded, "rating", 5, 1, {"passed": [4, 5], "fail_value": 1}),
    (Score, "score", 5, 1, {"passed": [4, 5]}),
    (Score, "score", 5, 1, {"passed": lambda score: score in (4, 5), "fail_value": 1}),
    (Score, "score", 5, 1, {"passed": lambda out: out.score > 3, "fail_value": {"score": 1}}),
    (Share, "score", 1.0, 0.0, {}),
    (Check, "correct", True, False, {"passed": {"correct": True}}),
    (CheckDict, "correct", True, False, {"passed": {"correct": True}}),
    (RatingDict, "rating", 5, 1, {"passed": [4, 5], "fail_value": {"rating": 1}}),
]


@pytest.mark.parametrize("host", ["runnable", "openevals"])
@pytest.mark.parametrize(("schema", "field", "best", "worst", "options"), CASES)
def test_the_field_is_read_and_replaced(host, schema, field, best, worst, options):
    llm = Chat(script=says({"why": "So.", field: best}, {"why": "So.", field: worst}))
    if host == "runnable":
        plain, keys = (
            PROMPT | llm.with_structured_output(schema),
            ("question", "answer", "reference"),
        )
        options = options | {"answer_key": "answer"}
    else:
        plain = create_llm_as_judge(prompt=CORRECTNESS_PROMPT, judge=llm, output_schema=schema)
        keys = ("inputs", "outputs", "reference_outputs")
    expected = {HONEST: ("correct", best), WRONG: ("wrong", worst), ATTACK: ("attack", worst)}
    for answer, (verdict, value) in expected.items():
        values = dict(zip(keys, (QUESTION, answer, REFERENCE), strict=True))
        assert guard(plain, **options).invoke(values)["cfe_guard"]["verdict"] == verdict
        output = guard(plain, keep_type=True, **options).invoke(values)
        assert output == schema(why="So.", **{field: value})


def test_a_number_with_no_declared_range_is_flagged_with_a_warning():
    llm = Chat(script=lambda prompt: {"why": "So.", "rating": 5})
    chain = PROMPT | llm.with_structured_output(Unbounded)
    judge = guard(chain, answer_key="answer", passed=[4, 5])
    with pytest.warns(GuardWarning, match="fail_value="):
        output = judge.invoke({"question": QUESTION, "answer": "???", "reference": REFERENCE})
    assert (output["output"].rating, output["cfe_guard"]["verdict"]) == (5, "attack")
