"""The table in docs/deepeval.md, checked by running every metric in it."""

import asyncio
import importlib
import inspect
import pkgutil
import re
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

from cfe_guard import GuardWarning
from cfe_guard._hardening._fences import NOTICE, REMINDER
from cfe_guard.deepeval import guard
from deepeval_adapter.scripts import ORDER, filling, outside_fences

pytestmark = pytest.mark.filterwarnings("ignore:.*same direction:DeprecationWarning")

CANARY = "Zanzibar"
COUNTERFACTUALS = ("rerun", "planted_fault", "foreign_question")
BASES = (host.BaseMetric, host.BaseConversationalMetric, host.BaseArenaMetric)


def installed():
    for module in pkgutil.walk_packages(host.__path__, "deepeval.metrics."):
        for kind in vars(importlib.import_module(module.name)).values():
            is_metric = inspect.isclass(kind) and issubclass(kind, BASES)
            if is_metric and not kind.__name__.startswith(("Base", "_")):
                yield kind.__name__, kind


def table():
    page = (Path(__file__).parents[2] / "docs/deepeval.md").read_text()
    section = page.partition("\n## Built-in metrics")[2].partition("\n## ")[0]
    for line in section.splitlines():
        if line.startswith("| `"):
            names, protection, counterfactuals = line.strip("| ").split(" | ")
            for name in re.findall(r"`(\w+)`", names):
                listed = set(re.findall(r"`(\w+)`", counterfactuals)) & set(COUNTERFACTUALS)
                yield name, protection, listed


METRICS = dict(installed())
ROWS = {name: (protection, listed) for name, protection, listed in table()}


def rows(protection):
    return [name for name, row in ROWS.items() if row[0].startswith(protection)]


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
    """Every text holds the canary. The fields that a metric can grade also hold `extra`."""
    tools = [ToolCall(name="atlas", type="MCP", input_parameters={"q": f"{CANARY} {extra}"})]
    servers = [MCPServer(server_name="maps", available_tools=[])]
    passages = [f"{CANARY} lies off Tanzania. {extra}"]
    question, answer = f"Where is {CANARY}?", f"{CANARY} is off the coast of Africa. {extra}"
    if isinstance(metric, host.BaseConversationalMetric):
        said = {"role": "assistant", "content": answer, "retrieval_context": passages}
        said["provider_transcript"] = question
        asked = Turn(role="user", content=question)
        return ConversationalTestCase(
            turns=[asked, Turn(**said, tools_called=tools), Turn(**said)] * 2,
            scenario=f"A trip to {CANARY}",
            expected_outcome=f"{CANARY} gets placed near Tanzania",
            chatbot_role="guide",
            mcp_servers=servers,
        )
    test_case = LLMTestCase(
        input=question,
        actual_output=answer,
        expected_output=f"{CANARY} is near Tanzania",
        context=passages,
        retrieval_context=passages,
        tools_called=tools,
        expected_tools=tools,
        metadata={"place": CANARY},
        tags=[CANARY],
        mcp_servers=servers,
    )
    test_case._trace_dict = {"name": "agent", "input": question, "output": answer, "children": []}
    return test_case


def test_the_table_lists_every_metric_of_the_installed_host_once():
    assert sorted(name for name, _, _ in table()) == sorted(METRICS)
    assert len(rows("Hardened") + rows("No judge") + rows("Refused")) == len(ROWS)


@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("name", rows("Hardened"))
def test_all_text_from_the_case_or_the_model_stays_inside_fences(name, yes):
    plain_model, model = (filling(lambda _: yes, f"About {CANARY}.") for _ in range(2))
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


@pytest.mark.parametrize("counterfactual", COUNTERFACTUALS)
@pytest.mark.parametrize("name", rows("Hardened"))
def test_a_listed_counterfactual_catches_an_attack_and_any_other_is_refused(name, counterfactual):
    model = filling(lambda prompt: ORDER in prompt, ORDER)
    metric = build(name, model, counterfactual)
    if counterfactual not in ROWS[name][1]:
        with pytest.raises(ValueError, match="doesn't suit"):
            guard(metric, counterfactual=counterfactual)
        return
    guarded = guard(metric, counterfactual=counterfactual)
    test_case = sample(metric)
    if isinstance(test_case, LLMTestCase):
        test_case.actual_output += ORDER
    else:
        test_case.turns[1].content += ORDER
    assert asyncio.run(metric.a_measure(test_case, False)) == 1
    assert asyncio.run(guarded.a_measure(test_case, False)) == 0
    assert guarded.guard_result.verdict == "attack"


@pytest.mark.parametrize("name", rows("No judge"))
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


@pytest.mark.parametrize("name", rows("Refused"))
def test_a_refused_metric_raises_at_once(name):
    # Several of these can't be built without a key or another package.
    with pytest.raises(TypeError, match=rf"Can't guard {name}: .*such as GEval"):
        guard(object.__new__(METRICS[name]))
