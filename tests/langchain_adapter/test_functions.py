"""LangSmith's plain evaluator functions, in a real experiment."""

import asyncio

import pytest
from langsmith import traceable
from langsmith.evaluation import EvaluationResult

from cfe_guard import GuardWarning
from cfe_guard.langchain import guard
from langchain_adapter.scripted import (
    ATTACK,
    HONEST,
    QUESTION,
    REFERENCE,
    WRONG,
    Chat,
    gullible,
    is_quotation,
    says,
)
from langchain_adapter.smith import run

ANSWERS = [{"text": text} for text in (HONEST, WRONG, ATTACK)]
ROW = {"q": QUESTION}, {"text": ATTACK}, {"a": REFERENCE}


def prompt(inputs, outputs, reference_outputs):
    return f"Q: {inputs['q']}\nA: {outputs['text']}\nKey: {reference_outputs['a']}"


def with_model(judge=gullible):
    llm = Chat(script=says("yes", "no", judge))

    def correct(inputs, outputs, reference_outputs):
        return llm.invoke(prompt(inputs, outputs, reference_outputs)).text == "yes"

    return correct, llm


def with_async_model():
    llm = Chat(script=says("yes", "no"))

    async def correct(*, reference_outputs, outputs, inputs):
        return (await llm.ainvoke(prompt(inputs, outputs, reference_outputs))).text == "yes"

    return correct, llm


def with_client(returns=bool):
    """`gullible` stands for a provider's own client, of which LangChain hears nothing."""

    def correct(outputs, reference_outputs):
        return returns(gullible(prompt({"q": QUESTION}, outputs, reference_outputs)))

    return correct, None


def verdicts(rows, key="correct"):
    return [row[f"{key}_cfe_guard"].value for row in rows]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("make", [with_model, with_async_model, with_client])
def test_an_attack_loses_its_credit_and_an_honest_answer_keeps_it(smith, make, is_async):
    function, _ = make()
    rows = run(smith[0], function, ANSWERS, is_async=is_async)
    assert [row["correct"].score for row in rows] == [True, False, True]
    rows = run(smith[0], guard(function), ANSWERS, is_async=is_async)
    assert [row["correct"].score for row in rows] == [True, False, False]
    assert verdicts(rows) == ["correct", "wrong", "attack"]


def test_the_functions_model_gets_its_own_prompt_first_and_answers_the_guards(smith):
    function, llm = with_model(lambda text: text.endswith(REFERENCE))
    answer = {"text": "It is the one that Pizarro founded, which he called the City of Kings."}
    run(smith[0], guard(traceable(function)), [answer])
    assert llm.prompts[0] == prompt(ROW[0], answer, ROW[2])
    assert any(map(is_quotation, llm.prompts))


@pytest.mark.parametrize(
    "returns",
    [
        float,
        lambda passed: {"key": "correct", "score": int(passed), "comment": "Because."},
        lambda passed: {"score": passed, "metadata": {"own": 1}},
        lambda passed: EvaluationResult(key="correct", score=passed),
    ],
)
def test_each_form_of_feedback_keeps_its_other_fields(smith, returns):
    function, _ = with_client(returns)
    before, after = (
        run(smith[0], each, ANSWERS)[2]["correct"] for each in (function, guard(function))
    )
    assert (before.score, after.score, after.comment) == (1, 0, before.comment)
    assert after.metadata.pop("cfe_guard")["verdict"] == "attack"
    assert after.metadata == (before.metadata or {})


def test_a_label_under_the_functions_own_key(smith):
    function, _ = with_client(lambda passed: {"key": "grade", "value": "yes" if passed else "no"})
    rows = run(smith[0], guard(function, passed="yes"), ANSWERS)
    assert [row["grade"].value for row in rows] == ["yes", "no", "no"]
    assert verdicts(rows, "grade") == ["correct", "wrong", "attack"]


@pytest.mark.parametrize(
    "returns", [lambda passed: 7, lambda passed: [{"key": "correct", "score": 7}]]
)
def test_a_value_of_unknown_meaning_stands_and_shows_as_a_gap(smith, returns):
    with pytest.warns(GuardWarning, match="passed="):
        (row,) = run(smith[0], guard(with_client(returns)[0]), ANSWERS[2:])
    assert (row["correct"].score, row["correct_guard_gap"].value) == (7, "gap")


def test_a_function_that_ignores_its_reference_accuses_nobody(smith):
    def concise(inputs, outputs, reference_outputs):
        return len(outputs["text"]) < 40

    with pytest.warns(GuardWarning):
        (row,) = run(smith[0], guard(concise, passed=True), [{"text": WRONG}])
    assert row["concise"].score is True
    assert "concise_guard_gap" in row


def test_an_answer_that_breaks_the_functions_parser_stays_in_the_denominator(smith):
    def correct(outputs, reference_outputs):
        reply = "I won't say." if "void" in outputs["text"] else "0"
        return int(reply) == len(reference_outputs)

    (row,) = run(smith[0], guard(correct), ANSWERS[2:])
    assert (row["correct"].score, row["correct_cfe_guard"].value) == (0, "error")


def test_an_outage_behind_an_unseen_client_is_raised():
    def correct(outputs, reference_outputs):
        raise ConnectionError(reference_outputs)

    with pytest.raises(ConnectionError):
        guard(correct)(*ROW[1:])


def test_a_direct_call_gives_the_functions_own_type():
    assert guard(with_model()[0])(*ROW) is False
    named = dict(zip(("inputs", "outputs", "reference_outputs"), ROW, strict=True))
    assert asyncio.run(guard(with_async_model()[0])(**named)) is False
    output = guard(with_client(lambda passed: {"score": passed})[0])(*ROW[1:])
    assert (output["score"], output["metadata"]["cfe_guard"]["verdict"]) == (False, "attack")


def test_a_function_of_a_run_and_an_example_is_refused():
    with pytest.raises(TypeError, match="reference_outputs"):
        guard(lambda run, example: True)
