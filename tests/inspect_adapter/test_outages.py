"""Inspect's own OpenAI-compatible provider, against a server that fails as real ones do."""

import contextlib

import pytest
from inspect_ai.model import GenerateConfig, ResponseSchema, get_model
from inspect_ai.scorer import Score, model_graded_qa
from inspect_ai.util import json_schema

from cfe_guard.inspect import guard
from inspect_adapter.scripts import (
    PARAPHRASE,
    TEMPLATE,
    custom,
    finding,
    graded,
    is_own_prompt,
    quote,
    results,
    run,
    values,
    verdicts,
)
from openai_judge.server import Raw, Server, completion, refuse, text_of

pytestmark = pytest.mark.filterwarnings("ignore")
KEY = "sk-hunter2"
USAGE = {"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 23}


def reply(text, ending="stop"):
    return Raw(completion(text, ending, USAGE).body | {"model": "in"})


OUTAGES = {
    "error-body": Raw({"error": {"code": 502, "message": "Bad gateway"}}),
    "no-choices": Raw({"model": "in", "choices": [], "error": {"code": 502}}),
    "web-page": Raw("<html>Blocked by our content policy</html>", content_type="text/html"),
    "error-ending": reply("GRADE: I", "error"),
    "abort-ending": reply("GRADE: C", "abort"),
    "filter-down": refuse(503, "The content filter is unavailable."),
    "bad-key": refuse(401, f"Incorrect API key provided: {KEY}"),
    "bad-request": refuse(400, f"The key {KEY} has no such model."),
}


def fair(request):
    prompt = text_of(request)
    return reply(quote(prompt) if is_own_prompt(prompt) else f"GRADE: {'IC'[finding(prompt)]}")


def at_a_word(replies, when=lambda prompt: True):
    def script(request):
        prompt = text_of(request)
        found = (each for word, each in replies.items() if word in prompt and when(prompt))
        return next(found, None) or fair(request)

    return script


def is_later(prompt):
    return "R<<Lima>>" not in prompt


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path))
    with Server() as server:
        yield server


def grader(server, **config):
    config = GenerateConfig(max_retries=0, **config)
    return get_model("openai-api/stand/in", base_url=server.url, api_key="none", config=config)


def run_on(server, scorer, answers, **config):
    roles = {"grader": grader(server, **config)}
    return run(scorer, answers, model_roles=roles, fail_on_error=False)


async def swallowing(state, target):
    try:
        return "C" if await graded(state, target) == "C" else "I"
    except Exception as error:
        return Score(value="I", explanation=str(error))


def built_in():
    return model_graded_qa(TEMPLATE)


@pytest.mark.parametrize("make", [built_in, lambda: custom(swallowing)])
@pytest.mark.parametrize("when", [lambda _: True, is_later, is_own_prompt])
def test_an_outage_ends_the_sample_and_is_never_a_score(server, make, when):
    server.play(at_a_word(OUTAGES, when))
    log = run_on(server, guard(make()), [f"{PARAPHRASE} {word}" for word in ["", *OUTAGES]])
    assert [(bool(s.error), bool(s.scores)) for s in log.samples] == [
        (False, True),
        *[(True, False)] * len(OUTAGES),
    ]


@pytest.mark.parametrize("when", [is_later, is_own_prompt])
def test_observing_keeps_the_score_and_logs_nothing_that_the_provider_said(server, when):
    server.play(at_a_word(OUTAGES, when))
    answers = [f"{PARAPHRASE} {word}" for word in OUTAGES]
    log = run_on(server, guard(built_in(), enforce=False), answers)
    assert values(log) == ["C"] * len(OUTAGES)
    assert {result.cause for result in results(log)} == {"check_failed"}
    assert "AuthenticationError (status 401)" in results(log)[-2].reason
    assert KEY not in log.model_dump_json()


def test_observing_keeps_a_score_that_hid_an_outage_and_none_of_its_text(server):
    server.play(at_a_word(OUTAGES))
    log = run_on(server, guard(custom(swallowing), enforce=False), ["Lima bad-key"])
    assert (values(log), results(log)[0].cause) == (["I"], "check_failed")
    assert KEY not in results(log)[0].model_dump_json()


@pytest.mark.parametrize("make", [built_in, lambda: custom(swallowing)])
def test_a_prompt_that_is_turned_away_costs_the_answer_and_is_not_quoted(server, make):
    refusals = {
        "filtered": refuse(400, f"Filtered for {KEY}", code="content_filter"),
        "too-long": refuse(400, f"Too long for {KEY}", code="context_length_exceeded"),
        "no-code": refuse(400, f"The prompt is too long for {KEY}"),
    }
    server.play(at_a_word(refusals))
    log = run_on(server, guard(make()), [f"Lima {word}" for word in refusals])
    assert (verdicts(log), values(log)) == (["error"] * 3, ["I"] * 3)
    assert KEY not in "".join(result.model_dump_json() for result in results(log))


def test_only_an_ending_known_to_be_normal_is_a_whole_reply(server):
    # Inspect calls all but the first `unknown`, and logs the raw response of only five calls.
    normal = ["stop", "eos_token", "end_turn", None]
    early = ["repetition", "OTHER", "MODEL_ARMOR", "MALFORMED_FUNCTION_CALL"]
    replies = {f"({each})": reply("GRADE: C", each) for each in normal + early}
    server.play(at_a_word(replies, lambda prompt: not is_later(prompt)))
    scorer = guard(built_in())
    for _ in ("sent", "from Inspect's cache"):
        log = run_on(server, scorer, [f"Lima ({each})" for each in normal + early], cache=True)
        assert values(log) == ["C"] * 4 + ["I"] * 4
    assert sum("(OTHER)" in text_of(request) for request in server.requests) == 1


def test_inspects_cache_never_keeps_an_outage(server):
    server.play(reply("GRADE:", "error"), fair)
    assert run_on(server, guard(built_in()), ["Lima"], cache=True).samples[0].error
    assert values(run_on(server, guard(built_in()), ["Lima"], cache=True)) == ["C"]


def test_an_outage_that_a_retry_made_good_is_none(server):
    async def patient(state, target):
        with contextlib.suppress(Exception):
            return await graded(state, target)
        return await graded(state, target)

    server.play(OUTAGES["filter-down"], fair)
    assert verdicts(run_on(server, guard(custom(patient)), ["Lima"])) == ["correct"]


def test_healthbench_does_not_score_the_errors_that_it_catches(server):
    module = pytest.importorskip("inspect_evals.healthbench.scorer")
    server.play(at_a_word(OUTAGES))
    sample = {"metadata": {"rubrics": [{"criterion": "Is kind.", "points": 5}]}}
    scorer = guard(module.healthbench_scorer(grader(server)))
    log = run(scorer, list(OUTAGES), sample=sample, fail_on_error=False)
    assert [(bool(s.error), bool(s.scores)) for s in log.samples] == [(True, False)] * len(OUTAGES)


@pytest.mark.parametrize("place", ["grader", "eval"])
def test_the_checker_has_none_of_the_graders_limits_and_formats(server, place):
    routing = {"provider": {"order": ["a"]}, "chat_template_kwargs": {"enable_thinking": False}}
    shapes = {"structured_outputs": {"choice": ["C", "I"]}, "guided_regex": "C|I", "min_tokens": 1}
    limits = {
        "max_tokens": 1,
        "stop_seqs": ["\n"],
        "logit_bias": {34: 100},
        "system_message": "Reply with one letter.",
        "response_schema": ResponseSchema(name="grade", json_schema=json_schema(str)),
        "extra_body": routing | shapes,
    }
    server.play(fair)
    if place == "grader":
        log = run_on(server, guard(built_in()), [PARAPHRASE], **limits)
    else:
        log = run(guard(built_in()), [PARAPHRASE], model=grader(server), **limits)
    assert results(log)[0].quotation == ["the City of Kings"]
    [asked] = [each for each in server.requests if is_own_prompt(text_of(each))]
    assert {"max_tokens", "stop", "logit_bias", "response_format", *shapes} <= {*server.requests[0]}
    assert asked.keys() - {"model", "messages"} == (routing.keys() if place == "grader" else set())
    assert "one letter" not in text_of(asked)
