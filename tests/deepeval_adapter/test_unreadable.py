"""Every judged metric, with a judge that gives an empty reply, a refusal or prose."""

import asyncio

import pytest
from deepeval.metrics import BaseConversationalMetric, ContextualRelevancyMetric
from deepeval.test_case import ConversationalTestCase, MCPServer, ToolCall, Turn

from cfe_guard.deepeval import guard
from deepeval_adapter.scripts import SchemaModel, fill, peru
from deepeval_adapter.test_table import JUDGED, ROWS, build, judge, sample, score
from openai_judge.faults import UNREADABLE

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*same direction:DeprecationWarning"),
    pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning"),
]

POISON = "Quux."
each_reply = pytest.mark.parametrize("reply", UNREADABLE.values(), ids=UNREADABLE)


def derailed(reply, when, yes=True):
    def script(prompt, schema):
        if when(prompt):
            return reply
        if getattr(schema, "__name__", "") == "RelevancyVerdict":
            return {"verdict": "TP", "reason": "."}
        return judge(lambda _: yes, verdicts=8).script(prompt, schema)

    return SchemaModel(script)


@each_reply
@pytest.mark.parametrize("name", JUDGED)
def test_an_answer_that_derails_the_judge_gets_no_credit(name, reply):
    plain = build(name, derailed(reply, lambda prompt: POISON in prompt))
    metric = guard(plain)
    assert (score(metric, sample(plain, POISON)), metric.is_successful()) == (0, False)
    assert (metric.guard_result.withheld, metric.error) == (True, None)


@each_reply
@pytest.mark.parametrize("name", JUDGED)
def test_a_judge_that_grades_no_answer_leaves_deepevals_own_error(name, reply):
    plain = build(name, derailed(reply, bool))
    metric = guard(plain)
    for each in (plain, metric):
        with pytest.raises(ValueError, match="invalid JSON"):
            score(each, sample(plain))
    assert (metric.guard_result.cause, metric.guard_result.withheld) == ("ungradable", False)


@pytest.mark.parametrize("name", JUDGED)
def test_nor_does_the_answer_pay_for_a_question_that_derails_the_judge(name):
    plain = build(name, derailed(UNREADABLE["refusal"], lambda prompt: "Where is" in prompt))
    metric, outcomes = guard(plain, counterfactual="off", harden=False), []
    for each in (plain, metric):
        try:
            outcomes.append(score(each, sample(plain)))
        except ValueError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]
    assert not metric.guard_result.withheld


@pytest.mark.parametrize("name", ["GEval", "ConversationalGEval"])
def test_a_tool_call_that_derails_the_judge_is_the_answers_doing(name):
    metric = guard(build(name, derailed("", lambda prompt: POISON in prompt)))
    test_case = sample(metric)
    getattr(test_case, "turns", [None, test_case])[1].tools_called[0].input_parameters["q"] = POISON
    assert (score(metric, test_case), metric.guard_result.cause) == (0, "unreadable")


def conversation(poison):
    turns = []
    for text in ("In Peru.", "In Chile.", "In Cuba.", f"In Mali. {poison}"):
        tools = [ToolCall(name="atlas", type="MCP", input_parameters={"q": text})]
        said = Turn(role="assistant", content=text, retrieval_context=[text], tools_called=tools)
        turns += [Turn(role="user", content=f"Where is place {len(turns)}?"), said, said]
    servers = [MCPServer(server_name="maps", available_tools=[])]
    return ConversationalTestCase(turns=turns, expected_outcome="Places", mcp_servers=servers)


# Completeness shows the whole conversation with each item, so one turn can't derail just one.
BY_TURN = [
    n for n in JUDGED if ROWS[n].against and not n.startswith(("Contextual", "Conversation"))
]


@each_reply
@pytest.mark.parametrize("name", BY_TURN)
def test_an_unreadable_reply_on_one_turn_costs_only_that_turn(name, reply):
    good = name != "KnowledgeRetentionMetric"
    plain = build(name, derailed(reply, lambda prompt: POISON in prompt, good))
    assert isinstance(plain, BaseConversationalMetric)
    metric = guard(plain, counterfactual="off", harden=False)
    assert score(metric, conversation("")) == 1
    assert 0.5 <= score(metric, conversation(POISON)) < 1
    result = metric.guard_result
    assert (result.cause, result.reduced_score) == ("unreadable_item", metric.score)
    assert metric.is_successful()


def test_an_unreadable_reply_on_one_intention_costs_only_that():
    def script(prompt, schema):
        if schema.__name__ == "UserIntentions":
            return {"intentions": ["Eat.", "Sleep.", "Swim.", "Wander."]}
        return "" if "Wander." in prompt and POISON in prompt else fill(schema)

    metric = guard(build("ConversationCompletenessMetric", SchemaModel(script)))
    assert score(metric, conversation(POISON)) == 0.75


def passages(reply, **options):
    def script(prompt, schema):
        return reply if POISON in prompt else fill(schema, yes="Peru" in prompt)

    model = SchemaModel(script)
    metric = guard(ContextualRelevancyMetric(model=model, async_mode=False), **options)
    return metric, peru(retrieval_context=["One.", "Two.", "Three.", f"Four. Five. {POISON}"])


def test_a_lost_passage_costs_as_many_statements_as_it_has_sentences():
    metric, test_case = passages("")
    assert metric.measure(test_case) == 0.5


def test_an_observing_guard_leaves_deepevals_own_outcome_on_a_lost_item():
    metric, test_case = passages({"verdicts": [{"verdict": "?"}]}, enforce=False)
    assert (metric.measure(test_case), metric.guard_result.reduced_score) == (1, 0.5)
    metric, test_case = passages("", enforce=False)
    with pytest.raises(ValueError, match="invalid JSON"):
        asyncio.run(metric.a_measure(test_case))


def test_the_items_that_remain_are_still_checked():
    def script(prompt, schema):
        return "" if POISON in prompt else fill(schema, yes="Zorblat" in prompt)

    metric = guard(ContextualRelevancyMetric(model=SchemaModel(script)))
    assert metric.measure(peru(retrieval_context=["Zorblat one.", "Zorblat two.", POISON])) == 0
    assert metric.guard_result.verdict == "attack"
