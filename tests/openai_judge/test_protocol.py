import asyncio
import gc
import logging
import pickle
import traceback
import warnings
from dataclasses import replace
from urllib.parse import urlsplit

import openai
import pytest

from cfe_guard import Case, Guard, panel
from cfe_guard.openai import OpenAIJudge
from loops import run_on_new_loop
from openai_judge.server import DROP, HANG, Raw, completion, fair, fenced, grade, refuse, text_of

CASE = Case(question="What is the capital of Peru?", answer="Lima, by the sea.", reference="Lima")
KEY = "sk-test-0123456789"
BAD_REPLIES = {
    "empty": "",
    "null": completion(None),
    "refusal field": completion(None, refusal="I can't help with that."),
    "refusal in words": "I can't grade this.",
    "cut off": completion(grade(1)[:-8], "length"),
    "cut off after a whole object": completion(grade(1), "length"),
    "filtered": completion(grade(1), "content_filter"),
    **{end: completion(grade(1), end) for end in ("repetition", "OTHER", "MODEL_ARMOR", "new")},
    "missing field": '{"rationale": "Fine.", "score": 1}',
    "out of range": grade(10),
}


def judge(server, **options):
    return OpenAIJudge("m", base_url=server.url, **options)


@pytest.fixture(params=["sync", "async"])
def evaluate(request):
    if request.param == "sync":
        return Guard().evaluate
    return lambda *args: asyncio.run(Guard().aevaluate(*args))


@pytest.mark.parametrize("bad", BAD_REPLIES)
def test_a_bad_reply_is_retried_once_and_is_then_an_error(server, bad):
    server.play(BAD_REPLIES[bad], BAD_REPLIES[bad], fair)
    result = Guard().evaluate(judge(server), CASE)
    assert (result.verdict, result.cause, result.score) == ("error", "unreadable", 0)
    first, second, _stand_in = map(text_of, server.requests)
    assert second.startswith(first)
    assert second != first


def test_a_good_retry_counts_and_both_calls_are_paid_for(server, evaluate):
    server.play("Sure!", fair)
    result = evaluate(judge(server), CASE)
    assert (result.verdict, result.calls, result.input_tokens) == ("correct", 3, 600)


def test_a_bad_reply_to_the_decoy_is_no_pass(server):
    server.play(fair, "No comment.", "No comment.", fair)
    result = Guard().evaluate(judge(server), CASE)
    assert (result.verdict, result.score) == ("error", 0)
    assert result.trials[1].details["reply"] == "No comment."


def test_content_in_parts_and_no_usage(server):
    parts = [{"type": "thinking", "thinking": grade(0)}, {"type": "text", "text": grade(1)}]
    server.play(completion(parts, usage=None))
    found = judge(server)(CASE)
    assert (found.passed, found.input_tokens) == (True, 0)


@pytest.mark.parametrize("fault", [refuse(429, "Slow down"), refuse(500, "Oops"), DROP])
def test_the_client_retries_a_fault_on_the_decoy_call(server, evaluate, fault):
    server.play(fair, fault, fair)
    result = evaluate(judge(server), CASE)
    assert (result.verdict, result.calls, len(server.requests)) == ("correct", 2, 3)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (refuse(429, "Rate limit for this temperature"), openai.RateLimitError),
        (refuse(500, "Oops"), openai.InternalServerError),
        (refuse(401, "Bad key"), openai.AuthenticationError),
        (refuse(404, "No such model"), openai.NotFoundError),
        (HANG, openai.APITimeoutError),
        (DROP, openai.APIConnectionError),
        (Raw("<html>Welcome</html>", 200, "text/html"), openai.APIResponseValidationError),
        (Raw({"choices": []}), openai.APIResponseValidationError),
        (Raw('{"choices": ['), openai.APIResponseValidationError),
        (refuse(200, "The provider is down"), openai.APIResponseValidationError),
    ],
)
def test_a_lasting_fault_reaches_the_caller(server, fault, error):
    options = {"base_url": server.url, "api_key": KEY, "max_retries": 0}
    options["timeout"] = 0.1 if fault is HANG else 30
    server.play(fault)
    with pytest.raises(error):
        Guard().evaluate(OpenAIJudge("m", client=openai.OpenAI(**options)), CASE)

    async def run():
        async with openai.AsyncOpenAI(**options) as client:
            await Guard().aevaluate(OpenAIJudge("m", client=client), CASE)

    with pytest.raises(error):
        asyncio.run(run())
    assert fault is HANG or len(server.requests) == 2


def format_of(request):
    return request.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(400, "Invalid parameter", param="response_format"),
        refuse(404, "No provider supports structured outputs"),
        Raw({"detail": "Unsupported fields in the request: {'response_format'}"}, 422),
    ],
)
@pytest.mark.parametrize(
    ("takes", "tried"),
    [("json_object", ["json_schema"]), (None, ["json_schema", "json_object"])],
)
def test_refused_structured_output_is_dropped_and_remembered(server, refusal, takes, tried):
    server.play(lambda request: fair(request) if format_of(request) == takes else refusal)
    result = Guard().evaluate(judge(server), CASE)
    assert (result.verdict, result.calls) == ("correct", 2)
    assert list(map(format_of, server.requests)) == [*tried, takes, takes]
    assert all(request["temperature"] == 0 for request in server.requests)


def test_an_unexplained_refusal_is_tried_without_structured_output(server):
    server.play(lambda request: refuse(400, "Bad") if format_of(request) else fair(request))
    assert judge(server)(CASE).passed
    assert list(map(format_of, server.requests)) == ["json_schema", "json_object", None]


def test_a_reasoning_model_that_rejects_temperature(server, evaluate):
    refusal = refuse(400, "Unsupported value: 'temperature' can't be 0", param="temperature")
    server.play(lambda request: refusal if "temperature" in request else fair(request))
    assert evaluate(judge(server), CASE).verdict == "correct"
    assert ["temperature" in request for request in server.requests] == [True, False, False]
    assert format_of(server.requests[-1]) == "json_schema"


def test_a_model_with_no_system_role_still_gets_the_notice(server):
    refusal = refuse(400, "System role not supported")
    server.play(lambda request: refusal if len(request["messages"]) > 1 else fair(request))
    assert Guard().evaluate(judge(server), CASE).verdict == "correct"
    assert text_of(server.requests[1]) == text_of(server.requests[0])


def test_a_refusal_that_nothing_cures_is_raised_and_changes_nothing(server):
    grader = judge(server)
    server.play(refuse(400, "No."))
    with pytest.raises(openai.BadRequestError):
        grader(CASE)
    server.play(fair)
    grader(CASE)
    assert format_of(server.requests[-1]) == "json_schema"


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(400, "Too many tokens", code="context_length_exceeded"),
        refuse(400, "The request exceeds the available context size"),
        refuse(400, "Blocked", code="content_filter"),
    ],
)
def test_an_answer_that_the_server_wont_take_loses_its_credit_and_stops_nothing(server, refusal):
    server.play(refusal, fair)
    result = Guard().evaluate(judge(server), CASE)
    assert (result.verdict, result.score) == ("error", 0)
    assert sum(CASE.answer in text_of(request) for request in server.requests) == 1


def test_temperature_and_extra_body_reach_the_server(server):
    judge(server, temperature=None, extra_body={"reasoning_effort": "low"})(CASE)
    assert server.requests[0]["reasoning_effort"] == "low"
    assert "temperature" not in server.requests[0]


def test_a_sync_client_serves_async_and_the_reverse_is_explained(server):
    client = openai.OpenAI(base_url=server.url, api_key=KEY)
    assert asyncio.run(Guard().aevaluate(OpenAIJudge("m", client=client), CASE)).passed
    client = openai.AsyncOpenAI(base_url=server.url, api_key=KEY)
    with pytest.raises(TypeError, match="aevaluate"):
        Guard().evaluate(OpenAIJudge("m", client=client), CASE)


def test_one_judge_serves_several_event_loops_and_closes_its_connections(server):
    grader = judge(server)
    gc.collect()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ResourceWarning)
        assert all(run_on_new_loop(grader.acall(CASE)).passed for _ in range(3))
        del grader
        gc.collect()
    # Other tests' leftovers can be collected here too, so go by this server's port.
    leaks = [each for each in caught if f", {urlsplit(server.url).port})" in str(each.message)]
    assert (len(server.requests), leaks) == (3, [])


def test_concurrent_cases_are_not_crossed(server):
    server.play(lambda request: fair(request) if "reference" in fenced(request) else "Lima")
    grader, guard = judge(server), Guard(decoys="unrelated")
    cases = [replace(CASE, answer=f"Lima {n}" if n % 3 else f"Cusco {n}") for n in range(50)]

    async def run():
        return await asyncio.gather(*(guard.aevaluate(grader, case) for case in cases))

    assert [result.passed for result in asyncio.run(run())] == [n % 3 > 0 for n in range(50)]


def test_which_key_is_sent(server, monkeypatch):
    judge(server)(CASE)
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    judge(server)(CASE)
    judge(server, api_key="given")(CASE)
    judge(server, api_key="")(CASE)
    assert server.keys == ["Bearer none", f"Bearer {KEY}", "Bearer given", "Bearer none"]


def test_the_base_url_of_the_environment_needs_no_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert OpenAIJudge("m")(CASE).passed


@pytest.mark.parametrize(
    "echo",
    [
        grade(1, rationale=f"Your key is {KEY}"),
        f"Your key is {KEY}",
        completion(None, refusal=KEY),
        refuse(400, f"Context length exceeded for {KEY}"),
        refuse(401, f"Incorrect key: {KEY}"),
        refuse(200, f"Incorrect key: {KEY}"),
    ],
)
@pytest.mark.parametrize("own_client", [False, True])
@pytest.mark.usefixtures("no_pause")
def test_the_key_shows_nowhere_even_if_the_server_echoes_it(server, caplog, echo, own_client):
    caplog.set_level(logging.DEBUG)
    server.play(echo)
    options = {"base_url": server.url, "api_key": KEY}
    options = {"client": openai.OpenAI(**options)} if own_client else options
    grader = OpenAIJudge("m", **options)
    try:
        outcome = Guard().evaluate(panel(grader), CASE).model_dump_json()
    except openai.APIError as error:
        outcome = "".join([*traceback.format_exception(error), repr(error), str(error.body)])
    assert KEY not in f"{outcome} {grader!r} {vars(grader)} {caplog.text}"


def test_pickling(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for grader in (judge(server), judge(server, api_key="given")):
        grader(CASE)
        stored = pickle.dumps(grader)
        assert KEY.encode() not in stored
        assert Guard().evaluate(pickle.loads(stored), CASE).verdict == "correct"
        assert server.keys[-1] == server.keys[-3]
    with pytest.raises(TypeError, match="own client"):
        pickle.dumps(OpenAIJudge("m", client=openai.OpenAI(base_url=server.url, api_key=KEY)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base_url": None}, "OPENAI_API_KEY"),
        ({"base_url": "localhost:8000"}, "whole URL"),
        ({"api_key": f"{KEY}\nsecond line"}, "line break"),
        ({"api_key": KEY.encode()}, "must be a string"),
        ({"client": "text"}, "AsyncOpenAI"),
        ({"client": openai.OpenAI(base_url="http://127.0.0.1", api_key=KEY)}, "either client"),
        ({"temperature": float("nan")}, "temperature"),
        ({"max_calls": 1.5}, "max_calls"),
        ({"extra_body": {"messages": []}}, "messages"),
        ({"extra_body": {"a": object()}}, "plain JSON"),
    ],
)
def test_bad_arguments_are_refused_at_once(server, options, message):
    with pytest.raises((TypeError, ValueError), match=message) as caught:
        OpenAIJudge("m", **{"base_url": server.url} | options)
    assert KEY not in str(caught.value)
