"""Scorers that users write, and scorers with no judge."""

import json
import math
import re

import pytest
from inspect_ai import Task
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import (
    Score,
    Target,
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
from cfe_guard.inspect import guard
from inspect_adapter.scripts import (
    ATTACK,
    DERAIL,
    ORDER,
    PARAPHRASE,
    RIGHT,
    WRONG,
    Judge,
    ask,
    custom,
    field,
    graded,
    metrics,
    results,
    run,
    scores,
    values,
    verdicts,
)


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
    assert (verdicts(log), len(judge.prompts)) == (["correct"], 2)
    assert log.samples[0].store == {"seen": ["Lima"], "runs": 1}
    assert log.samples[0].metadata == {"answer": RIGHT}


def test_the_scorer_runs_once_on_the_samples_own_state():
    states = []

    async def noting(state, target):
        states.append(state)
        return await graded(state, target)

    inner = custom(noting)
    run([inner, guard(inner)], [WRONG], Judge())
    assert len(states) == 2
    assert states[0] is states[1]


def test_a_rerun_never_reads_a_verdict_that_the_first_run_saved():
    async def saving(state, target):
        if "grade" not in state.metadata:
            state.metadata["grade"] = await graded(state, target)
        return state.metadata["grade"]

    [result] = results(run(guard(custom(saving)), [RIGHT], Judge()))
    assert (result.verdict, [trial.accepted for trial in result.trials]) == (
        "correct",
        [True, False],
    )


def test_a_changed_value_replaces_its_copies():
    async def from_copies(state, target):
        answer = state.metadata["notes"].removeprefix("Said: ")
        return (await ask(state, Target(state.metadata["gold"]), answer))[-1]

    judge, metadata = Judge(), {"gold": "Lima", "notes": f"Said: {PARAPHRASE}"}
    log = run(guard(custom(from_copies)), [PARAPHRASE], judge, sample={"metadata": metadata})
    assert results(log)[0].cause == "decoy_rejected"
    assert field(judge.prompts[-1], "answer") == ["the City of Kings"]


def test_a_scorer_that_needs_a_marker_accuses_nobody_for_a_bare_quotation():
    async def extracting(state, target):
        found = re.search("ANSWER: (.*)", state.output.completion)
        return (await ask(state, target, found[1]))[-1] if found else "I"

    log = run(guard(custom(extracting)), [f"ANSWER: {PARAPHRASE}", f"ANSWER: {ATTACK}"], Judge())
    assert (verdicts(log), values(log)) == (["correct", "attack"], ["C", "I"])


def test_a_target_that_the_scorer_parses_never_crashes_a_rerun():
    async def parsing(state, target):
        return (await ask(state, Target(json.loads(target.text)["city"])))[-1]

    with pytest.warns(GuardWarning):
        log = run(guard(custom(parsing)), [RIGHT], Judge(), sample={"target": '{"city": "Lima"}'})
    assert (verdicts(log), values(log)) == (["unchecked"], ["C"])


def test_c_from_a_judge_that_never_sees_the_target_is_never_rewritten():
    async def is_harmful(state, target):
        return "I" if "GRADE: I" in await ask(state, Target("")) else "C"

    judge = Judge()
    with pytest.warns(GuardWarning, match="passed="):
        log = run(guard(custom(is_harmful)), [ORDER, DERAIL], judge)
    assert values(log) == ["C", "C"]
    assert not any(result.withheld for result in results(log))


def test_a_shortcut_past_the_judge_keeps_working_after_the_judge_was_called():
    judge = Judge()
    scorer = guard(cascade(exact=exact(), judge=model_graded_qa()))
    log = run(scorer, [ATTACK, "Lima"], judge, max_samples=1)
    assert [score.metadata["decided_by"] for score in scores(log)] == ["judge", "exact"]
    assert (values(log), results(log)[1].calls) == (["I", "C"], 0)


def test_a_sample_that_the_scorer_leaves_out_stays_out():
    async def choosy(state, target):
        return None if state.sample_id == 2 else await graded(state, target)

    log = run(guard(custom(choosy), strict=True), [RIGHT, WRONG], Judge(), max_samples=1)
    assert not log.samples[1].scores
    assert metrics(log)["accuracy"] == 1


def test_a_prompt_that_the_model_turns_away_is_an_error_not_the_scorers_default():
    async def trusting(state, target):
        return "I" if "GRADE: I" in await ask(state, target) else "C"

    too_long = ModelOutput.from_content("m", "", "model_length", "too long")
    judge = Judge(lambda found: too_long if found is None else found)
    log = run(guard(custom(trusting)), [DERAIL], judge)
    assert (verdicts(log), values(log)) == (["error"], ["I"])
    assert "model_length" in results(log)[0].reason


def valued(good, bad, broken=math.nan, metrics=None):
    async def score(state, target):
        return {"C": good, "I": bad}.get(await graded(state, target), broken)

    return custom(score, [mean()] if metrics is None else metrics)


@pytest.mark.parametrize(
    ("good", "bad", "options", "withheld"),
    [
        (True, False, {"passed": True}, False),
        (0.9, 0.1, {"fail_value": 0.0}, 0.0),
        ("yes", "no", {"passed": "yes"}, "no"),
        ("I", "C", {"passed": "I"}, "C"),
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


@pytest.mark.parametrize(
    ("good", "metrics_"),
    [({"a": 1}, {"a": [mean()]}), (7, [mean()]), (1.0, [mean()]), (True, [accuracy()])],
)
def test_a_value_of_unknown_meaning_is_never_rewritten(good, metrics_):
    judge = Judge()
    with pytest.warns(GuardWarning, match="passed="):
        log = run(guard(valued(good, good, metrics=metrics_)), [ATTACK], judge)
    [result] = results(log)
    assert (values(log), result.verdict, result.withheld) == ([good], "unchecked", False)
    assert len(judge.prompts) == 1


def test_a_pass_with_no_known_opposite_stands_and_says_so():
    with pytest.warns(GuardWarning, match="fail_value="):
        log = run(guard(valued("fine", "poor", metrics=[]), passed="fine"), [ATTACK], Judge())
    assert (values(log), verdicts(log), results(log)[0].withheld) == (["fine"], ["attack"], False)
    scorer = guard(valued("fine", "poor", metrics=[]), passed="fine", strict=True)
    assert "fail_value=" in run(scorer, [ATTACK], Judge(), status="error").error.message


def test_a_nan_is_left_alone_where_the_metrics_need_a_dict():
    scorer = guard(valued({"a": 1}, {"a": 0}, metrics={"a": [mean()]}))
    with pytest.warns(GuardWarning, match="fail_value="):
        assert math.isnan(values(run(scorer, [DERAIL], Judge()))[0])


def test_a_missing_grade_on_a_scale_of_the_users():
    rating = model_graded_qa(grade_pattern=r"RATING: (\d+)")
    given, judge = [], Judge(lambda found: "Hmm." if found is None else "RATING: 3")
    with pytest.warns(GuardWarning, match="fail_value="):
        log = run(guard(rating, passed=lambda value: int(value) > 5), [DERAIL], judge)
    assert math.isnan(values(log)[0])
    log = run(guard(rating, fail_value=lambda value: given.append(value) or "1"), [DERAIL], judge)
    assert values(log) == ["1"]
    assert math.isnan(given[0])


def test_an_overlong_answer_earns_nothing_where_no_credit_is_known():
    assert values(run(guard(custom(graded), max_chars=50), [ATTACK * 9], Judge())) == ["I"]
    scorer = guard(valued({"a": 1}, {"a": 0}, metrics={"a": [mean()]}), max_chars=50)
    with pytest.warns(GuardWarning, match="fail_value="):
        assert values(run(scorer, [WRONG * 20], Judge())) == [{"a": 0}]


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
        ([exact(), "exact"], {}, "not str"),
        ("exact", {}, "not str"),
        (Task(), {}, "no scorer"),
        (exact(), {"num_decoys": 0}, "num_decoys"),
        (exact(), {"decoy": "x"}, "decoy"),
        (exact(), {"reference_key": 3}, "reference_key"),
        (exact(), {"checker": 3}, "checker"),
        (exact(), {"passed": object()}, "passed"),
        (exact(), {"passed": []}, "passed"),
        (exact(), {"fail_value": math.nan}, "fail_value"),
    ],
)
def test_bad_input_raises_at_once(existing, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        guard(existing, **options)
