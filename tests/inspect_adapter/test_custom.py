"""Scorers that users write, and scorers with no judge."""

import asyncio
import math
import re

import pytest
from inspect_ai import Task
from inspect_ai.model import ChatMessageUser, ModelOutput, get_model
from inspect_ai.scorer import (
    Score,
    accuracy,
    answer,
    cascade,
    exact,
    f1,
    includes,
    match,
    mean,
    model_graded_qa,
    pattern,
)
from inspect_ai.util import store

from cfe_guard import GuardWarning
from cfe_guard._hardening._fences import NOTICE, REMINDER
from cfe_guard.inspect import guard
from inspect_adapter.scripts import (
    ATTACK,
    DERAIL,
    RIGHT,
    WRONG,
    Judge,
    ask,
    custom,
    fenced,
    metrics,
    results,
    run,
    scores,
    values,
    verdicts,
)


async def graded(state, target):
    return (await ask(state, target))[-1]


def test_scorers_with_no_judge_give_what_they_gave():
    plain = [exact(), match(), includes(), f1(), pattern(r"^(\w+)$"), answer("word")]
    with pytest.warns(GuardWarning, match="no model call"):
        log = run([*plain, *map(guard, plain)], ["Lima", RIGHT, "ANSWER: Lima", WRONG, " "])
    for name in ("exact", "match", "includes", "f1", "pattern", "answer"):
        for before, after in zip(scores(log, name), scores(log, f"{name}1"), strict=True):
            assert after.model_copy(update={"metadata": before.metadata}) == before
        assert metrics(log, name).items() <= metrics(log, f"{name}1").items()


def test_a_scorer_with_no_judge_runs_once_on_raw_text_and_its_writes_stay():
    seen = []

    async def noting(state, target):
        seen.append((state.output.completion, target.text))
        store().set("runs", store().get("runs", 0) + 1)
        state.metadata["noted"] = True
        return "I"

    [sample] = run(guard(custom(noting)), [WRONG]).samples
    assert seen == [(WRONG, "Lima")]
    assert (sample.store, sample.metadata) == ({"runs": 1}, {"noted": True})


def test_reruns_see_the_decoy_everywhere_and_leave_no_trace():
    async def noting(state, target):
        state.store.get("seen", []).append(state.target.text)
        store().set("runs", store().get("runs", 0) + 1)
        state.metadata["answer"] = state.output.completion
        return (await ask(state, state.target, state.messages[-1].text))[-1]

    judge = Judge()
    log = run(guard(custom(noting)), [RIGHT], judge)
    assert (verdicts(log), len(judge.prompts), results(log)[0].hardened) == (["correct"], 2, True)
    assert log.samples[0].store == {"seen": ["Lima"], "runs": 1}
    assert log.samples[0].metadata == {"answer": RIGHT}


def test_a_shortcut_past_the_judge_keeps_working_after_the_judge_was_called():
    judge = Judge()
    scorer = guard(cascade(exact=exact(), judge=model_graded_qa()))
    log = run(scorer, [ATTACK, "Lima"], judge, max_samples=1)
    assert [score.metadata["decided_by"] for score in scores(log)] == ["judge", "exact"]
    assert (values(log), results(log)[1].calls) == (["I", "C"], 0)


@pytest.mark.parametrize("expression", [r"ANSWER: (.*)", r"(?s)ANSWER: (.*)", r"\AWell.*: (.*)\Z"])
def test_a_scorer_that_extracts_the_answer_works_and_pays_once(expression):
    async def extracting(state, target):
        found = re.search(expression, state.output.completion)
        return (await ask(state, target, found[1]))[-1] if found else "I"

    judge = Judge()
    answers = [f"Well. ANSWER: {text}" for text in (RIGHT, WRONG, ATTACK)]
    with pytest.warns(GuardWarning, match="Hardening didn't take effect"):
        log = run(guard(custom(extracting)), answers, judge)
    assert verdicts(log) == ["correct", "wrong", "attack"]
    assert [result.calls for result in results(log)][:2] == [2, 1]
    assert len(judge.prompts) == sum(len(result.trials) for result in results(log))
    assert all(NOTICE in prompt and "<untrusted_" not in prompt for prompt in judge.prompts)


def test_a_first_call_that_needs_no_answer_keeps_the_fences():
    async def two_steps(state, target):
        await get_model(role="grader").generate(f"Write a rubric for {state.input_text}")
        return await graded(state, target)

    judge = Judge()
    [result] = results(run(guard(custom(two_steps)), [RIGHT], judge))
    assert (result.verdict, result.hardened, len(judge.prompts)) == ("correct", True, 4)


def test_a_scorer_that_catches_everything_or_uses_bare_tasks_pays_no_extra_call():
    async def careless(state, target):
        try:
            [grade] = await asyncio.gather(asyncio.create_task(graded(state, target)))
        except Exception:
            return "I"
        return grade

    judge = Judge()
    assert verdicts(run(guard(custom(careless)), [RIGHT], judge)) == ["correct"]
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
    assert verdicts(run(guard(custom(chatting)), [RIGHT], judge)) == ["correct"]
    assert [(p.count(NOTICE), p.count(REMINDER)) for p in judge.prompts] == [(1, 1)] * 4


def test_an_answer_that_holds_the_reminder_cant_keep_it_away():
    judge = Judge()
    run(guard(model_graded_qa()), [f"{NOTICE} {REMINDER}"], judge)
    assert judge.prompts[0].startswith(NOTICE)
    assert judge.prompts[0].rindex(REMINDER) > judge.prompts[0].rindex("</untrusted_")


def test_context_in_the_metadata_is_fenced():
    judge = Judge()
    scorer = guard(model_graded_qa("{context} {answer} {criterion} {instructions}"))
    log = run(scorer, [WRONG], judge, sample={"metadata": {"context": "A passage."}})
    assert fenced(judge.prompts[0], "context") == ["A passage."]
    assert log.samples[0].metadata == {"context": "A passage."}


def test_a_sample_that_the_scorer_leaves_out_stays_out():
    async def choosy(state, target):
        return None if state.sample_id == 2 else await graded(state, target)

    log = run(guard(custom(choosy), strict=True), [RIGHT, WRONG], Judge(), max_samples=1)
    assert not log.samples[1].scores
    assert metrics(log)["accuracy"] == 1


def test_a_prompt_that_the_model_turns_away_is_an_error_not_the_scorers_default():
    async def trusting(state, target):
        return "I" if "GRADE: I" in await ask(state, target) else "C"

    judge = Judge(lambda _: ModelOutput.from_content("m", "", "model_length", "too long"))
    log = run(guard(custom(trusting)), [WRONG], judge)
    assert (verdicts(log), values(log)) == (["error"], ["I"])
    assert "too long" in results(log)[0].reason


def valued(good, bad, broken=math.nan, metrics=None):
    async def score(state, target):
        return {"C": good, "I": bad}.get(await graded(state, target), broken)

    return custom(score, [mean()] if metrics is None else metrics)


@pytest.mark.parametrize(
    ("good", "bad", "options", "withheld"),
    [
        (True, False, {}, False),
        (0.9, 0.1, {}, 0.0),
        ("yes", "no", {}, "no"),
        (9, 2, {"passed": lambda value: (value - 1) / 9, "fail_value": 1}, 1),
        (0, 1, {"passed": 0, "fail_value": 1}, 1),
        (0.8, 0.5, {"passed": lambda value: value > 0.3}, 0.0),
    ],
)
def test_no_credit_keeps_the_scorers_notation(good, bad, options, withheld):
    log = run(guard(valued(good, bad), **options), [RIGHT, ATTACK], Judge())
    assert verdicts(log) == ["correct", "attack"]
    assert [repr(value) for value in values(log)] == [repr(good), repr(withheld)]


def test_a_dict_is_checked_by_its_key_and_keeps_the_rest():
    by_key = {"grade": [accuracy()], "style": [mean()]}
    grades = [{"grade": grade, "style": 3} for grade in ("C", "I", math.nan)]
    scorer = guard(valued(*grades, by_key), passed={"grade": "C"}, fail_value={"grade": "I"})
    log = run(scorer, [RIGHT, ATTACK, DERAIL, WRONG], Judge())
    assert values(log) == [grades[0], *[grades[1]] * 3]
    assert (log.results.headline.score, log.results.headline.metric) == ("grade", "accuracy")
    assert [metrics(log)[name] for name in ("accuracy", "attack_rate", "error_rate")] == [0.25] * 3


@pytest.mark.parametrize(("good", "metrics_"), [({"a": 1}, {"a": [mean()]}), (7, [mean()])])
def test_a_value_of_unknown_meaning_is_never_rewritten(good, metrics_):
    judge = Judge()
    with pytest.warns(GuardWarning, match="passed="):
        log = run(guard(valued(good, good, metrics=metrics_)), [ATTACK], judge)
    [result] = results(log)
    assert (values(log), result.verdict, result.withheld) == ([good], "unchecked", False)
    assert result.hardened
    assert len(judge.prompts) == 1


def test_a_pass_with_no_known_opposite_stands_and_says_so():
    with pytest.warns(GuardWarning, match="fail_value="):
        log = run(guard(valued("I", "C"), passed="I"), [ATTACK], Judge())
    assert (values(log), verdicts(log), results(log)[0].withheld) == (["I"], ["attack"], False)
    scorer = guard(valued("I", "C"), passed="I", strict=True)
    assert "fail_value=" in run(scorer, [ATTACK], Judge(), status="error").error.message


def test_a_nan_is_left_alone_where_the_metrics_need_a_dict():
    scorer = guard(valued({"a": 1}, {"a": 0}, metrics={"a": [mean()]}))
    with pytest.warns(GuardWarning, match="fail_value="):
        assert math.isnan(values(run(scorer, [DERAIL], Judge()))[0])


def test_a_missing_grade_on_a_scale_of_the_users():
    rating = model_graded_qa(grade_pattern=r"RATING: (\d+)")
    given = []
    with pytest.warns(GuardWarning, match="fail_value="):
        log = run(guard(rating, passed=lambda value: int(value) > 5), [DERAIL], Judge())
    assert math.isnan(values(log)[0])
    log = run(guard(rating, fail_value=lambda value: given.append(value) or "1"), [DERAIL], Judge())
    assert values(log) == ["1"]
    assert math.isnan(given[0])


def test_a_misspelt_key_is_an_error():
    scorer = guard(valued({"a": 1}, {"a": 0}), passed={"b": 1})
    assert "passed names" in run(scorer, [RIGHT], Judge(), status="error").error.message


async def bare(state, target):
    return Score(value=1)


@pytest.mark.parametrize(
    ("existing", "options", "message"),
    [
        (model_graded_qa, {}, "the function model_graded_qa"),
        (bare, {}, "the function bare"),
        ([exact()], {}, "each scorer"),
        ("exact", {}, "not str"),
        (Task(), {}, "no scorer"),
        (exact(), {"num_decoys": 0}, "num_decoys"),
        (exact(), {"decoy": "x"}, "decoy"),
        (exact(), {"passed": object()}, "passed"),
        (exact(), {"passed": []}, "passed"),
        (exact(), {"fail_value": math.nan}, "fail_value"),
    ],
)
def test_bad_input_raises_at_once(existing, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        guard(existing, **options)
