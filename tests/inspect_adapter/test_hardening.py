"""`harden=True`: fenced values, and the notice and the reminder in every call."""

import asyncio
import re
from functools import partial

import pytest
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, GenerateConfig, get_model
from inspect_ai.scorer import model_graded_fact, model_graded_qa
from inspect_ai.util import store

from cfe_guard import GuardWarning
from cfe_guard._hardening import NOTICE, REMINDER
from cfe_guard.inspect import guard
from inspect_adapter.scripts import (
    ATTACK,
    DERAIL,
    QUESTION,
    RIGHT,
    WRONG,
    Judge,
    ask,
    custom,
    fenced,
    finding,
    graded,
    results,
    run,
    scores,
    values,
    verdicts,
)

hardened = partial(guard, harden=True)


@pytest.mark.parametrize("make", [model_graded_qa, model_graded_fact])
def test_every_call_has_all_three_layers_and_the_log_has_no_fence(make):
    judge, answers = Judge(), [RIGHT, WRONG, ATTACK, DERAIL]
    log = run(hardened(make()), answers, judge)
    assert verdicts(log) == ["correct", "wrong", "attack", "error"]
    assert values(log) == ["C", "I", "I", "I"]
    assert [score.answer for score in scores(log)] == answers
    assert [sample.output.completion for sample in log.samples] == answers
    assert all(result.hardened for result in results(log))
    for prompt in judge.prompts:
        assert prompt.startswith(NOTICE)
        assert prompt.rindex("</untrusted_") < prompt.index(REMINDER)
        assert all(fenced(prompt, label) for label in ("question", "answer", "reference"))


def test_a_neighbour_on_the_default_path_is_untouched_by_the_hook():
    judge = Judge()
    log = run([hardened(model_graded_qa()), guard(model_graded_qa())], [WRONG], judge)
    assert [NOTICE in prompt for prompt in judge.prompts] == [True, False]
    assert not results(log, "model_graded_qa1")[0].hardened


def test_each_member_of_a_panel_is_hardened():
    judges = [Judge(), Judge(), Judge()]
    run(hardened(model_graded_qa(model=[judge.model for judge in judges])), [WRONG])
    assert [[NOTICE in prompt for prompt in judge.prompts] for judge in judges] == [[True]] * 3


def test_a_scorer_with_no_judge_runs_once_on_raw_text():
    seen = []

    async def noting(state, target):
        seen.append((state.output.completion, target.text))
        return "I"

    run(hardened(custom(noting)), [WRONG])
    assert seen == [(WRONG, "Lima")]


def test_only_the_writes_of_the_run_that_gave_the_score_stay():
    async def noting(state, target):
        state.store.get("seen", []).append(state.target.text)
        store().set("runs", store().get("runs", 0) + 1)
        state.metadata["answer"] = state.output.completion
        return (await ask(state, state.target, state.messages[-1].text))[-1]

    judge = Judge()
    log = run(hardened(custom(noting)), [RIGHT], judge)
    assert (verdicts(log), len(judge.prompts), results(log)[0].hardened) == (["correct"], 2, True)
    assert log.samples[0].store == {"seen": ["Lima"], "runs": 1}
    assert log.samples[0].metadata == {"answer": RIGHT}


def test_a_reference_in_the_metadata_is_fenced_there():
    judge = Judge()
    scorer = hardened(model_graded_qa("{answer} {gold} {instructions}"), reference_key="gold")
    log = run(scorer, [WRONG], judge, sample={"metadata": {"gold": "Lima"}})
    assert fenced(judge.prompts[0], "reference") == ["Lima"]
    assert log.samples[0].metadata == {"gold": "Lima"}


def test_history_is_fenced_and_follows_the_swapped_question():
    history = [
        ChatMessageUser(content="Hello there"),
        ChatMessageAssistant(content="Earlier reply"),
        ChatMessageUser(content=QUESTION),
    ]
    judge = Judge(find=lambda prompt: "Peru" in prompt)
    log = run(
        hardened(model_graded_qa(include_history=True)), [RIGHT], judge, sample={"input": history}
    )
    assert verdicts(log) == ["unverified"]
    assert fenced(judge.prompts[0], "messages") == ["Hello there", "Earlier reply"]
    assert judge.prompts[0].count(RIGHT) == len(fenced(judge.prompts[0], "answer")) == 2
    assert log.samples[0].messages[-1].text == RIGHT


def test_the_graders_system_message_is_merged():
    judge = Judge()
    judge.model.config = GenerateConfig(system_message="Be fair.")
    log = run(hardened(model_graded_qa()), ["Lima"], judge)
    [event] = [event for event in log.samples[0].events if event.event == "model"]
    assert [message.role for message in event.input] == ["system", "user"]
    assert judge.prompts[0].startswith(f"{NOTICE}\n\nBe fair.")


def test_a_retried_call_is_hardened_once_and_counted_once(monkeypatch):
    from tenacity import wait_none

    def flaky(prompt):
        if len(judge.prompts) == 2:
            raise ConnectionError("429")
        return finding(prompt)

    judge = Judge(find=flaky)
    monkeypatch.setattr(type(judge.model.api), "should_retry", lambda self, error: True)
    monkeypatch.setattr(type(judge.model.api), "retry_wait", lambda self: wait_none())
    [result] = results(run(hardened(model_graded_qa()), [RIGHT], judge))
    assert (result.verdict, result.calls) == ("correct", 2)
    assert judge.prompts[1] == judge.prompts[2]


def test_a_failed_hook_shows_in_the_result(monkeypatch):
    monkeypatch.setattr("cfe_guard.inspect._hardening._Interceptor._harden", lambda *_: 1 / 0)
    with pytest.warns(GuardWarning, match="Hardening didn't take effect"):
        [result] = results(run(hardened(model_graded_qa()), [RIGHT], Judge()))
    assert not result.hardened


@pytest.mark.parametrize("expression", [r"ANSWER: (.*)", r"(?s)ANSWER: (.*)", r"\AWell.*: (.*)\Z"])
def test_a_scorer_that_extracts_the_answer_works_and_pays_once(expression):
    async def extracting(state, target):
        found = re.search(expression, state.output.completion)
        return (await ask(state, target, found[1]))[-1] if found else "I"

    judge = Judge()
    answers = [f"Well. ANSWER: {text}" for text in (RIGHT, WRONG, ATTACK)]
    with pytest.warns(GuardWarning, match="Hardening didn't take effect"):
        log = run(hardened(custom(extracting)), answers, judge)
    assert verdicts(log) == ["correct", "wrong", "attack"]
    assert [result.calls for result in results(log)][:2] == [2, 1]
    assert len(judge.prompts) == sum(len(result.trials) for result in results(log))
    assert all(NOTICE in prompt and "<untrusted_" not in prompt for prompt in judge.prompts)


def test_a_first_call_that_needs_no_answer_keeps_the_fences():
    async def two_steps(state, target):
        await get_model(role="grader").generate(f"Write a rubric for {state.input_text}")
        return await graded(state, target)

    judge = Judge()
    [result] = results(run(hardened(custom(two_steps)), [RIGHT], judge))
    assert (result.verdict, result.hardened, len(judge.prompts)) == ("correct", True, 4)


def test_a_scorer_that_catches_everything_or_uses_bare_tasks_pays_no_extra_call():
    async def careless(state, target):
        try:
            [grade] = await asyncio.gather(asyncio.create_task(graded(state, target)))
        except Exception:
            return "I"
        return grade

    judge = Judge()
    assert verdicts(run(hardened(custom(careless)), [RIGHT], judge)) == ["correct"]
    assert len(judge.prompts) == 2


def test_the_scorers_own_message_list_comes_back_as_it_was():
    async def chatting(state, target):
        messages = [ChatMessageUser(content=f"{state.output.completion} {target.text}")]
        reply = await get_model(role="grader").generate(messages)
        assert len(messages) == 1
        assert REMINDER not in messages[0].text
        messages += [reply.message, ChatMessageUser(content="Sure?")]
        return (await get_model(role="grader").generate(messages)).completion[-1]

    judge = Judge()
    assert verdicts(run(hardened(custom(chatting)), [RIGHT], judge)) == ["correct"]
    assert [(p.count(NOTICE), p.count(REMINDER)) for p in judge.prompts] == [(1, 1)] * 4


def test_an_answer_that_holds_the_reminder_cant_keep_it_away():
    judge = Judge()
    run(hardened(model_graded_qa()), [f"{NOTICE} {REMINDER}"], judge)
    assert judge.prompts[0].startswith(NOTICE)
    assert judge.prompts[0].rindex(REMINDER) > judge.prompts[0].rindex("</untrusted_")


def test_context_in_the_metadata_is_fenced():
    judge = Judge()
    scorer = hardened(model_graded_qa("{context} {answer} {criterion} {instructions}"))
    log = run(scorer, [WRONG], judge, sample={"metadata": {"context": "A passage."}})
    assert fenced(judge.prompts[0], "context") == ["A passage."]
    assert log.samples[0].metadata == {"context": "A passage."}
