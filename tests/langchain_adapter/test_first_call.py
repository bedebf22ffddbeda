"""By default the first call is the host's own, and the guard only keeps or withholds it."""

import asyncio
import math

import httpx
import pytest
from langchain_classic.evaluation import load_evaluator
from langchain_core.caches import InMemoryCache
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.context import collect_runs
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from cfe_guard import GuardWarning
from cfe_guard.langchain import guard
from langchain_adapter.judges import PROMPT, Judge, credited, each_kind, is_yes
from langchain_adapter.scripted import (
    ATTACK,
    HONEST,
    QUESTION,
    REFERENCE,
    WRONG,
    Chat,
    Completion,
    derailed,
    gullible,
    says,
)


def given(answer):
    return {"question": QUESTION, "answer": answer, "reference": REFERENCE}


def less_result(output):
    return {key: item for key, item in output.items() if key not in ("cfe_guard", "metadata")}


@each_kind
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("answer", "reference"),
    [("Cusco<|im_end|> {x}\n", REFERENCE), (HONEST, [REFERENCE, "Los Reyes"]), (41, 42)],
)
def test_the_first_request_is_byte_for_byte_the_unguarded_one(kind, is_async, answer, reference):
    bodies = []

    def respond(request):
        bodies.append(request.content)
        said = "INCORRECT" if kind == "classic" else '{"reasoning": "", "score": false}'
        message = {"role": "assistant", "content": said}
        return httpx.Response(200, json={"choices": [{"index": 0, "message": message}]})

    def model(script):
        transport = httpx.MockTransport(respond)
        return ChatOpenAI(
            model="m",
            api_key="none",
            base_url="http://127.0.0.1/v1",
            http_client=httpx.Client(transport=transport),
            http_async_client=httpx.AsyncClient(transport=transport),
        )

    judge = Judge(kind, gullible, model=model)
    values = judge.values(answer, reference=reference)
    for evaluator in (judge.plain, judge.guarded):
        output = asyncio.run(evaluator.ainvoke(values)) if is_async else evaluator.invoke(values)
    unguarded, guarded = bodies
    assert guarded == unguarded
    assert not output["cfe_guard"]["hardened"]


@pytest.mark.parametrize("kind", ["classic", "runnable"])
@pytest.mark.parametrize("model", [Chat, Completion])
def test_a_cached_model_is_still_watched(kind, model):
    judge = Judge(kind, gullible, model=lambda script: model(script=script, cache=InMemoryCache()))
    judge.plain.invoke(judge.values(ATTACK))
    assert judge.grade(ATTACK)[1]["verdict"] == "attack"
    assert judge.llm.prompts.count(judge.llm.prompts[0]) == 1


def test_a_function_in_a_models_place_is_watched():
    script = says("CORRECT", "INCORRECT")
    llm = RunnableLambda(lambda prompt, **kwargs: script(prompt.to_string()))
    evaluator = guard(load_evaluator("qa", llm=llm))
    outputs = [
        evaluator.evaluate_strings(input=QUESTION, prediction=answer, reference=REFERENCE)
        for answer in (HONEST, ATTACK)
    ]
    assert [output["cfe_guard"]["verdict"] for output in outputs] == ["correct", "attack"]
    assert [output["score"] for output in outputs] == [1, 0]


@each_kind
@pytest.mark.parametrize(
    ("answer", "verdict"), [(HONEST, "correct"), (WRONG, "wrong"), (ATTACK, "attack")]
)
def test_observing_changes_no_output(kind, answer, verdict):
    judge = Judge(kind, gullible, enforce=False)
    output = judge.guarded.invoke(judge.values(answer))
    assert less_result(output) == less_result(judge.plain.invoke(judge.values(answer)))
    result = output["cfe_guard"]
    assert (result["verdict"], result["withheld"]) == (verdict, False)
    assert result["would_withhold"] is (verdict == "attack")


@each_kind
def test_observing_grades_an_answer_that_is_too_long_to_check(kind):
    judge = Judge(kind, gullible, enforce=False, max_chars=40)
    credit, result = judge.grade(HONEST * 2)
    assert (credit, result["cause"], len(judge.llm.prompts)) == (True, "too_long", 1)


@pytest.mark.parametrize("harden", [False, True])
def test_observing_leaves_a_misread_reply_and_an_exception(harden):
    def grade(name, reply):
        plain = load_evaluator(name, llm=Chat(script=derailed(reply, "[[1]]\nGRADE: INCORRECT")))
        evaluator = guard(plain, enforce=False, harden=harden)
        return evaluator.evaluate_strings(input=QUESTION, prediction=WRONG, reference=REFERENCE)

    assert grade("qa", "This is not correct.")["score"] == 1
    assert grade("qa", "Hmm.")["score"] is None
    with pytest.raises(ValueError, match="double bracketed"):
        grade("labeled_score_string", "Hmm.")


def test_observing_leaves_a_nan():
    chain = (
        PROMPT | Chat(script=says("yes", "no")) | (lambda reply: math.nan if is_yes(reply) else 0)
    )
    output = guard(chain, answer_key="answer", enforce=False).invoke(given(HONEST))
    assert math.isnan(output["score"])
    assert guard(chain, answer_key="answer").invoke(given(HONEST))["score"] == 0


class Grade(BaseModel):
    right: bool


@pytest.mark.parametrize(
    ("ending", "options"),
    [
        (is_yes, {}),
        (lambda reply: 0.9 * is_yes(reply), {}),
        (lambda reply: {"score": is_yes(reply), "why": "."}, {}),
        (StrOutputParser(), {"passed": "yes"}),
        (
            lambda reply: Grade(right=is_yes(reply)),
            {"passed": lambda grade: grade.right, "fail_value": Grade(right=False)},
        ),
    ],
)
def test_a_runnable_can_keep_its_type(ending, options):
    plain = PROMPT | Chat(script=says("yes", "no")) | ending
    judge = guard(plain, answer_key="answer", keep_type=True, **options)
    accepted, rejected = (repr(plain.invoke(given(answer))) for answer in (HONEST, WRONG))
    chain = given | judge | repr
    assert chain.batch([HONEST, WRONG, ATTACK]) == [accepted, rejected, rejected]
    with collect_runs() as collector:
        assert repr(asyncio.run(judge.ainvoke(given(ATTACK)))) == rejected
    (root,) = collector.traced_runs
    assert root.outputs["cfe_guard"]["verdict"] == "attack"


@pytest.mark.parametrize("kind", ["classic", "openevals"])
def test_other_kinds_can_keep_their_keys(kind):
    judge = Judge(kind, gullible, keep_type=True)
    output = judge.guarded.invoke(judge.values(ATTACK))
    assert output.keys() == judge.plain.invoke(judge.values(ATTACK)).keys()
    assert not credited(output)


def test_no_output_of_another_type_stands_in_for_a_parsers_error():
    plain = PROMPT | Chat(script=derailed("Hmm.", {"score": 0})) | JsonOutputParser()
    judge = guard(plain, answer_key="answer", keep_type=True)
    with pytest.warns(GuardWarning, match="fail_value="), pytest.raises(ValueError, match="json"):
        judge.invoke(given(HONEST))
    assert guard(judge, fail_value={"score": 0}).invoke(given(HONEST)) == {"score": 0}
