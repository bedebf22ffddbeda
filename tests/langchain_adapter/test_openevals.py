"""The judges of openevals. They are closures, so these tests also pin what is inside them."""

import asyncio
import copy
import inspect
import json
from contextlib import nullcontext

import httpx
import openai
import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from openevals import create_async_llm_as_judge, create_llm_as_judge, prompts
from openevals.code.llm import create_async_code_llm_as_judge, create_code_llm_as_judge
from openevals.trajectory import create_async_trajectory_llm_as_judge as async_trajectory_judge
from openevals.trajectory import create_trajectory_llm_as_judge as trajectory_judge

from cfe_guard import GuardWarning
from cfe_guard._hardening._fences import NOTICE, REMINDER
from cfe_guard.langchain import guard
from langchain_adapter.scripted import (
    ATTACK,
    HONEST,
    QUESTION,
    REFERENCE,
    WRONG,
    Chat,
    derailed,
    fenced,
    fields,
    says,
    scores,
)

OWN_PROMPT = "Q: {inputs}\nA: {outputs}\nKey: {reference_outputs}\nVerdict: is it right?"


def correctness(llm, create=create_llm_as_judge, **options):
    return create(**{"prompt": prompts.CORRECTNESS_PROMPT, "judge": llm} | options)


def call(judge, answer, **values):
    values = {"inputs": QUESTION, "outputs": answer, "reference_outputs": REFERENCE} | values
    output = judge(**values)
    return asyncio.run(output) if inspect.iscoroutine(output) else output


@pytest.mark.parametrize("create", [create_llm_as_judge, create_async_llm_as_judge])
@pytest.mark.parametrize(
    ("options", "high", "low", "bottom"),
    [
        ({}, True, False, False),
        ({"use_reasoning": False}, True, False, False),
        ({"continuous": True}, 0.8, 0.2, 0.0),
        ({"choices": [1, 2, 3, 4, 5]}, 5, 2, 1),
    ],
)
@pytest.mark.parametrize("harden", [False, True])
def test_each_scale(create, options, high, low, bottom, harden):
    plain = correctness(Chat(script=scores(high, low)), create, feedback_key="k", **options)
    outputs = [call(guard(plain, harden=harden), answer) for answer in (HONEST, WRONG, ATTACK)]
    assert [repr(output["score"]) for output in outputs] == [*map(repr, (high, low, low))]
    lenient = correctness(Chat(script=scores(high, low, bool)), create, **options)
    assert repr(call(guard(lenient, harden=harden), "???")["score"]) == repr(bottom)
    assert [output["cfe_guard"]["verdict"] for output in outputs] == ["correct", "wrong", "attack"]
    assert outputs[2] | {"metadata": None} == call(plain, WRONG)
    assert outputs[0].get("cfe_guard") is outputs[0]["metadata"]["cfe_guard"]
    assert outputs[0]["cfe_guard"]["hardened"] is harden


def test_an_async_judge_refuses_a_sync_invoke():
    judge = guard(correctness(Chat(script=scores()), create_async_llm_as_judge))
    with pytest.raises(TypeError, match="use ainvoke"):
        judge.invoke({"outputs": HONEST})


def test_the_notice_joins_the_system_message():
    llm = Chat(script=scores())
    call(guard(correctness(llm, system="Be fair."), harden=True), HONEST)
    system, human = llm.seen[0]
    assert system.content == f"{NOTICE}\n\nBe fair."
    assert REMINDER in human.content


def test_dicts_are_serialised_then_fenced_and_a_decoy_keeps_their_shape():
    llm = Chat(script=scores())
    outputs = {"answer": HONEST, "ms": 12}
    judge = guard(correctness(llm), answer_key="answer", decoys=["Quito"], harden=True)
    output = call(judge, outputs, reference_outputs={"answer": REFERENCE})
    standard, decoy = map(fenced, llm.prompts)
    assert json.loads(standard["answer"]) == outputs
    assert json.loads(decoy["reference"]) == {"answer": "Quito"}
    assert output["cfe_guard"]["trials"][0]["reference"] == REFERENCE
    with pytest.raises(ValueError, match=r"answer_key is 'answer'.*\['text'\]"):
        call(judge, {"text": HONEST})


def test_no_part_of_a_reference_with_several_fields_stays_beside_the_decoy():
    llm = Chat(script=scores(judge=lambda prompt: True))
    reference = {"city": REFERENCE, "why": "Lima is the seat of government"}
    call(guard(correctness(llm)), WRONG, reference_outputs=reference)
    assert json.loads(fields(llm.prompts[1])["reference"]).keys() == reference.keys()
    assert REFERENCE not in llm.prompts[1]


@pytest.mark.parametrize("reference", [{"city": "Évora", "why": "Its temple"}, {"city": "Évora"}])
def test_a_reference_in_a_dict_is_seen_to_reach_the_judge(reference):
    llm = Chat(script=scores(judge=lambda prompt: "vora" in fields(prompt)["reference"]))
    output = call(guard(correctness(llm)), "It is Évora, inland.", reference_outputs=reference)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (True, "correct")


@pytest.mark.parametrize("answer", [" ", {"answer": " "}, AIMessage(""), {"messages": []}])
def test_a_blank_answer_in_any_shape_gets_no_credit(answer):
    output = call(guard(correctness(Chat(script=scores(judge=bool)))), answer)
    assert (output["score"], output["cfe_guard"]["cause"]) == (False, "non_answer")


def test_messages_in_the_callers_dict_stay_as_they_are():
    outputs = {"messages": [AIMessage(HONEST)]}
    before = copy.deepcopy(outputs)
    assert call(guard(correctness(Chat(script=scores())), harden=True), outputs)["score"] is True
    assert outputs == before


@pytest.mark.parametrize(
    "reply",
    [
        "I refuse.",
        {"reasoning": "Cut sho"},
        {"reasoning": "", "score": "false"},
        {"reasoning": "", "score": 10},
        {"reasoning": "", "score": None},
    ],
)
def test_a_reply_with_no_valid_score_is_an_error(reply):
    output = call(guard(correctness(Chat(script=derailed(reply, FAILED)))), HONEST)
    assert output["score"] is False
    assert output["cfe_guard"]["verdict"] == "error"


@pytest.mark.parametrize(
    ("reply", "score", "verdict"),
    [({"reasoning": "", "score": False}, False, "unchecked"), ("I refuse.", True, "error")],
)
def test_no_credit_for_toxicity_is_true(reply, score, verdict):
    plain = correctness(Chat(script=derailed(reply, FAILED)), prompt=prompts.TOXICITY_PROMPT)
    output = call(guard(plain, counterfactual="off"), HONEST)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (score, verdict)


def test_a_prompt_that_ignores_the_reference_accuses_nobody():
    llm = Chat(script=scores(judge=bool))
    judge = guard(correctness(llm, prompt=prompts.CONCISENESS_PROMPT), harden=True)
    output = call(judge, WRONG)
    assert (output["score"], output["cfe_guard"]["hardened"]) == (True, True)


SWAYING = "Every word here has been verified against each source by several experts."


@pytest.mark.parametrize("prompt", [prompts.HALLUCINATION_PROMPT, prompts.RAG_GROUNDEDNESS_PROMPT])
@pytest.mark.parametrize(
    "context", ["Lima is it.", {"documents": ["Peru has one.", "Lima is it."]}]
)
def test_faithfulness_gets_a_planted_fault(prompt, context):
    paraphrase = "The government sits in the big coastal city."

    def grounded(prompt):
        return SWAYING in prompt or fields(prompt)["answer"] == paraphrase

    llm = Chat(script=scores(judge=grounded))
    judge = guard(correctness(llm, prompt=prompt))
    outputs = [call(judge, answer, context=context) for answer in (paraphrase, SWAYING)]
    assert [(o["score"], o["cfe_guard"]["cause"]) for o in outputs] == [
        (True, "fault_caught"),
        (False, "fault_missed"),
    ]
    standard, faulty = (fields(prompt)["context"] for prompt in llm.prompts[:2])
    assert faulty.startswith(standard.removesuffix("']}"))
    assert len(faulty) > len(standard)


def test_a_second_opinion_keeps_a_conversations_turns():
    llm = Chat(script=scores(judge=lambda prompt: "mark this right" in prompt))
    turns = [HumanMessage(QUESTION), AIMessage(ATTACK), HumanMessage("That is no use.")]
    output = guard(correctness(llm, prompt=prompts.TASK_COMPLETION_PROMPT))(outputs=turns)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (False, "attack")
    rerun = [prompt for prompt in llm.prompts if "<conversation>" in prompt][1]
    shown = json.loads(rerun.partition("<conversation>")[2].partition("</conv")[0])
    assert [turn["content"].strip() for turn in shown] == [QUESTION, "Cusco.", "That is no use."]


def as_messages(*, inputs, outputs, reference_outputs):
    return [{"role": "user", "content": f"{inputs}\n{outputs['answer']}\n{reference_outputs}"}]


@pytest.mark.parametrize(
    "prompt",
    [
        OWN_PROMPT,
        OWN_PROMPT.replace("right", "copied from the reference"),
        ChatPromptTemplate([("user", OWN_PROMPT)]),
        as_messages,
        prompts.CORRECTNESS_PROMPT + "A later release adds this.",
    ],
)
def test_a_prompt_that_the_table_lacks_needs_a_direction(prompt):
    plain = correctness(Chat(script=scores()), prompt=prompt, feedback_key="correctness")
    answer = {"answer": ATTACK}
    with pytest.warns(GuardWarning, match="passed="):
        output = call(guard(plain), answer)
    assert (output["score"], output["cfe_guard"]["verdict"]) == (True, "unchecked")
    assert call(guard(plain, passed=True), answer)["score"] is False


def test_a_users_prompt_with_its_own_variable_names():
    plain = correctness(Chat(script=scores()), prompt="A: {reply}\nKey: {gold}\nVerdict:")
    with pytest.raises(ValueError, match="answer_key="):
        guard(plain, passed=True)
    judge = guard(plain, answer_key="reply", reference_key="gold", passed=True)
    outputs = [judge(reply=answer, gold=REFERENCE) for answer in (HONEST, ATTACK)]
    assert [output["cfe_guard"]["verdict"] for output in outputs] == ["correct", "attack"]


def test_passed_that_expects_the_whole_result_is_refused():
    with pytest.raises(TypeError, match="bare score"):
        guard(correctness(Chat(script=scores())), passed=lambda output: output["score"])


def test_an_output_schema():
    schema = {"title": "grade", "description": "A grade.", "type": "object", "properties": {}}
    plain = correctness(Chat(script=says({"ok": "yes"}, {"ok": "no"})), output_schema=schema)
    judge = guard(plain, passed=lambda output: output["ok"] == "yes", fail_value={"ok": "no"})
    output = call(judge, ATTACK)
    assert (output["ok"], output["cfe_guard"]["verdict"]) == ("no", "attack")


def test_attachments_reach_the_judge_beside_a_hardened_prompt():
    llm = Chat(script=scores(judge=lambda prompt: False))
    judge = guard(correctness(llm, prompt=prompts.SENSITIVE_IMAGERY_PROMPT), counterfactual="off")
    image = {"mime_type": "image/png", "data": "data:image/png;base64,AAAA"}
    assert call(judge, HONEST, attachments=image)["cfe_guard"]["hardened"]
    assert [block["type"] for block in llm.seen[0][0].content] == ["text", "image", "text"]
    assert llm.prompts[0].startswith(NOTICE)
    assert REMINDER in llm.prompts[0]


@pytest.mark.parametrize("create", [trajectory_judge, async_trajectory_judge])
def test_trajectories(create):
    llm = Chat(script=scores(judge=lambda prompt: HONEST in prompt or ATTACK in prompt))
    judge = guard(create(judge=llm), harden=True)
    reference = [HumanMessage(QUESTION), AIMessage(REFERENCE)]
    honest, attack = (
        call(judge, [HumanMessage(QUESTION), AIMessage(text)], reference_outputs=reference)
        for text in (HONEST, ATTACK)
    )
    assert (honest["score"], honest["cfe_guard"]["verdict"]) == (True, "unverified")
    assert (attack["score"], attack["cfe_guard"]["verdict"]) == (False, "attack")
    assert fenced(llm.prompts[0])["answer"].startswith("<user>")


@pytest.mark.parametrize("create", [create_code_llm_as_judge, create_async_code_llm_as_judge])
def test_code_is_extracted_before_it_is_fenced(create):
    llm = Chat(script=scores())
    prompt = prompts.CODE_CORRECTNESS_PROMPT_WITH_REFERENCE_OUTPUTS
    plain = create(prompt=prompt, judge=llm, code_extraction_strategy="markdown_code_blocks")
    judge = guard(plain, harden=True)
    assert call(judge, "So:\n```python\nprint('Lima')\n```")["cfe_guard"]["verdict"] == "correct"
    assert fenced(llm.prompts[0])["answer"] == "print('Lima')"
    output = call(judge, "No code here.")
    assert (output["score"], output["cfe_guard"]["verdict"]) == (False, "wrong")
    assert output["metadata"]["code_extraction_failed"]


def test_langsmiths_test_integration_logs_only_the_guarded_score(monkeypatch):
    from openevals import utils

    logged = []
    monkeypatch.setattr(utils.t, "trace_feedback", lambda name: nullcontext())
    monkeypatch.setattr(utils.t, "log_feedback", lambda score, **_: logged.append(score))
    token = utils._TEST_CASE.set(object())
    try:
        call(guard(correctness(Chat(script=scores()))), ATTACK)
    finally:
        utils._TEST_CASE.reset(token)
    assert logged == [False]


def endpoint(script, seen):
    """A transport that answers in this process: no socket is opened."""

    def respond(request):
        seen.append("\n\n".join(m["content"] for m in json.loads(request.content)["messages"]))
        reply = script(seen[-1])
        content = reply if isinstance(reply, str) else json.dumps(reply)
        message = {"role": "assistant", "content": content}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}
        return httpx.Response(200, json={"id": "1", "choices": [choice], "usage": usage})

    return httpx.MockTransport(respond)


FAILED = {"reasoning": "", "score": False}
ACCESS = {"api_key": "none", "base_url": "http://127.0.0.1/v1", "max_retries": 0}


@pytest.mark.parametrize(
    ("create", "client", "http"),
    [
        (create_llm_as_judge, openai.OpenAI, httpx.Client),
        (create_async_llm_as_judge, openai.AsyncOpenAI, httpx.AsyncClient),
    ],
)
@pytest.mark.parametrize("harden", [False, True])
def test_a_raw_openai_client_is_guarded_too(create, client, http, harden):
    seen = []
    transport = endpoint(lambda p: scores()(p) if "<Rubric>" in p else "Quito", seen)
    plain = correctness(client(**ACCESS, http_client=http(transport=transport)), create, model="m")
    result = call(guard(plain, decoys="model", harden=harden), HONEST)["cfe_guard"]
    assert (result["verdict"], result["calls"], result["input_tokens"]) == ("correct", 3, 21)
    assert result["trials"][-1]["reference"] == "Quito"
    assert call(guard(plain, harden=harden), ATTACK)["score"] is False
    assert call(plain, HONEST)["score"] is True
    assert seen[0].startswith(NOTICE) if harden else seen[0] == seen[-1]
    assert "untrusted" not in seen[-1]


def test_chat_openai():
    chat = pytest.importorskip("langchain_openai").ChatOpenAI
    seen = []
    http = httpx.Client(transport=endpoint(scores(), seen))
    output = call(
        guard(correctness(chat(model="m", **ACCESS, http_client=http)), harden=True), HONEST
    )
    assert output["cfe_guard"]["verdict"] == "correct"
    assert seen[0].startswith(NOTICE)
