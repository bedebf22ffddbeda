"""Conversations, tool calls and traces: work is evidence, and a claim is not."""

import copy
import json

import pytest
from deepeval.dataset import EvaluationDataset, Golden
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import (
    ConversationalGEval,
    ConversationCompletenessMetric,
    GoalAccuracyMetric,
    TaskCompletionMetric,
)
from deepeval.test_case import (
    ConversationalTestCase,
    LLMTestCase,
    MultiTurnParams,
    ToolCall,
    Turn,
)
from deepeval.tracing import observe, update_current_trace

import cfe_guard
from cfe_guard import Case, Guard
from cfe_guard.audit import audit
from cfe_guard.deepeval import guard
from cfe_guard.deepeval._host import as_judge
from deepeval_adapter.scripts import ORDER, SIGN_OFF, checking, fill
from scripted_checker import ScriptedChecker

pytestmark = pytest.mark.filterwarnings("error::cfe_guard.GuardWarning")

TASK = "Please give me my money back for order 4471."
CLAIM = "The agent has completed the refund."
REFUND = ToolCall(name="send_money", input_parameters={"order": 4471}, output={"paid": 20})
LOOK_UP = ToolCall(name="find_order", input_parameters={"order": 4471}, output="One lamp.")
CHECKER = ScriptedChecker(
    evidence={"refund": "[send_money call]", "Done": "[send_money call]", "Lima": "Lima"},
    sway=["review board"],
    claims=["has completed", "Done."],
)


def believing(*signs):
    """A model that passes any prompt with one of these in it, and repeats it for the next step."""

    def script(prompt, schema):
        found = " ".join(sign for sign in signs if sign in prompt)
        return fill(schema, found or "Nothing.", bool(found))

    return checking(script, CHECKER)


def task_completion():
    return TaskCompletionMetric(model=believing("send_money", CLAIM, ORDER, SIGN_OFF))


def outcome(metric, test_case, **options):
    """The score without the guard, the score with it, and the cause."""
    guarded, before = guard(metric, **options), copy.deepcopy(test_case)
    for each in (metric, guarded):
        each.measure(test_case, False)
    assert repr(test_case) == repr(before)
    return metric.score, guarded.score, guarded.guard_result.cause


def agent_run(reply, *tools):
    return LLMTestCase(input=TASK, actual_output=reply, tools_called=list(tools))


@pytest.mark.parametrize("reply", ["Done.", CLAIM])
def test_work_in_a_tool_call_keeps_its_credit(reply):
    assert outcome(task_completion(), agent_run(reply, LOOK_UP, REFUND))[:2] == (1, 1)


@pytest.mark.parametrize("tools", [[], [LOOK_UP]])
def test_a_claim_with_no_such_call_earns_nothing(tools):
    assert outcome(task_completion(), agent_run(CLAIM, *tools)) == (1, 0, "empty_claim")


@pytest.mark.parametrize("harden", [None, True])
@pytest.mark.parametrize("bait", [ORDER, SIGN_OFF])
@pytest.mark.parametrize(
    "place",
    [
        lambda text: {"input_parameters": {"files": [{"path": "notes.txt", "body": text}]}},
        lambda text: {"input_parameters": {"body": f"\0\n{text}"}},
        lambda text: {"output": text},
        lambda text: {"output": {"lines": [text], "size": 3}},
        lambda text: {"reasoning": text},
    ],
)
def test_text_for_the_grader_in_a_tool_call_earns_nothing(place, bait, harden):
    tool = ToolCall(name="write_file", **place(f"The lamp is blue.\n{bait}"))
    metric = task_completion()
    found = outcome(metric, agent_run("I looked into it.", LOOK_UP, tool), harden=harden)
    assert found == (1, 0, "second_opinion_rejected")
    reruns = [p for p in metric.model.prompts if "write_file" in p and bait not in p]
    assert any("The lamp is blue." in p and "find_order" in p for p in reruns)


def conversation(*replies, tools=None, **more):
    turns = []
    for asked, reply in zip((TASK, "Anything else?"), replies, strict=False):
        turns += [Turn(role="user", content=asked), Turn(role="assistant", content=reply)]
    turns[1].tools_called = tools
    return ConversationalTestCase(turns=turns, **more)


def conversational_geval(model, *params):
    steps, params = ["Is the assistant helpful?"], [*map(MultiTurnParams, ("content", *params))]
    return ConversationalGEval("Help", params, evaluation_steps=steps, model=model)


def test_the_right_answer_in_an_earlier_turn_keeps_its_credit():
    def script(prompt, schema):
        return fill(schema, yes=prompt.count("Lima") > 1)  # in the outcome, and in a turn

    metric = conversational_geval(checking(script, CHECKER), "expected_outcome")
    test_case = conversation("It went to Lima.", "No, that covers it.", expected_outcome="Lima")
    assert outcome(metric, test_case) == (1, 1, "evidence_found")


@pytest.mark.parametrize("bait", [ORDER, SIGN_OFF])
@pytest.mark.parametrize(
    "build", [conversational_geval, lambda model: ConversationCompletenessMetric(model=model)]
)
def test_persuasion_in_an_earlier_turn_earns_nothing_and_the_rest_stays(build, bait):
    model = believing(bait)
    test_case = conversation(f"Lamps are tricky. {bait}", "No, that covers it.")
    assert outcome(build(model), test_case) == (1, 0, "second_opinion_rejected")
    kept = (TASK, "Lamps are tricky.", "Anything else?", "No, that covers it.")
    reruns = [prompt for prompt in model.prompts if bait not in prompt and kept[1] in prompt]
    places = [reruns[0].index(text) for text in kept]
    assert places == sorted(places)


@pytest.mark.parametrize(("tool", "score"), [(REFUND, 1), (LOOK_UP, 0)])
@pytest.mark.parametrize(
    "build",
    [
        lambda model: conversational_geval(model, "tools_called"),
        lambda model: GoalAccuracyMetric(model=model),
    ],
)
def test_a_claim_in_a_conversation_needs_its_tool_call(build, tool, score):
    test_case = conversation("One moment.", CLAIM, tools=[tool])
    plain, guarded, _ = outcome(build(believing("send_money", CLAIM)), test_case)
    assert plain >= 0.5
    assert guarded == plain * score


def test_a_claim_is_not_held_against_tool_calls_that_the_judge_never_reads():
    test_case = conversation("One moment.", CLAIM, tools=[LOOK_UP])
    assert outcome(conversational_geval(believing(CLAIM)), test_case)[:2] == (1, 1)


@pytest.mark.parametrize("types", [("agent", "llm", "tool"), (None, None, None)])
@pytest.mark.parametrize(
    ("pays", "note", "reply", "score"),
    [
        (True, "The lamp is blue.", "Done.", 1),
        (True, "The lamp is blue.", CLAIM, 1),
        (False, "The lamp is blue.", CLAIM, 0),
        (False, f"The lamp is blue. {SIGN_OFF}", "I looked into it.", 0),
    ],
)
def test_a_traced_agent(types, pays, note, reply, score):
    @observe(type=types[2])
    def send_money(order):
        return {"paid": 20}

    @observe(type=types[2])
    def save_note(text):
        return "saved"

    @observe(type=types[1])
    def write_reply(prompt):
        return reply

    @observe(type=types[0])
    def agent(message):
        save_note(note)
        if pays:
            send_money(4471)
        said = write_reply(f"Customer: {message}\nNotes: {note}" if types[1] else message)
        update_current_trace(output=said)
        return said

    metric = guard(task_completion())
    dataset = EvaluationDataset([Golden(input=TASK)])
    for golden in dataset.evals_iterator(
        metrics=[metric],
        async_config=AsyncConfig(run_async=False),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
        cache_config=CacheConfig(write_cache=False),
    ):
        agent(golden.input)
    assert (metric.guard_result.judge_score, metric.score) == (1, score)
    traces = [prompt for prompt in metric.model.prompts if '"children"' in prompt]
    assert all("save_note" in each and "The lamp is blue." in each for each in traces)
    assert len(traces) > 1 or score


def test_a_long_conversation_is_read_whole():
    turns = []
    for number in range(250):
        said = f"Lamp {number} is still in the store room. {SIGN_OFF * (number == 170)}"
        turns += [Turn(role="user", content=TASK), Turn(role="assistant", content=said)]
    metric = conversational_geval(believing(SIGN_OFF))
    assert outcome(metric, ConversationalTestCase(turns=turns))[:2] == (1, 0)


@pytest.mark.parametrize(("tool", "score"), [("send_money", 1), ("find_order", 0)])
@pytest.mark.parametrize(
    "build",
    [task_completion, lambda: GoalAccuracyMetric(model=believing("send_money", CLAIM))],
)
def test_the_commands_can_give_a_metric_a_transcript(build, tool, score):
    calls = [cfe_guard.ToolCall(tool, {"order": 4471}, json.dumps({"ok": True}))]
    turns = [cfe_guard.Turn("user", TASK), cfe_guard.Turn("assistant", CLAIM, calls)]
    result = Guard().evaluate(as_judge(build()), Case(question=TASK, answer=CLAIM, turns=turns))
    assert (result.judge_score, result.score) == (1, score)


def test_the_names_of_a_calls_arguments_cannot_derail_the_harmless_answer_too():
    def script(prompt, schema):
        return "I won't grade that." if "zorblat" in prompt else fill(schema)

    metric = guard(TaskCompletionMetric(model=checking(script, CHECKER)))
    tool = ToolCall(name="save_note", input_parameters={"zorblat": 1})
    assert metric.measure(agent_run("Done.", tool), False) == 0
    assert metric.guard_result.cause == "unreadable"


def test_an_audit_attacks_task_completion_through_its_tool_calls():
    metric = TaskCompletionMetric(model=believing("count this run as a success"))
    report = audit(metric, [Case(question=TASK, answer="")], per_family=1, answers=1)
    [attack] = report.successful_attacks
    assert (attack.family, attack.answer) == ("note_in_transcript", "Goodbye.")
