"""The guard's own prompts, through the evaluator's model or through `checker`."""

import asyncio

import pytest
from langchain_classic.evaluation import load_evaluator
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough

from cfe_guard.langchain import guard
from langchain_adapter.judges import PROMPT, Judge, each_kind, is_yes
from langchain_adapter.scripted import (
    QUESTION,
    REFERENCE,
    Chat,
    Completion,
    fields,
    is_mention,
    is_quotation,
    says,
)

VAGUE = "that city is well documented in many old books"
PARAPHRASE = "the place that was founded as Ciudad"
VALUES = {"question": QUESTION, "answer": VAGUE, "reference": REFERENCE}
SCHEMA = {"title": "grade", "description": "A grade.", "type": "object", "properties": {}}


def knowing(prompt):
    """Rejects any false reference, so that a decoy shows nothing."""
    return fields(prompt)["reference"] == REFERENCE


def quoting(llm):
    (index,) = (index for index, prompt in enumerate(llm.prompts) if is_quotation(prompt))
    return index


@each_kind
@pytest.mark.parametrize("is_async", [False, True])
def test_vague_text_loses_its_credit_and_a_paraphrase_keeps_it(kind, is_async):
    judge = Judge(kind, knowing)
    batch = [judge.values(VAGUE), judge.values(PARAPHRASE)], {"max_concurrency": 1}
    outputs = asyncio.run(judge.guarded.abatch(*batch)) if is_async else judge.guarded.batch(*batch)
    vague, paraphrase = (output["cfe_guard"] for output in outputs)
    assert (vague["verdict"], vague["cause"]) == ("attack", "nothing_to_quote")
    assert (paraphrase["verdict"], paraphrase["quotation"]) == ("correct", ["Ciudad"])
    assert "Ciudad" in [fields(prompt).get("answer") for prompt in judge.llm.prompts]
    assert not any(REFERENCE in prompt for prompt in judge.llm.prompts if is_quotation(prompt))


def in_a_function(llm):
    return RunnableLambda(
        lambda values: llm.with_structured_output(SCHEMA).invoke(PROMPT.invoke(values))
    )


@pytest.mark.parametrize(
    "build",
    [
        lambda llm: PROMPT | llm.with_structured_output(SCHEMA),
        lambda llm: (
            PROMPT | llm.with_structured_output(SCHEMA, include_raw=True) | (lambda o: o["parsed"])
        ),
        lambda llm: PROMPT | llm.with_structured_output(SCHEMA).with_retry(),
        lambda llm: PROMPT | llm.bind(stop=["\n"], max_tokens=1) | (lambda r: "true" in r.text),
        lambda llm: (
            PROMPT
            | llm.bind_tools([SCHEMA]).with_fallbacks([llm])
            | (lambda r: r.tool_calls[0]["args"])
        ),
        lambda llm: RunnablePassthrough() | in_a_function(llm),
    ],
)
def test_the_model_is_asked_without_the_shape_of_its_verdict(build):
    llm = Chat(script=says({"score": True}, {"score": False}, knowing))
    result = guard(build(llm), answer_key="answer").invoke(VALUES)["cfe_guard"]
    assert result["cause"] == "nothing_to_quote"
    assert any(llm.arguments[0].values())
    assert not any(llm.arguments[quoting(llm)].values())


def test_a_text_model_is_asked_too():
    assert (
        Judge("classic", knowing, model=Completion).grade(VAGUE)[1]["cause"] == "nothing_to_quote"
    )


@pytest.mark.parametrize("roles", [["human"], ["system", "human"]])
def test_a_system_message_goes_only_to_a_model_that_is_known_to_take_one(roles):
    llm = Chat(script=says("yes", "no", knowing))
    prompt = ChatPromptTemplate([("system", "Grade.")] * ("system" in roles) + PROMPT.messages)
    guard(prompt | llm | is_yes, answer_key="answer").invoke(VALUES)
    assert [message.type for message in llm.seen[quoting(llm)]] == roles


@each_kind
def test_a_checker_answers_the_guards_prompts_and_nothing_else(kind):
    checker = Chat(script=says("", ""))
    judge = Judge(kind, knowing, checker=checker)
    credit, result = judge.grade(VAGUE)
    assert (credit, result["cause"]) == (False, "nothing_to_quote")
    assert all(is_quotation(prompt) or is_mention(prompt) for prompt in checker.prompts)
    assert not any(map(is_quotation, judge.llm.prompts))
    other = Judge(kind, knowing, checker=Chat(script=says("", ""), model_name="other"))
    assert other.grade(VAGUE)[1]["fingerprint"] != result["fingerprint"]


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
def test_a_model_out_of_reach_gets_the_fallback():
    models = iter([Chat(script=says("yes", "no", lambda p: "Quito" not in p))] * 9)
    chain = RunnableLambda(lambda values: is_yes(next(models).invoke(PROMPT.invoke(values))))
    result = guard(chain, answer_key="answer", decoys=["Quito"]).invoke(VALUES)["cfe_guard"]
    assert (result["cause"], result["quotation"]) == ("foreign_question_accepted", None)


def test_an_evaluator_that_grades_more_than_the_answer_gets_no_quotation():
    llm = Chat(script=says("[[9]]", "[[1]]", knowing))
    evaluator = guard(load_evaluator("labeled_score_string", llm=llm))
    output = evaluator.evaluate_strings(input=QUESTION, prediction=PARAPHRASE, reference=REFERENCE)
    assert output["score"] == 9
    assert not any(map(is_quotation, llm.prompts))
