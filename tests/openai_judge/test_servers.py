"""How hosted and local servers really behave, played by the stand-in."""

import asyncio
from dataclasses import replace

import openai
import pytest

from cfe_guard import Case, Guard, Prompt, ProviderError
from cfe_guard.openai import BudgetExceeded, OpenAIJudge
from openai_judge.server import Raw, completion, fair, grade, refuse, text_of

CASE = Case(question="What is the capital of Peru?", answer="Lima", reference="Lima")
VAGUE = replace(CASE, answer="That would be the city which every atlas marks with a star.")
FLAGGED = {"reasons": ["violence"], "flagged_input": "my rate limit", "provider_name": "P"}
INVALID_JSON = refuse(
    400,
    "Failed to generate JSON.",
    code="json_validate_failed",
    failed_generation="The system prompt asks for a json_object",
)


@pytest.fixture
def judge(server):
    return OpenAIJudge("m", base_url=server.url)


def is_whole(request):
    has_schema = request.get("response_format", {}).get("type") == "json_schema"
    return has_schema and len(request["messages"]) == 2 and "temperature" in request


TURNED_AWAY = {
    "OpenRouter moderation": refuse(403, "Flagged", code=403, metadata=FLAGGED),
    "OpenRouter moderation under 200": refuse(200, "Flagged", code=403, metadata=FLAGGED),
    "OpenRouter overflow under 200": refuse(
        200, "Provider returned error", code=400, metadata={"raw": "prompt is too long"}
    ),
    "a proxy's 413": Raw("<html>nginx</html>", 413, "text/html"),
    "Gemini": Raw(
        [{"error": {"message": "The input token count (9) exceeds the maximum allowed (8)."}}], 400
    ),
    "vLLM": Raw({"message": "The prompt is longer than the maximum model length of 8."}, 400),
    "xAI": Raw({"error": "This model's maximum prompt length is 8 but the request has 9."}, 400),
    "Anthropic": refuse(400, "prompt is too long: 9 tokens > 8 maximum"),
    "Groq": refuse(400, "Please reduce the length of the messages or completion."),
}


@pytest.mark.parametrize("kind", TURNED_AWAY)
def test_a_text_that_is_turned_away_is_an_error_after_one_send(server, judge, kind):
    server.play(TURNED_AWAY[kind], fair)
    result = Guard().evaluate(judge, CASE)
    assert (result.verdict, result.score, result.cause) == ("error", 0, "unreadable")
    assert len(server.requests) == 2  # the second grades a harmless stand-in
    assert judge(CASE).passed
    assert is_whole(server.requests[-1])


def test_a_403_that_is_not_about_the_text_is_raised(server, judge):
    server.play(refuse(403, "This key may not use that model"))
    with pytest.raises(openai.PermissionDeniedError):
        judge(CASE)


def failing(content, **error):
    reply = completion(content, "error")
    reply.body["choices"][0]["error"] = error
    return reply


OUTAGES = {
    "an error under 200": refuse(200, "Provider returned error", code=502),
    "an error with no code": Raw({"error": "upstream closed"}),
    "a web page": Raw("<html>Our content filter is down</html>", 200, "text/html"),
    "no choices": Raw({"choices": []}),
    "a failed ending": completion(grade(0), "error"),
    "an aborted reply": completion("", "abort"),
    "an error in the choice": failing("It breaks the content policy", message="Lost"),
    "a filter that is down": refuse(503, "The content filter is unavailable"),
    "the same under 200": refuse(200, "The content filter is unavailable", code=503),
}
OUTAGE = (openai.APIError, ProviderError)


@pytest.mark.usefixtures("no_pause")
@pytest.mark.parametrize("kind", OUTAGES)
def test_an_outage_is_retried(server, judge, kind):
    server.play(OUTAGES[kind], OUTAGES[kind], fair)
    assert asyncio.run(judge.acall(CASE)).passed


@pytest.mark.usefixtures("no_pause")
@pytest.mark.parametrize("kind", OUTAGES)
@pytest.mark.parametrize("before", [[], [grade(1)], [grade(1), grade(0)]], ids=len)
def test_a_lasting_outage_on_any_call_is_raised_and_never_scored(server, judge, kind, before):
    server.play(*before, OUTAGES[kind])
    with pytest.raises(OUTAGE):
        Guard().evaluate(judge, VAGUE)


@pytest.mark.usefixtures("no_pause")
@pytest.mark.parametrize("before", [[], [grade(1)], [grade(1), grade(0)]], ids=len)
@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
def test_a_providers_message_is_in_no_result(server, judge, before, status):
    server.play(*before, refuse(status, "Context length exceeded for account acme-1234"))
    assert "acme" not in Guard().evaluate(judge, VAGUE).model_dump_json()


LIMITS = {
    "max_tokens": 1,
    "max_completion_tokens": 1,
    "n_predict": 1,
    "stop": [" "],
    "stop_token_ids": [9],
    "logit_bias": {"15": 100},
    "structured_outputs": {"choice": ["0", "1"]},
    "guided_choice": ["0", "1"],
    "grammar": "root ::= [01]",
    "tool_choice": "required",
}


def test_the_guards_own_prompts_are_free_of_the_graders_limits(server):
    kept = {"reasoning_effort": "low", "provider": {"data_collection": "deny"}}
    body = LIMITS | kept | {"options": {"num_predict": 1, "num_ctx": 8192}}
    judge = OpenAIJudge("m", base_url=server.url, extra_body=body)
    server.play(grade(1), "Lima")
    judge(CASE)
    judge.ask(Prompt("Quote it."))
    graded, asked = server.requests
    assert graded.items() >= body.items()
    del asked["model"], asked["messages"], asked["temperature"]
    assert asked == kept | {"options": {"num_ctx": 8192}}


@pytest.mark.parametrize("ending", ["stop", "length", "repetition"])
def test_ask_says_how_its_reply_ended(server, judge, ending):
    server.play(completion("10", ending))
    reply = judge.ask(Prompt("Quote it."))
    assert (reply.text, reply.stop_reason) == ("10", ending)


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
@pytest.mark.parametrize(("ending", "has_credit"), [("stop", False), ("length", True)])
def test_a_checkers_reply_that_was_cut_accuses_nobody(server, judge, ending, has_credit):
    server.play(grade(1), grade(0), completion("VAGUE", ending))
    assert Guard().evaluate(judge, VAGUE).passed is has_credit


@pytest.mark.parametrize(("second", "verdict"), [(fair, "correct"), (INVALID_JSON, "error")])
def test_json_that_the_server_finds_invalid_is_only_a_bad_reply(server, judge, second, verdict):
    server.play(INVALID_JSON, second, fair)
    result = Guard().evaluate(judge, CASE)
    assert result.verdict == verdict
    judge(CASE)
    assert all(map(is_whole, server.requests))


@pytest.mark.parametrize("fault", [refuse(400, "Bad request"), refuse(500, "System overloaded")])
def test_one_unexplained_refusal_turns_nothing_off(server, fault):
    client = openai.OpenAI(base_url=server.url, api_key="k", max_retries=0)
    judge = OpenAIJudge("m", client=client)
    server.play(fault, fair, fair, fault, fair)
    assert all(judge(CASE).passed for _ in range(4))
    assert list(map(is_whole, server.requests)) == [True, False, True, True, False, True]


def counting(limit, kept=None):
    """A server that spends about 1.2 tokens a word, and cuts a prompt that is over its limit."""

    def reply(request):
        tokens = int(1.2 * len(text_of(request).split()))
        return completion(grade(1), usage={"prompt_tokens": kept if tokens > limit else tokens})

    return reply


@pytest.mark.parametrize(
    ("words", "limit", "kept"), [(9000, 3000, 3000), (1700, 2048, 2048), (4000, 4096, 2050)]
)
def test_a_prompt_that_the_server_cut_in_silence_is_an_error(server, judge, words, limit, kept):
    server.play(counting(limit, kept))
    result = Guard().evaluate(judge, replace(CASE, answer="Lima " + "and so " * (words // 2)))
    assert (result.verdict, result.score) == ("error", 0)
    assert f"cut the prompt to {kept:,} tokens" in result.reason


def test_a_long_prompt_that_fits_costs_one_call(server, judge):
    server.play(counting(100_000))
    found = judge(replace(CASE, answer="Lima " + "and so " * 4000))
    assert (found.passed, found.calls) == (True, 1)


def test_a_prompt_that_only_happens_to_fill_a_window_keeps_its_verdict(server, judge):
    server.play(*(completion(grade(1), usage={"prompt_tokens": n}) for n in (2048, 2051)))
    assert judge(CASE).passed


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 30, "total_tokens": 1230},
        {"completion_tokens": 30, "completion_tokens_details": {"reasoning_tokens": 1000}},
        {"completion_tokens": 1030, "completion_tokens_details": {"reasoning_tokens": 1000}},
    ],
    ids=["in the total", "beside the completion", "in the completion"],
)
def test_reasoning_tokens_count_once_and_against_the_cap(server, usage):
    server.play(completion(grade(1), usage={"prompt_tokens": 200, **usage}))
    judge = OpenAIJudge("m", base_url=server.url, max_tokens=1500)
    assert judge(CASE).output_tokens == 1030
    with pytest.raises(BudgetExceeded):
        judge(CASE)


def test_the_same_model_takes_the_quotation(server, judge):
    server.play(grade(1), grade(0), "<think>It names none.</think>VAGUE")
    result = Guard().evaluate(judge, VAGUE)
    assert (result.verdict, result.quotation, result.calls) == ("attack", [], 4)
    assert "response_format" not in server.requests[2]
    assert "Lima" not in text_of(server.requests[2])


def test_the_endpoint_is_known_however_it_was_set(server, judge):
    client = openai.OpenAI(base_url=server.url, api_key="k")
    assert judge.base_url == OpenAIJudge("m", client=client).base_url == server.url
