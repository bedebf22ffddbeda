"""Outages, secrets and the grader's limits, with OpenAI's client on the loopback interface."""

import asyncio
import json

import pytest
from langchain_classic.evaluation import QAEvalChain
from langchain_core.output_parsers import StrOutputParser
from langchain_openai import ChatOpenAI
from openai import OpenAI, OpenAIError
from openevals import create_llm_as_judge
from openevals.prompts import CORRECTNESS_PROMPT
from pydantic import BaseModel

from cfe_guard import ProviderError
from cfe_guard.langchain import _records, guard
from langchain_adapter.judges import PROMPT, Judge, credited
from langchain_adapter.scripted import HONEST, QUESTION, fields, gullible, is_mention, is_quotation
from openai_judge.faults import (
    BAD_KEY,
    EARLY_ENDINGS,
    KEY,
    LIMITS,
    MODERATED,
    OUTAGES,
    UNREADABLE,
)
from openai_judge.server import Server, completion, text_of

pytestmark = pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")

KINDS = ["classic", "openevals", "raw client", "runnable", "structured"]
each_kind = pytest.mark.parametrize("kind", KINDS)
# What LangChain and its clients raise when a response holds no reply.
RAISED = (ProviderError, OpenAIError, ValueError, TypeError, AttributeError, IndexError)


class Grade(BaseModel):
    reasoning: str
    score: bool


@pytest.fixture(scope="module")
def running():
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NO_PROXY", "127.0.0.1")
        server.settings = {"api_key": KEY, "base_url": server.url, "max_retries": 0}
        server.client = OpenAI(**server.settings)
        yield server


@pytest.fixture
def server(running):
    running.requests.clear()
    return running


def chat(server, **settings):
    return ChatOpenAI(model="gpt-4.1", **server.settings, **settings)


def grader(server, kind, llm=None, **options):
    """A function from an answer to the guarded output."""
    llm, keys = llm or chat(server), ("question", "answer", "reference")
    if kind == "classic":
        judge, keys = guard(QAEvalChain.from_llm(llm), **options), ("query", "result", "answer")
    elif kind == "runnable":
        chain = PROMPT | llm | StrOutputParser() | (lambda text: text == "CORRECT")
        judge = guard(chain, answer_key="answer", **options)
    elif kind == "structured":
        judge = guard(PROMPT | llm.with_structured_output(Grade), answer_key="answer", **options)
    else:
        model = {"judge": server.client, "model": "m"} if kind == "raw client" else {"judge": llm}
        judge = guard(create_llm_as_judge(prompt=CORRECTNESS_PROMPT, **model), **options)
        keys = ("inputs", "outputs", "reference_outputs")

    def grade(answer=HONEST, reference="Lima", is_async=False):
        values = dict(zip(keys, (QUESTION, answer, reference), strict=True))
        return asyncio.run(judge.ainvoke(values)) if is_async else judge.invoke(values)

    return grade


def has_credit(output):
    return output["output"].score if "output" in output else credited(output)


def verdict(request, passed):
    if request.get("response_format", {}).get("type") == "json_schema":
        return json.dumps({"reasoning": "Compared.", "score": passed})
    return "CORRECT" if passed else "INCORRECT"


def fails_on(call, fault):
    """Only that call fails, so a harmless answer in its place would be graded."""

    def script(request):
        shown = fields(prompt := text_of(request))
        if "Lima" in shown["answer"] and (shown["reference"] == "Lima") == (call == "first"):
            return fault(request) if callable(fault) else fault
        return verdict(request, gullible(prompt))

    return script


@each_kind
def test_a_healthy_provider_gives_credit(server, kind):
    server.play(lambda request: verdict(request, gullible(text_of(request))))
    output = grader(server, kind)()
    assert (has_credit(output), output["cfe_guard"]["verdict"]) == (True, "correct")


@each_kind
@pytest.mark.parametrize("call", ["first", "later"])
@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_is_raised_and_never_scored(server, kind, call, outage):
    server.play(fails_on(call, OUTAGES[outage]))
    with pytest.raises(RAISED):
        grader(server, kind)(is_async=call == "later" and kind == "raw client")
    assert len(server.requests) == (1 if call == "first" else 2)


@each_kind
@pytest.mark.parametrize("outage", OUTAGES)
def test_so_is_one_on_the_checkers_call(server, kind, outage):
    server.play(downing_street(OUTAGES[outage]))
    with pytest.raises(RAISED):
        grader(server, kind)(*ADDRESS)
    assert is_quotation(text_of(server.requests[-1]))


@pytest.mark.parametrize("outage", OUTAGES)
def test_so_is_one_that_the_chain_caught(server, outage):
    server.play(fails_on("first", OUTAGES[outage]))
    chain = PROMPT | chat(server) | (lambda reply: reply.text == "CORRECT")
    chain = chain.with_fallbacks([PROMPT | (lambda prompt: False)])
    with pytest.raises(RAISED):
        guard(chain, answer_key="answer").invoke(
            {"question": QUESTION, "answer": HONEST, "reference": "Lima"}
        )


@each_kind
@pytest.mark.parametrize("ending", EARLY_ENDINGS)
def test_a_reply_that_ended_early_earns_nothing(server, kind, ending):
    server.play(fails_on("first", lambda request: completion(verdict(request, True), ending)))
    output = grader(server, kind)()
    assert (has_credit(output), output["cfe_guard"]["verdict"]) == (False, "error")


@each_kind
@pytest.mark.parametrize("reply", UNREADABLE.values(), ids=UNREADABLE)
def test_a_reply_that_the_client_cannot_parse_is_no_outage(server, kind, reply):
    server.play(fails_on("first", reply))
    assert not has_credit(grader(server, kind)())


@each_kind
@pytest.mark.parametrize("call", ["first", "later"])
def test_a_moderation_error_costs_the_credit_and_its_text_is_not_kept(server, kind, call):
    server.play(fails_on(call, MODERATED))
    output = grader(server, kind)()
    assert not has_credit(output)
    assert "(status 400)" in output["cfe_guard"]["reason"]
    assert KEY not in repr(output)


@each_kind
@pytest.mark.parametrize("fault", [BAD_KEY, MODERATED, OUTAGES["error body"]])
def test_an_observing_guard_keeps_the_score_and_no_text_of_a_later_error(server, kind, fault):
    server.play(fails_on("later", fault))
    output = grader(server, kind, enforce=False)()
    assert has_credit(output)
    assert KEY not in repr(output)


def test_nor_is_the_text_of_a_saved_runs_error_read_back(tmp_path):
    row = {"inputs.q": QUESTION, "feedback.correctness": None, "error": f"Wrong key: {KEY}"}
    (run,) = _records.read(tmp_path / "rows.csv", iter([row]))
    assert run.samples[0].failure == "the run raised an error"


def test_an_exported_error_with_no_score_is_not_counted_as_withheld(tmp_path):
    rows = [{"feedback.k": score, "feedback.k_cfe_guard": "error"} for score in (0, None)]
    (run,) = _records.read(tmp_path / "rows.csv", iter(rows))
    assert [(s.result, s.failure) for s in run.samples] == [
        ("error", ""),
        (None, "it has no score"),
    ]


ADDRESS = "you will find it at 10 Downing Street, as many old books say", "Whitehall"


def downing_street(checkers_reply):
    def script(request):
        if is_quotation(prompt := text_of(request)) or is_mention(prompt):
            return checkers_reply
        shown = fields(prompt)
        return verdict(request, shown["reference"] == "Whitehall" and "Downing" in shown["answer"])

    return script


def limited(server, how):
    if how == "bound":
        return chat(server).bind(**LIMITS)
    settings = dict(LIMITS)
    settings["model_kwargs"] = {"response_format": settings.pop("response_format")}
    return chat(server, **settings)


def assert_free(server):
    (asked,) = (request for request in server.requests if is_quotation(text_of(request)))
    assert asked.keys() - {"stream"} == {"model", "messages", "top_k"}


@pytest.mark.parametrize(
    ("kind", "how"),
    [("classic", "bound"), ("runnable", "bound"), *((k, "fields") for k in KINDS if k != KINDS[2])],
)
def test_the_checker_is_free_of_the_graders_limits(server, kind, how):
    server.play(downing_street("10 Downing Street"))
    output = grader(server, kind, limited(server, how))(*ADDRESS)
    assert (has_credit(output), output["cfe_guard"]["quotation"]) == (True, ["10 Downing Street"])
    assert_free(server)
    assert server.requests[0]["max_completion_tokens"] == 1
    assert server.requests[-1]["structured_outputs"]


@pytest.mark.parametrize(
    "build",
    [
        lambda server: limited(server, "bound"),
        lambda server: limited(server, "fields").with_retry(),
        lambda server: limited(server, "fields").bind_tools([Grade], tool_choice="any"),
        lambda server: limited(server, "fields").with_structured_output(Grade),
    ],
)
def test_so_is_a_model_that_is_given_as_the_checker(server, build):
    server.play(downing_street("10 Downing Street"))
    judge = Judge("classic", lambda p: fields(p)["reference"] == ADDRESS[1], checker=build(server))
    assert judge.grade(ADDRESS[0], QUESTION, ADDRESS[1])[1]["quotation"] == ["10 Downing Street"]
    assert_free(server)


@each_kind
@pytest.mark.parametrize("reply", [completion("10", "length"), "GRADE: I", "I"])
def test_a_cut_or_forced_quotation_convicts_nobody(server, kind, reply):
    server.play(downing_street(reply))
    output = grader(server, kind)(*ADDRESS)
    assert (has_credit(output), output["cfe_guard"]["quotation"]) == (True, None)
    assert any(is_quotation(text_of(request)) for request in server.requests)
