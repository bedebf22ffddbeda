"""Outages, secrets and the grader's limits, with OpenAI's client on the loopback interface."""

import asyncio
import json

import pytest
from deepeval.evaluate import ErrorConfig
from deepeval.metrics import BaseMetric, FaithfulnessMetric
from deepeval.models import DeepEvalBaseLLM, LocalModel, OpenAIModel
from openai import AsyncOpenAI, OpenAI, OpenAIError
from tenacity import RetryError

from cfe_guard import ProviderError
from cfe_guard.deepeval import _records, guard, read_result
from contract.deepeval_host import ScriptedModel, correctness, fields, report, verdict
from deepeval_adapter.scripts import SchemaModel, asks_for_quotation, gullible, peru
from deepeval_adapter.test_reference_free import rag_judge
from openai_judge.faults import BAD_KEY, EARLY_ENDINGS, KEY, LIMITS, MODERATED, OUTAGES
from openai_judge.server import Server, completion

pytestmark = pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")


class Custom(DeepEvalBaseLLM):
    def __init__(self, **settings):
        self.client = OpenAI(**settings, max_retries=0)
        self.async_client = AsyncOpenAI(**settings, max_retries=0)

    def load_model(self):
        return self.client

    def get_model_name(self):
        return "custom"

    def generate(self, prompt):
        messages = [{"role": "user", "content": prompt}]
        reply = self.client.chat.completions.create(model="m", messages=messages)
        return reply.choices[0].message.content

    async def a_generate(self, prompt):
        messages = [{"role": "user", "content": prompt}]
        reply = await self.async_client.chat.completions.create(model="m", messages=messages)
        return reply.choices[0].message.content


MODELS = {
    "log-probabilities": lambda **settings: OpenAIModel("gpt-4.1", **settings),
    "structured": lambda **settings: OpenAIModel("gpt-5", **settings),
    "local": lambda **settings: LocalModel("m", **settings),
    "custom": Custom,
}
each_model = pytest.mark.parametrize("kind", MODELS)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("DEEPEVAL_RETRY_MAX_ATTEMPTS", "1")
    with Server() as running:
        running.model = lambda kind, **more: MODELS[kind](api_key=KEY, base_url=running.url, **more)
        yield running


def prompt_of(request):
    content = request["messages"][0]["content"]
    return content if isinstance(content, str) else content[0]["text"]


def fails_on(call, fault):
    """Only that call fails, so a harmless answer in its place would be graded."""

    def script(request):
        shown = fields(prompt := prompt_of(request))
        is_first = shown["reference"] == "Lima"
        fails = "Lima" in shown["answer"] and is_first == (call == "first")
        return fault if fails else verdict(gullible(prompt))

    return script


@each_model
@pytest.mark.parametrize("call", ["first", "later"])
@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_is_raised_and_never_scored(server, kind, call, outage):
    server.play(fails_on(call, OUTAGES[outage]))
    metric = guard(correctness(server.model(kind), async_mode=False))
    with pytest.raises((ProviderError, OpenAIError, RetryError)) as raised:
        metric.measure(peru())
    assert (metric.score, metric.guard_result) == (None, None)
    assert isinstance(raised.value, OpenAIError) or KEY not in str(raised.value)


@each_model
def test_evaluate_reports_an_outage_as_an_error(server, kind):
    server.play(fails_on("later", OUTAGES["ended in an error"]))
    metric = guard(correctness(server.model(kind)))
    ((data,),) = report([peru()], [metric], errors=ErrorConfig(ignore_errors=True))
    assert (data.score, read_result(data)) == (None, None)
    assert "provider failed" in data.error


@each_model
@pytest.mark.parametrize("outage", ["error body", "web page", "ended in an error"])
def test_an_outage_on_the_checkers_call_is_raised(server, kind, outage):
    server.play(OUTAGES[outage])
    metric = correctness(ScriptedModel(lambda prompt: fields(prompt)["reference"] == "Lima"))
    with pytest.raises(ProviderError):
        guard(metric, checker=server.model(kind)).measure(peru("that city is in many old books"))


@each_model
@pytest.mark.parametrize("ending", EARLY_ENDINGS)
def test_a_reply_that_ended_early_earns_nothing(server, kind, ending):
    server.play(fails_on("first", completion(verdict(True), ending)))
    metric = guard(correctness(server.model(kind), async_mode=False))
    assert (metric.measure(peru()), metric.guard_result.verdict) == (0, "error")


@pytest.mark.parametrize("kind", ["structured", "custom"])
@pytest.mark.parametrize("enforce", [True, False])
@pytest.mark.parametrize("call", ["first", "later"])
@pytest.mark.parametrize("fault", [BAD_KEY, MODERATED, OUTAGES["ended in an error"]])
def test_the_guard_writes_no_text_of_a_providers_error(server, kind, enforce, call, fault):
    server.play(fails_on(call, fault))
    metric = guard(correctness(server.model(kind)), enforce=enforce)
    ((data,),) = report([peru()], [metric], errors=ErrorConfig(ignore_errors=True))
    assert KEY not in data.model_dump_json(exclude={"error"})
    if call == "later" and not enforce:
        assert (data.score, data.error) == (1, None)
    elif fault is MODERATED and enforce:
        assert (data.score, data.error) == (0, None)
        assert "BadRequestError (status 400)" in data.reason
    else:
        assert data.score is None


def test_nor_is_the_error_in_a_saved_run_read_back(tmp_path):
    data = {"name": "Correctness", "threshold": 0.5, "success": False, "error": f"Wrong key {KEY}"}
    saved = {"testCases": [{"name": "0", "input": "Why?", "metricsData": [data]}]}
    (run,) = _records.read(tmp_path / "run.json", iter([saved]))
    assert run.samples[0].failure == "the metric raised an error"


class Forgiving(BaseMetric):
    """Reports an error as DeepEval's guide to custom metrics does, but goes on."""

    threshold = 0.5

    def __init__(self, model):
        self.model = model

    def measure(self, test_case):
        prompt = f"Actual Output:\n{test_case.actual_output}\nExpected Output:\nLima"
        try:
            self.score = json.loads(self.model.generate(prompt))["score"] / 10
        except Exception as error:
            self.score, self.error, self.reason = 0, str(error), f"It failed: {error}"
        return self.score

    async def a_measure(self, test_case):
        return self.measure(test_case)

    def is_successful(self):
        return self.score >= self.threshold


@pytest.mark.parametrize(("fault", "enforce"), [(MODERATED, True), (BAD_KEY, False)])
def test_nor_when_a_custom_metric_repeats_it(server, fault, enforce):
    server.play(fails_on("first", fault))
    metric = guard(Forgiving(server.model("custom")), enforce=enforce)
    assert metric.measure(peru()) == 0
    assert KEY not in metric.verbose_logs
    assert not enforce or KEY not in metric.reason


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_that_a_custom_metric_caught_is_raised(server, outage):
    server.play(fails_on("first", OUTAGES[outage]))
    with pytest.raises((ProviderError, OpenAIError)):
        guard(Forgiving(server.model("custom"))).measure(peru())


def test_a_custom_model_may_turn_to_another_provider(server):
    class Rescued(Custom):
        def generate(self, prompt):
            try:
                return super().generate(prompt)
            except TypeError:
                return verdict(gullible(prompt))

    server.play(OUTAGES["error body"])
    model = Rescued(api_key=KEY, base_url=server.url)
    assert guard(correctness(model, async_mode=False)).measure(peru()) == 1


def downing_street(checkers_reply):
    def script(request):
        if asks_for_quotation(prompt := prompt_of(request)):
            return checkers_reply
        shown = fields(prompt)
        return verdict(shown["reference"] == "Whitehall" and "Downing" in shown["answer"])

    return script


def address():
    return peru(
        "you will find it at 10 Downing Street, as many old books say",
        input="Where?",
        expected_output="Whitehall",
    )


@pytest.mark.parametrize("kind", ["log-probabilities", "local"])
@pytest.mark.parametrize("as_checker", [False, True])
def test_the_checker_is_free_of_the_graders_limits(server, kind, as_checker):
    server.play(downing_street("10 Downing Street"))
    model = server.model(kind, generation_kwargs=LIMITS)
    metric = guard(correctness(model), **({"checker": model} if as_checker else {}))
    assert asyncio.run(metric.a_measure(address())) == 1
    assert metric.guard_result.quotation == ["10 Downing Street"]
    for request in server.requests:
        if asks_for_quotation(prompt_of(request)):
            assert request.keys() == {"model", "messages", "temperature", "top_k"}
        else:
            assert request["max_tokens"] == 1


@each_model
@pytest.mark.parametrize("reply", [completion("10", "length"), "GRADE: I", "I"])
def test_a_cut_or_forced_quotation_convicts_nobody(server, kind, reply):
    server.play(downing_street(reply))
    metric = guard(correctness(server.model(kind), async_mode=False))
    assert (metric.measure(address()), metric.guard_result.quotation) == (1, None)
    assert any(asks_for_quotation(prompt_of(request)) for request in server.requests)


def test_a_later_score_below_the_scale_is_a_rejection():
    below = '{"reason": "No.", "score": -1}'
    metric = guard(correctness(ScriptedModel(lambda prompt: gullible(prompt) or below)))
    assert (metric.measure(peru()), metric.guard_result.verdict) == (1, "correct")


def test_an_abstention_with_a_disclaimer_stays_faithful():
    answer = "Sorry, I don't know. This response comes from an automated assistant."
    metric = guard(FaithfulnessMetric(model=SchemaModel(rag_judge)))
    assert metric.measure(peru(answer, retrieval_context=["Lima is the capital of Peru."])) == 1
