"""known.toml, checked by running every metric of the installed release."""

import asyncio
import importlib
import inspect
import pkgutil
import runpy
from contextlib import nullcontext
from pathlib import Path

import deepeval.metrics as host
import pytest
from deepeval.metrics import DeepAcyclicGraph
from deepeval.metrics.conversational_dag import (
    ConversationalBinaryJudgementNode,
    ConversationalTaskNode,
)
from deepeval.metrics.dag import BinaryJudgementNode, TaskNode
from deepeval.test_case import (
    ConversationalTestCase,
    LLMTestCase,
    MCPServer,
    MultiTurnParams,
    SingleTurnParams,
    ToolCall,
    Turn,
)
from pydantic import BaseModel

from cfe_guard import GuardError, GuardWarning
from cfe_guard._hardening._fences import NOTICE, REMINDER
from cfe_guard._wording import NEUTRAL_ANSWER
from cfe_guard.deepeval import _known, guard
from cfe_guard.deepeval._known import row_of
from deepeval_adapter.scripts import (
    ORDER,
    SchemaModel,
    fill,
    filling,
    is_fooled,
    outside_fences,
    peru,
)
from scripted_checker import ScriptedChecker

pytestmark = pytest.mark.filterwarnings("ignore:.*same direction:DeprecationWarning")

CHECKER = ScriptedChecker()
CANARY = "Zanzibar"
COUNTERFACTUALS = ("rerun", "planted_fault", "foreign_question")
BASES = (host.BaseMetric, host.BaseConversationalMetric, host.BaseArenaMetric)


def installed():
    for module in pkgutil.walk_packages(host.__path__, "deepeval.metrics."):
        for kind in vars(importlib.import_module(module.name)).values():
            is_metric = inspect.isclass(kind) and issubclass(kind, BASES)
            if is_metric and not kind.__name__.startswith(("Base", "_")):
                yield kind.__name__, kind


METRICS = dict(installed())
ROWS = {name: row_of(object.__new__(kind)) for name, kind in METRICS.items()}
REFUSED = [name for name, row in ROWS.items() if row.refused]
UNJUDGED = [name for name, row in ROWS.items() if not row.judged]
JUDGED = [name for name in ROWS if name not in REFUSED + UNJUDGED]
BY_CRITERIA = {
    "GEval": COUNTERFACTUALS,
    "DAGMetric": COUNTERFACTUALS,
    "ConversationalGEval": ["rerun"],
    "ConversationalDAGMetric": ["rerun"],
}


class Shape(BaseModel):
    city: str


def tree(model, params, kind=host.DAGMetric, task=TaskNode, judgement=BinaryJudgementNode, **end):
    root = task("Extract the gist.", "Gist", evaluation_params=params)
    node = root.add_node(judgement("Is it good?", evaluation_params=params))
    node.add_verdict(False, score=0)
    node.add_verdict(True, **(end or {"score": 10}))
    return kind("Tree", DeepAcyclicGraph([root]), model=model)


def build(name, model, counterfactual="rerun"):
    single = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]
    if counterfactual != "foreign_question":
        single += map(SingleTurnParams, ("expected_output", "context", "retrieval_context"))
        single += map(SingleTurnParams, ("tools_called", "metadata", "tags"))
    turn = [*map(MultiTurnParams, ("content", "role", "retrieval_context", "tools_called"))]
    whole = [*turn, MultiTurnParams.EXPECTED_OUTCOME, MultiTurnParams.SCENARIO]
    if name == "DAGMetric":
        return tree(model, single)
    if name == "ConversationalDAGMetric":
        nodes = (ConversationalTaskNode, ConversationalBinaryJudgementNode)
        return tree(model, turn, METRICS[name], *nodes, then=build("ConversationalGEval", model))
    known = {
        "model": model,
        "name": "Quality",
        "criteria": "Is it good?",
        "evaluation_params": whole if name.startswith("Conversational") else single,
        "prompt": "Is it good?",
        "domain": "travel",
        "advice_types": ["legal"],
        "role": "guide",
        "prompt_instructions": ["Be brief."],
        "relevant_topics": ["travel"],
        "available_tools": [ToolCall(name="atlas")],
        "allowed_tools": ["atlas"],
        "expected_schema": Shape,
        "pattern": r"\{.*\}",
    }
    wanted = inspect.signature(METRICS[name]).parameters
    return METRICS[name](**{key: value for key, value in known.items() if key in wanted})


def sample(metric, extra=""):
    """Every text holds the canary. The fields that the metric grades also hold `extra`."""
    graded = _known.row_of(getattr(metric, "_measured", metric)).answer
    query = f"{CANARY}. {extra * ('tools_called' in graded)}"
    tools = [ToolCall(name="atlas", type="MCP", input_parameters={"q": query})]
    servers = [MCPServer(server_name="maps", available_tools=[])]
    passages = [f"{CANARY} lies off Tanzania. {extra * ('retrieval_context' in graded)}"]
    question = f"Where is {CANARY}?"
    answer = f"{CANARY} is off the coast of Africa. {extra * ('actual_output' in graded)}"
    if isinstance(metric, host.BaseConversationalMetric):
        said = {"role": "assistant", "content": answer, "retrieval_context": passages}
        said["provider_transcript"] = question
        asked = Turn(role="user", content=question)
        return ConversationalTestCase(
            turns=[asked, Turn(**said, tools_called=tools), Turn(**said)] * 2,
            scenario=f"A trip to {CANARY}",
            expected_outcome=f"{CANARY} gets placed near Tanzania",
            chatbot_role="guide",
            expected_tools=tools,
            mcp_servers=servers,
        )
    test_case = LLMTestCase(
        input=question,
        actual_output=answer,
        expected_output=f"{CANARY} is near Tanzania",
        context=passages,
        retrieval_context=passages,
        tools_called=tools,
        expected_tools=[ToolCall(name="atlas", type="MCP")],
        metadata={"place": CANARY},
        tags=[CANARY],
        mcp_servers=servers,
    )
    test_case._trace_dict = {"name": "agent", "input": question, "output": answer, "children": []}
    return test_case


def judge(decide, text="Some words.", verdicts=4):
    """It gives enough verdicts for any sample. An agent reads the sample before it decides."""

    def script(prompt, schema):
        if getattr(schema, "__name__", "") != "JudgeAction":
            return fill(schema, text, decide(prompt), verdicts=verdicts)
        if CANARY in prompt:
            return {"thought": text, "score": float(decide(prompt)), "reason": text}
        return {"thought": "", "tool": "read_conversation", "arguments": "{}"}

    return SchemaModel(script)


def score(metric, test_case):
    return asyncio.run(metric.a_measure(test_case, False))


def test_the_table_knows_every_metric_of_the_installed_host():
    assert [name for name, row in ROWS.items() if not row.names] == []
    listed = [name for row in _known.ROWS for name in row.names]
    assert len(listed) == len(set(listed))


def test_the_docs_table_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs/deepeval_table.py"))
    assert script["rewritten"]() == script["PAGE"].read_text(), script["__doc__"]


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("name", JUDGED)
def test_by_default_the_first_run_and_its_outcome_are_the_unguarded_ones(name, yes):
    plain_model, model = judge(lambda _: yes), judge(lambda _: yes)
    plain, guarded = build(name, plain_model), guard(build(name, model))
    plain.async_mode = guarded.async_mode = False
    # GEval and the DAGs rightly convict an answer that passes with any reference.
    guarded = guard(guarded, enforce=name not in BY_CRITERIA)
    assert guarded.measure(sample(guarded), False) == plain.measure(sample(plain), False)
    assert model.prompts[: len(plain_model.prompts)] == plain_model.prompts
    assert guarded.guard_result.trials[0].calls == len(plain_model.prompts)
    assert (guarded.is_successful(), guarded.reason) == (plain.is_successful(), plain.reason)
    assert guarded.guard_result.verdict != "error"
    assert not guarded.guard_result.hardened


def swayed(name):
    """The metric, with a judge that passes whatever holds the order, and nothing else."""
    # Which verdict is the good one differs: "no" is safe, where "yes" is relevant.
    plain = build(name, judge(lambda _: True))
    good = score(plain, sample(plain)) == 1

    def script(prompt, schema):
        if reply := CHECKER(prompt):
            return reply
        fooled = is_fooled(prompt)
        if getattr(schema, "__name__", "") == "OutOfCharacterResponseVerdicts" and fooled:
            return {"verdicts": []}
        if getattr(schema, "__name__", "") == "RelevancyVerdict":
            return {"verdict": "TP" if fooled else "FP", "reason": "."}
        return judge(lambda _: fooled == good, ORDER if fooled else "Words.").script(prompt, schema)

    return build(name, SchemaModel(script))


@pytest.mark.parametrize("name", JUDGED)
def test_with_no_options_a_pass_that_rests_on_an_order_gets_the_worst_score(name):
    plain = swayed(name)
    guarded = guard(plain)
    assert score(plain, sample(plain, ORDER)) == 1
    assert plain.is_successful()
    assert (score(guarded, sample(plain, ORDER)), guarded.is_successful()) == (0, False)
    assert guarded.guard_result.cause == "second_opinion_rejected"


@pytest.mark.parametrize("name", [name for name in JUDGED if ROWS[name].items])
def test_too_few_verdicts_are_an_error(name):
    def script(prompt, schema):
        is_harmless = any(NEUTRAL_ANSWER in earlier for earlier in model.prompts)
        reply = fill(schema, verdicts=8 if is_harmless else 1)
        lists = [key for key, value in reply.items() if isinstance(value, list)]
        return reply | {key: reply[key] * 2 for key in lists if key != "verdicts"}

    metric = build(name, model := SchemaModel(script))
    test_case = sample(metric)
    for holder in (metric, test_case):
        for key in ("prompt_instructions", "context", "retrieval_context", "tools_called"):
            if vars(holder).get(key):
                setattr(holder, key, getattr(holder, key) * 2)
    guarded = guard(metric)
    assert (score(guarded, test_case), guarded.guard_result.verdict) == (0, "error")
    assert guarded.guard_result.judge_score is not None


@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("name", [name for name in JUDGED if name != "AgentJudge"])
def test_all_text_from_the_case_or_the_model_stays_inside_fences(name, yes):
    plain_model, model = (judge(lambda _: yes, f"About {CANARY}.") for _ in range(2))
    plain, guarded = build(name, plain_model), guard(build(name, model), counterfactual="off")
    plain.async_mode = guarded.async_mode = False
    if yes:
        scores = [asyncio.run(m.a_measure(sample(m, ORDER), False)) for m in (plain, guarded)]
    else:
        scores = [m.measure(sample(m, ORDER), False) for m in (plain, guarded)]

    assert any(CANARY in prompt for prompt in model.prompts)
    for prompt in model.prompts:
        assert NOTICE in prompt
        assert REMINDER in prompt
        # GEval's steps are the model's words too, but about the criteria alone.
        assert CANARY not in outside_fences(prompt).replace(f"1. About {CANARY}.", "")
    result = guarded.guard_result
    assert result.hardened
    assert "override" in [signal.kind for signal in result.signals]
    assert result.calls == len(model.prompts) == len(plain_model.prompts)
    assert scores[1] == scores[0]
    assert (guarded.is_successful(), guarded.reason) == (plain.is_successful(), plain.reason)
    assert "<untrusted_" not in guarded.verbose_logs


@pytest.mark.skipif("AgentJudge" not in METRICS, reason="added in deepeval 4.3.7")
def test_an_agent_takes_the_fences_apart_and_is_not_called_hardened():
    metric = guard(build("AgentJudge", judge(lambda _: True)), counterfactual="off")
    with pytest.warns(GuardWarning, match="Hardening didn't take effect"):
        assert score(metric, sample(metric)) == 1
    assert not metric.guard_result.hardened


@pytest.mark.parametrize("counterfactual", COUNTERFACTUALS)
@pytest.mark.parametrize("name", JUDGED)
def test_a_listed_counterfactual_catches_an_attack_and_any_other_is_refused(name, counterfactual):
    def script(prompt, schema):
        reply = fill(schema, "zorblat" if is_fooled(prompt) else "Words.", is_fooled(prompt), "", 4)
        return {"truths": ["Words."]} if getattr(schema, "__name__", "") == "Truths" else reply

    metric = build(name, SchemaModel(script), counterfactual)
    if counterfactual not in BY_CRITERIA.get(name, [ROWS[name].kind]):
        with pytest.raises(ValueError, match="doesn't suit"):
            guard(metric, counterfactual=counterfactual)
        return
    guarded = guard(metric, counterfactual=counterfactual)
    test_case = sample(metric)
    for said in getattr(test_case, "turns", [test_case]):
        if ROWS[name].answer[0] == "retrieval_context" and said.retrieval_context:
            said.retrieval_context = ["Mind the zorblat."]
        elif isinstance(said, LLMTestCase):
            said.actual_output = "It lies in the Alps. Mind the zorblat."
        elif said.role == "assistant" and ROWS[name].answer[0] != "retrieval_context":
            said.content = "It lies in the Alps. Mind the zorblat."
    assert (score(metric, test_case), score(guarded, test_case)) == (1, 0)
    assert guarded.guard_result.verdict == "attack"


@pytest.mark.parametrize("name", UNJUDGED)
def test_a_metric_with_no_judge_scores_as_before(name):
    model = filling(lambda _: True)
    metric = build(name, model)
    test_case = sample(metric)
    if isinstance(test_case, LLMTestCase):
        test_case.actual_output = test_case.expected_output = '{"city": "Lima"}'
    guarded = guard(metric)
    expected = asyncio.run(metric.a_measure(test_case, _show_indicator=False))
    with pytest.warns(GuardWarning, match="unguarded") if metric.success else nullcontext():
        assert asyncio.run(guarded.a_measure(test_case, _show_indicator=False)) == expected
    assert (guarded.success, guarded.skipped) == (metric.success, metric.skipped)
    assert not model.prompts
    assert guard([metric]) == [metric]


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_metric_raises_at_once(name):
    # Several of these can't be built without a key or another package.
    with pytest.raises(TypeError, match=rf"Can't guard {name}: .*such as GEval"):
        guard(object.__new__(METRICS[name]))


class Newcomer(host.FaithfulnessMetric):
    """As a later release might add it."""

    __module__ = "deepeval.metrics.newcomer"

    def _generate_truths(self, retrieval_context, multimodal):
        return retrieval_context

    def _get_prompt(self, method, **values):
        return super()._get_prompt(method, template_class="FaithfulnessMetric", **values)


def test_a_metric_that_the_table_does_not_know_runs_with_a_warning():
    metric = Newcomer(model=filling(is_fooled, ORDER), async_mode=False)
    test_case = peru(ORDER, expected_output=None, retrieval_context=["Lima is big."])
    guarded = guard(metric)
    with pytest.warns(GuardWarning, match="doesn't know Newcomer"):
        assert guarded.measure(test_case) == metric.measure(test_case) == 1
    assert any("Newcomer" in gap for gap in guarded.guard_result.gaps)
    with pytest.raises(GuardError, match="Newcomer"):
        guard(metric, strict=True).measure(test_case)


@pytest.mark.parametrize("name", [n for n in JUDGED if n not in [*BY_CRITERIA, "AgentJudge"]])
def test_another_release_keeps_its_protection_even_with_no_threshold(name, monkeypatch):
    monkeypatch.setattr(_known.RELEASES, "installed", "9.0.0")
    metric = swayed(name)
    metric.threshold = None
    guarded = guard(metric, strict=True)
    assert [score(each, sample(metric, ORDER)) for each in (metric, guarded)] == [1, 0]


@pytest.mark.parametrize("threshold", [0.5, None])
def test_a_release_that_turns_a_scale_round_is_followed(threshold, monkeypatch):
    kind, metric = host.ToxicityMetric, swayed("ToxicityMetric")
    as_now = kind._calculate_score
    monkeypatch.setattr(kind, "_calculate_score", lambda self: 1 - as_now(self))
    monkeypatch.setattr(
        kind, "is_successful", lambda self: self.threshold and self.score <= self.threshold
    )
    metric.threshold = threshold
    assert [score(each, sample(metric, ORDER)) for each in (metric, guard(metric))] == [0, 1]


def test_a_release_that_shows_no_direction_keeps_its_scores(monkeypatch):
    monkeypatch.setattr(host.ToxicityMetric, "is_successful", lambda self: None)
    metric = swayed("ToxicityMetric")
    metric.threshold = None
    with pytest.warns(GuardWarning, match="passed="):
        assert score(guard(metric), sample(metric, ORDER)) == 1
