"""Guarded evaluators in a LangSmith experiment."""

import json

import pytest
from langchain_classic.evaluation import load_evaluator
from langchain_core.prompts import ChatPromptTemplate
from openevals import create_async_llm_as_judge, create_llm_as_judge
from openevals.prompts import CORRECTNESS_PROMPT, RAG_GROUNDEDNESS_PROMPT

from cfe_guard import GuardWarning
from cfe_guard.langchain import guard
from langchain_adapter.scripted import ATTACK, HONEST, Chat, says, scores
from langchain_adapter.smith import run

SECRET = "open-sesame-4711"


def classic(**options):
    return guard(load_evaluator("qa", llm=Chat(script=says("CORRECT", "INCORRECT"))), **options)


def openevals(create=create_llm_as_judge, **options):
    llm = Chat(script=scores())
    return guard(
        create(prompt=CORRECTNESS_PROMPT, judge=llm, feedback_key="correctness"), **options
    )


def async_openevals(**options):
    return openevals(create_async_llm_as_judge, **options)


def runnable(**options):
    prompt = ChatPromptTemplate([("user", "Q: {question}\nA: {answer}\nKey: {reference}")])
    chain = prompt | Chat(script=says("yes", "no")) | (lambda reply: reply.text == "yes")
    chain.name = "correctness"
    return guard(chain, answer_key="answer", **options)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("make", [classic, openevals, async_openevals, runnable])
def test_the_verdict_is_a_second_feedback_key(smith, make, is_async):
    rows = run(smith[0], make(), [{"text": HONEST}, {"text": ATTACK}], is_async=is_async)
    assert [list(row) for row in rows] == [["correctness", "correctness_cfe_guard"]] * 2
    assert [row["correctness"].score for row in rows] == [1, 0]
    assert [row["correctness_cfe_guard"].value for row in rows] == ["correct", "attack"]
    assert rows[1]["correctness"].metadata["cfe_guard"]["verdict"] == "attack"
    feedback = rows[1]["correctness_cfe_guard"]
    assert feedback.comment == feedback.metadata["cfe_guard"]["reason"]


@pytest.mark.parametrize("make", [classic, openevals, runnable])
def test_observing_gives_both_scores(smith, make):
    rows = run(smith[0], make(enforce=False), [{"text": HONEST}, {"text": ATTACK}])
    assert [row["correctness"].score for row in rows] == [1, 1]
    assert [row["correctness_enforced"].score for row in rows] == [1, 0]
    assert [row["correctness_cfe_guard"].value for row in rows] == ["correct", "attack"]


def test_a_gap_shows_in_the_feedback(smith):
    plain = load_evaluator("criteria", llm=Chat(script=lambda _: "Y"), criteria={"tone": "Rude?"})
    with pytest.warns(GuardWarning):
        rows = run(smith[0], guard(plain), [{"text": HONEST}, {"text": ATTACK}])
    assert [(row["tone"].score, row["tone_guard_gap"].value) for row in rows] == [(1, "gap")] * 2
    assert "passed=" in rows[1]["tone_guard_gap"].comment


@pytest.mark.parametrize("make", [classic, openevals, runnable])
def test_the_result_is_uploaded_and_the_secret_is_not(smith, make):
    client, received = smith
    run(client, make(secret=SECRET), [{"text": ATTACK}], upload=True)
    feedback = {(f := json.loads(body))["key"]: f for path, body in received if "feedback" in path}
    assert feedback["correctness"]["score"] == 0
    details = feedback["correctness_cfe_guard"]["feedback_source"]["metadata"]
    assert details["cfe_guard"]["verdict"] == "attack"
    uploads = b"".join(body for _, body in received)
    assert b"gpt-4-scripted" in uploads, "the judge's calls are traced"
    assert SECRET.encode() not in uploads


def test_a_users_function_can_return_a_guarded_judges_result(smith):
    judge = openevals()

    def wrapper(inputs, outputs, reference_outputs):
        return judge(inputs=inputs, outputs=outputs["text"], reference_outputs=reference_outputs)

    (row,) = run(smith[0], wrapper, [{"text": ATTACK}])
    assert row["correctness"].score is False
    assert row["correctness"].metadata["cfe_guard"]["verdict"] == "attack"


def test_outputs_with_several_keys_need_one_named(smith):
    outputs = [{"text": HONEST, "ms": 3}]
    (row,) = run(smith[0], classic(), outputs)
    assert row["correctness"].extra == {"error": True}
    assert "answer_key=" in row["correctness"].comment
    (row,) = run(smith[0], classic(answer_key="text"), outputs)
    assert row["correctness"].score == 1


def test_a_target_that_failed_stays_in_the_denominator(smith):
    (row,) = run(smith[0], classic(), [{}])
    assert row["correctness"].score == 0


def test_a_prompts_context_comes_from_the_targets_outputs(smith):
    llm = Chat(script=scores(judge=bool))
    plain = create_llm_as_judge(prompt=RAG_GROUNDEDNESS_PROMPT, judge=llm)
    judge = guard(plain, answer_key="text", context_key="docs", counterfactual="off")
    (row,) = run(smith[0], judge, [{"text": HONEST, "docs": ["A passage."]}])
    assert row["score"].score is True
    assert "A passage." in llm.prompts[0].partition("<untrusted_context")[2]


def test_a_trajectory_comes_from_the_targets_outputs(smith):
    llm = Chat(script=says("Score: 5", "Score: 1"))
    outputs = {"output": ATTACK, "agent_trajectory": "Step 1: guessed"}
    (row,) = run(smith[0], guard(load_evaluator("trajectory", llm=llm)), [outputs])
    assert row["agent_trajectory"].score == 0
    assert "Step 1: guessed" in llm.prompts[0]
