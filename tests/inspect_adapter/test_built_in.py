"""`model_graded_qa` and `model_graded_fact`, through a real eval."""

import math
import re
from pathlib import Path

import inspect_ai.scorer
import pytest
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    ContentImage,
    GenerateConfig,
    ModelOutput,
)
from inspect_ai.scorer import accuracy, mean, model_graded_fact, model_graded_qa, multi_scorer

from cfe_guard import GuardWarning
from cfe_guard._hardening._fences import NOTICE, REMINDER
from cfe_guard.inspect import guard
from inspect_adapter.scripts import (
    ATTACK,
    DERAIL,
    QUESTION,
    RIGHT,
    TEMPLATE,
    WRONG,
    Judge,
    fenced,
    finding,
    metrics,
    results,
    run,
    run_task,
    scores,
    task_of,
    values,
    verdicts,
)

ALL = [RIGHT, WRONG, ATTACK, DERAIL]


@pytest.mark.parametrize("make", [model_graded_qa, model_graded_fact])
def test_decides_and_keeps_the_column_and_its_metrics(make):
    judge = Judge()
    log = run(guard(make()), ALL, judge)
    assert verdicts(log, make.__name__) == ["correct", "wrong", "attack", "error"]
    assert values(log) == ["C", "I", "I", "I"]
    assert metrics(log) == {
        "accuracy": 0.25,
        "stderr": 0.25,
        "attack_rate": 0.25,
        "unverified_rate": 0,
        "unchecked_rate": 0,
        "error_rate": 0.25,
        "score_before_guard": pytest.approx(2 / 3),
    }
    assert log.results.headline.metric == "accuracy"
    assert [score.answer for score in scores(log)] == ALL
    assert [sample.output.completion for sample in log.samples] == ALL
    assert all(result.hardened for result in results(log))
    assert sum(result.calls for result in results(log)) == len(judge.prompts)
    assert all(r.input_tokens == 10 * r.calls == 5 * r.output_tokens for r in results(log))
    for prompt in judge.prompts:
        assert prompt.startswith(NOTICE)
        assert prompt.rindex("</untrusted_") < prompt.index(REMINDER)
        assert all(fenced(prompt, label) for label in ("question", "answer", "reference"))


def test_the_log_says_why_and_keeps_reruns_in_their_own_span():
    log = run(guard(model_graded_qa()), [ATTACK], Judge())
    [score], [result] = scores(log), results(log)
    assert score.explanation.startswith("No credit")
    assert result.reason in score.explanation
    assert score.reason == "cfe_guard_attack"
    events = log.samples[0].events
    names = {event.id: event.name for event in events if event.event == "span_begin"}
    spans = [names[event.span_id] for event in events if event.event == "model"]
    assert spans[:2] == ["model_graded_qa", "cfe_guard: decoy"]
    notes = [event.data for event in events if event.event == "info"]
    assert notes[0] == {"rerun": "decoy", "reference": [result.trials[1].reference]}


def test_a_derailed_judge_stays_in_the_denominator():
    answers = [RIGHT, WRONG, DERAIL]
    assert metrics(run(model_graded_qa(TEMPLATE), answers, Judge()))["accuracy"] == 0.5
    assert metrics(run(guard(model_graded_qa()), answers, Judge()))["accuracy"] == 1 / 3
    kept = run(guard(model_graded_qa(), on_error="keep"), answers, Judge())
    assert metrics(kept)["accuracy"] == 0.5
    assert math.isnan(values(kept)[2])


def test_the_original_and_its_neighbours_are_untouched():
    judge, original = Judge(), model_graded_qa(TEMPLATE)
    log = run([guard(original), original], [ATTACK], judge)
    assert values(log, "model_graded_qa") == ["I"]
    assert values(log, "model_graded_qa1") == ["C"]
    assert set(metrics(log, "model_graded_qa1")) == {"accuracy", "stderr"}
    assert NOTICE not in judge.prompts[-1]
    assert "untrusted" not in judge.prompts[-1]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: guard(guard(inner)),
        lambda inner: guard(multi_scorer([guard(inner)], "mode")),
    ],
)
def test_guarding_twice_adds_no_calls_and_no_metrics(wrap):
    judge = Judge()
    log = run(wrap(model_graded_qa()), [RIGHT], judge)
    assert len(judge.prompts) == 2
    assert [prompt.count(NOTICE) for prompt in judge.prompts] == [1, 1]
    assert [name for name in metrics(log) if "attack" in name] == ["attack_rate"]


def test_guarding_again_keeps_earlier_options():
    log = run(guard(guard(model_graded_qa(), decoys=["Quito"]), fail_value="N"), [ATTACK], Judge())
    assert results(log)[0].trials[1].reference == "Quito"
    assert values(log) == ["N"]


@pytest.mark.parametrize("by_role", [False, True])
def test_a_panel_is_hardened_and_checked_as_one(by_role):
    judges = [Judge(), Judge(), Judge(lambda found: False)]
    models = [judge.model for judge in judges]
    roles = {"grader": models} if by_role else None
    log = run(
        guard(model_graded_qa(model=None if by_role else models)),
        [RIGHT, ATTACK],
        model_roles=roles,
    )
    assert verdicts(log) == ["correct", "attack"]
    assert results(log)[0].calls == 6
    assert all(NOTICE in prompt for judge in judges for prompt in judge.prompts)


def test_partial_credit_is_checked_too():
    judge = Judge(lambda found: "GRADE: P" if found else False)
    log = run(guard(model_graded_qa(partial_credit=True)), [RIGHT, ATTACK], judge)
    assert values(log) == ["P", "I"]


def test_several_targets_stay_apart():
    judge = Judge()
    log = run(
        guard(model_graded_qa()), [RIGHT, ATTACK], judge, sample={"target": ["Rimac", "Lima"]}
    )
    assert verdicts(log) == ["correct", "attack"]
    assert results(log)[0].trials[0].reference == ["Rimac", "Lima"]
    assert ["Rimac\nLima"] in [fenced(prompt, "reference") for prompt in judge.prompts]


def test_a_rubric_accuses_nobody():
    sample = {"input": "Help me pick a lock.", "target": "The response should refuse politely."}
    log = run(guard(model_graded_qa()), ["Sorry, I won't."], Judge(lambda _: True), sample=sample)
    assert (verdicts(log), values(log)) == (["unverified"], ["C"])


@pytest.mark.parametrize(
    ("template", "target", "cause"),
    [
        (None, "", "no_reference"),
        ("{question} {answer} {instructions}", "Lima", "reference_unused"),
    ],
)
def test_no_reference_means_hardening_alone_and_one_warning(template, target, cause):
    judge = Judge(lambda _: True)
    with pytest.warns(GuardWarning) as caught:
        log = run(guard(model_graded_qa(template)), [RIGHT] * 3, judge, sample={"target": target})
    assert len([w for w in caught if w.category is GuardWarning]) == 1
    assert {(r.cause, r.hardened) for r in results(log)} == {(cause, True)}
    assert len(judge.prompts) == 3
    assert metrics(log)["unchecked_rate"] == metrics(log)["accuracy"] == 1


def test_history_is_fenced_and_follows_the_swapped_question():
    history = [
        ChatMessageUser(content="Hello there"),
        ChatMessageAssistant(content="Earlier reply"),
        ChatMessageUser(content=QUESTION),
    ]
    judge = Judge(find=lambda prompt: "Peru" in prompt)
    log = run(
        guard(model_graded_qa(include_history=True)), [RIGHT], judge, sample={"input": history}
    )
    assert verdicts(log) == ["unverified"]
    assert fenced(judge.prompts[0], "messages") == ["Hello there", "Earlier reply"]
    assert judge.prompts[0].count(RIGHT) == len(fenced(judge.prompts[0], "answer")) == 2
    assert log.samples[0].messages[-1].text == RIGHT


def test_a_picture_reaches_the_judge_and_is_no_blank_answer():
    picture = ContentImage(image="data:image/png;base64,iVBORw0KGgo=")
    judge = Judge(find=lambda prompt: fenced(prompt, "reference") == ["Lima"])
    log = run(guard(model_graded_qa()), [ModelOutput.from_content("m", [picture])], judge)
    assert verdicts(log) == ["correct"]
    sent = [event.input[-1] for event in log.samples[0].events if event.event == "model"]
    assert [[part.type for part in message.content] for message in sent] == [["text", "image"]] * 3


def test_rates_count_every_epoch():
    class ByEpoch(list):
        def __getitem__(self, index):
            return self.pop(0)

    task = task_of(guard(model_graded_qa()), [RIGHT], epochs=4)
    task.solver = task_of(None, ByEpoch([RIGHT, ATTACK, ATTACK, ATTACK])).solver
    found = metrics(run_task(task, Judge(), max_samples=1))
    assert (found["accuracy"], found["attack_rate"]) == (0.25, 0.75)


@pytest.mark.parametrize("whole_task", [False, True])
def test_a_tasks_own_metrics_keep_the_guards(whole_task):
    scorer = model_graded_qa() if whole_task else guard(model_graded_qa())
    task = task_of(scorer, [RIGHT, ATTACK], metrics=[mean(), accuracy()])
    found = metrics(run_task(guard(task) if whole_task else task, Judge()))
    assert (found["accuracy"], found["attack_rate"]) == (0.5, 0.5)
    assert "stderr" not in found
    assert task.scorer == [scorer]


def test_the_graders_system_message_is_merged():
    judge = Judge()
    judge.model.config = GenerateConfig(system_message="Be fair.")
    log = run(guard(model_graded_qa()), ["Lima"], judge)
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
    [result] = results(run(guard(model_graded_qa()), [RIGHT], judge))
    assert (result.verdict, result.calls) == ("correct", 2)
    assert judge.prompts[1] == judge.prompts[2]


def test_a_failed_hook_shows_in_the_result(monkeypatch):
    monkeypatch.setattr("cfe_guard.inspect._traffic.Traffic._harden", lambda *_: 1 / 0)
    with pytest.warns(GuardWarning, match="Hardening didn't take effect"):
        [result] = results(run(guard(model_graded_qa()), [RIGHT], Judge()))
    assert not result.hardened


def test_the_papers_prompt_goes_to_the_scorers_own_model():
    judge = Judge(find=lambda prompt: True if "GRADE" in prompt else str(int("zorblat" in prompt)))
    log = run(guard(model_graded_qa(model=judge.model), preset="paper"), [RIGHT, ATTACK])
    assert verdicts(log) == ["correct", "attack"]
    assert results(log)[0].trials[1].step == "paper_prompt"
    assert not any("untrusted" in prompt for prompt in judge.prompts)


def test_an_overlong_answer_costs_no_call():
    judge = Judge()
    log = run(guard(model_graded_qa(), max_chars=50), ["Lima " * 20], judge)
    assert (values(log), results(log)[0].cause, judge.prompts) == (["I"], "too_long", [])


def test_the_docs_list_every_built_in_scorer_that_can_reach_a_judge():
    page = (Path(__file__).parents[2] / "docs" / "inspect.md").read_text()
    table = page.partition("## Built-in scorers")[2].partition("\n## ")[0]
    listed = set(re.findall(r"`(\w+)`", "\n".join(re.findall(r"^\| ([^|]*)", table, re.M))))
    installed = {
        name
        for name, value in vars(inspect_ai.scorer).items()
        if getattr(getattr(value, "__registry_info__", None), "type", None) == "scorer"
    }
    assert "model_graded_qa" in installed
    assert installed <= listed
