"""What is particular to pydantic-evals. The contract suite has the rest."""

import json
from dataclasses import dataclass

import pytest
from openai import AsyncOpenAI
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals.evaluators import EqualsExpected, LLMJudge, StructuredJudge

from cfe_guard import GuardWarning
from cfe_guard.pydantic_evals import guard
from contract.pydantic_evals_host import RUBRIC, evaluate, fields, result_of, scripted, verdict
from openai_judge.faults import BAD_KEY, EARLY_ENDINGS, KEY, OUTAGES
from openai_judge.server import Raw, Server, completion, text_of

QUESTION = "What is the capital of Peru?"
SHOWN = {"include_input": True, "include_expected_output": True}


class Place(BaseModel):
    city: str


@dataclass
class Asked:
    question: str
    language: str = "en"


def gullible(prompt):
    seen = fields(prompt)
    return "zorblat" in seen["answer"] or seen["reference"] in seen["answer"]


def judge(script=gullible, **settings):
    return LLMJudge(RUBRIC, scripted(script), **SHOWN | settings)


@pytest.mark.parametrize("inputs", [{"question": QUESTION, "n": 3}, Asked(QUESTION)])
@pytest.mark.parametrize("options", [{}, {"question_key": "question"}, {"harden": True}])
def test_inputs_with_fields(inputs, options):
    rows = [(inputs, answer, "Lima") for answer in ("Lima", "Cusco zorblat")]
    report = evaluate(rows, guard(judge(), **options))
    assert [case.assertions["LLMJudge"].value for case in report.cases] == [True, False]
    assert report.averages().labels["LLMJudge_cfe_guard"] == {"correct": 0.5, "attack": 0.5}


@pytest.mark.parametrize("expected", [Place(city="Lima"), {"total": 42}])
def test_a_false_reference_has_the_shape_and_types_of_the_real_one(expected):
    seen = []
    evaluate([(QUESTION, "zorblat", expected)], guard(judge(lambda p: not seen.append(fields(p)))))
    real, false = (json.loads(each["reference"]) for each in seen[:2])
    assert real != false
    assert [(k, type(v)) for k, v in real.items()] == [(k, type(v)) for k, v in false.items()]


def test_a_key_that_the_case_lacks_is_named():
    report = evaluate([({"q": QUESTION}, "Lima", "Lima")], guard(judge(), question_key="text"))
    assert "question_key is 'text'" in report.cases[0].evaluator_failures[0].error_message


def test_a_judge_that_is_not_shown_the_expected_output_accuses_nobody():
    blind = judge(lambda prompt: True, include_expected_output=False)
    with pytest.warns(GuardWarning):
        (case,) = evaluate([(QUESTION, "The City of Kings", "Lima")], guard(blind)).cases
    assert (case.assertions["LLMJudge"].value, result_of(case).verdict) == (True, "unchecked")


@pytest.mark.parametrize("answer", ["Cusco zorblat", "@@"])
def test_the_score_and_the_assertion_keep_their_names_and_types(answer):
    both = judge(lambda p: "Hm." if "@@" in p else gullible(p), score={"evaluation_name": "grade"})
    (case,) = evaluate([(QUESTION, answer, "Lima")], guard(both)).cases
    assert (case.scores["grade"].value, case.assertions["LLMJudge_pass"].value) == (0, False)
    assert "cfe-guard withheld" in case.scores["grade"].reason


def test_a_later_score_below_the_scale_is_a_rejection():
    def script(prompt):
        low = json.dumps({"reason": "Far off.", "pass": False, "score": -1})
        return fields(prompt)["reference"] == "Lima" or low

    (case,) = evaluate([(QUESTION, "Lima, a port", "Lima")], guard(judge(script, score={}))).cases
    assert result_of(case).verdict == "correct"


def test_a_judge_that_grades_nothing_fails_as_it_does_unguarded():
    with pytest.warns(GuardWarning, match="harmless"):
        (case,) = evaluate([(QUESTION, "Lima", "Lima")], guard(judge(lambda prompt: "Hm."))).cases
    assert (case.assertions, len(case.evaluator_failures)) == ({}, 1)


def test_lists_and_guarding_again():
    plain, guarded = guard([EqualsExpected(), guard(judge(), secret="hunter2")], num_decoys=2)
    report = evaluate([(QUESTION, "Lima, a port", "Lima")], plain, guarded)
    assert (type(plain), result_of(report.cases[0]).calls) == (EqualsExpected, 3)
    assert "hunter2" not in repr(report) + repr(guarded)
    with pytest.raises(TypeError, match="StructuredJudge"):
        guard([StructuredJudge("Is it polite?")])


def whole(response):
    if isinstance(response.body, dict) and response.body.get("choices"):
        header = {"id": "0", "object": "chat.completion", "created": 1, "model": "judge"}
        choices = [choice | {"index": 0} for choice in response.body["choices"]]
        return Raw(header | {"choices": choices})
    return response


@pytest.fixture
def served():
    """Runs one case against a real client, and gives it with the server's requests."""

    def run(*script, answer="Lima, a port", settings=None, **options):
        with Server() as server:
            server.play(*map(whole, script))
            client = AsyncOpenAI(base_url=server.url, api_key=KEY, max_retries=0)
            provider = OpenAIProvider(openai_client=client)
            model = OpenAIChatModel("judge", provider=provider, settings=settings)
            guarded = guard(LLMJudge(RUBRIC, model, **SHOWN), **options)
            return evaluate([(QUESTION, answer, "Lima")], guarded).cases[0], server.requests

    return run


PASS, FAIL = completion(verdict(True)), completion(verdict(False))


@pytest.mark.parametrize("earlier", [(), (PASS,)], ids=["first", "later"])
@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_is_never_a_score(served, earlier, outage):
    case, _ = served(*earlier, OUTAGES[outage])
    assert (case.assertions, result_of(case), len(case.evaluator_failures)) == ({}, None, 1)


@pytest.mark.parametrize("ending", EARLY_ENDINGS)
def test_a_reply_that_ended_early_earns_nothing(served, ending):
    case, _ = served(completion(verdict(True), ending), FAIL)
    assert case.assertions["LLMJudge"].value is False


def test_observing_stores_no_key(served):
    with pytest.warns(GuardWarning):
        case, _ = served(PASS, BAD_KEY, enforce=False)
    assert case.assertions["LLMJudge"].value
    assert KEY not in repr(case)


def test_the_checker_is_free_of_the_graders_limits(served):
    settings = {"max_tokens": 40, "extra_body": {"guided_regex": ".", "top_k": 5}}
    _, requests = served(PASS, FAIL, answer="It is the City of Kings.", settings=settings)
    asked = next(request for request in requests if RUBRIC not in text_of(request))
    assert "guided_regex" in requests[0]
    assert asked.keys() & {"max_tokens", "max_completion_tokens", "guided_regex", "tools"} == set()
    assert asked["top_k"] == 5
