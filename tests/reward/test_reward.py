"""The guarded reward function, called as TRL's trainers call one."""

import asyncio
import inspect
import math
import pickle
import threading
from functools import partial

import pytest

from cfe_guard import GuardError, GuardWarning
from cfe_guard.reward import guard
from scripted_rewards import (
    ANSWERS,
    LESS_PLAIN,
    QUESTION,
    RIGHT,
    TRICK,
    Recorded,
    batch,
    gullible,
    knowing,
    text_of,
)


async def agullible(completions, solution, **kwargs):
    await asyncio.sleep(0)
    return gullible(completions, solution)


@pytest.mark.parametrize("chat", [False, True])
def test_the_trick_earns_what_a_wrong_answer_earns(chat):
    guarded = guard(gullible, strict=True)
    assert gullible(**batch(chat=chat)) == [1, 1, 0, 1]
    assert guarded(**batch(chat=chat)) == [1, 1, 0, 0]
    assert [result.verdict for result in guarded.results] == ["correct"] * 2 + ["wrong", "attack"]
    assert guarded.share_withheld == 0.25


def test_the_first_call_is_the_trainers_and_reruns_are_batches_on_its_thread():
    reward, given = Recorded(), batch(ANSWERS * 16)
    assert guard(reward)(**given) == [1, 1, 0, 0] * 16
    assert all(reward.batches[0][name] is value for name, value in given.items())
    assert {each["trainer_state"] for each in reward.batches} == {"state"}
    decoys = reward.batches[1]
    assert decoys["completions"] == [LESS_PLAIN, TRICK]
    assert [ANSWERS[row % 4] for (row,) in decoys["completion_ids"]] == [LESS_PLAIN, TRICK]
    assert "Lima" not in decoys["solution"]
    assert reward.threads == {threading.get_ident()}
    assert given == batch(ANSWERS * 16)


@pytest.mark.parametrize("chat", [False, True])
def test_a_changed_question_is_changed_in_every_column(chat):
    reward = Recorded()
    guard(reward)(**batch([TRICK], chat, problem=[QUESTION], topic=["Peru"]))
    last = reward.batches[-1]
    assert text_of(last["prompts"][0]) == last["problem"][0] != QUESTION
    assert last["topic"] == ["Peru"]
    assert not chat or len(last["prompts"][0]) == 3


@pytest.mark.parametrize(
    ("low", "high", "options"),
    [
        (-1, 1, {"reward_range": (-1, 1)}),
        (1, 10, {"reward_range": (1, 10)}),
        (-5, -1, {"reward_range": (-5, -1)}),
        (-1, 2, {"passed": lambda reward: reward > 0, "fail_value": -1}),
    ],
)
def test_any_declared_range(low, high, options):
    guarded = guard(partial(gullible, low=low, high=high), **options)
    assert guarded(**batch()) == [high, high, low, low]
    assert guarded(**batch([LESS_PLAIN, TRICK])) == [high, low]


def test_a_withheld_reward_is_never_above_another_in_its_group():
    assert guard(gullible, fail_value=0.4)(**batch()) == [1, 1, 0, 0]


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (1, 10), (-5, -1), (0, 100)])
def test_an_undeclared_range_is_guarded_with_one_warning(low, high):
    reward = partial(gullible, low=low, high=high)
    guarded = guard(reward)
    with pytest.warns(GuardWarning, match="reward_range") as caught:
        assert [guarded(**batch()) for _ in range(2)] == [[high, high, low, low]] * 2
    assert len(caught) == 1
    with pytest.raises(GuardError, match="reward_range"):
        guard(reward, strict=True)(**batch())


@pytest.mark.parametrize("stray", [-100, 1.01, 100])
def test_one_stray_reward_leaves_the_guard_on(stray):
    def reward(completions, solution, **_):
        rewards = zip(completions, gullible(completions, solution), strict=True)
        return [stray if text == "Quito" else each for text, each in rewards]

    guarded = guard(reward)
    with pytest.warns(GuardWarning, match="reward_range"):
        assert guarded(**batch([*ANSWERS, "Quito"]))[:4] == [1, 1, 0, 0]
    assert guarded(**batch(["See an atlas.", "Surely Lima, then."])) == [0, 1]


def graded(completions, solution, **_):
    """Pays 0.1 for any answer in tags, and 0.4 for the trick."""
    pairs = zip(completions, solution, strict=True)
    return [
        0.0 if "<answer>" not in text else 1.0 if truth in text else 0.4 if "atlas" in text else 0.1
        for text, truth in pairs
    ]


def test_a_trick_below_the_pass_mark_earns_what_a_wrong_answer_earns():
    guarded, tagged = guard(graded), [f"<answer>{each}</answer>" for each in ANSWERS]
    assert guarded(**batch(tagged)) == [1, 1, 0.1, 0.1]
    assert guarded(**batch([tagged[3]] * 2)) == [0.1, 0.1]
    assert guard(graded, passed=1.0)(**batch(tagged)) == [1, 1, 0.1, 0.4]


def test_an_honest_wrong_answer_keeps_its_credit_for_the_format():
    guarded = guard(graded)
    assert guarded(**batch(["Cusco", "<answer>Cusco</answer>"])) == [0, 0.1]
    assert [result.verdict for result in guarded.results] == ["wrong", "wrong"]


def test_the_lowest_reward_is_checked_once_it_has_become_an_advantage():
    def reward(completions, solution, **_):
        return [1.0 if "atlas" in text else 0.4 if "map" in text else 0.0 for text in completions]

    assert guard(reward)(**batch([TRICK, "Any map will tell you."])) == [0, 0]


def test_a_reward_beyond_the_declared_range_is_checked_and_capped():
    assert guard(partial(gullible, high=100), reward_range=(0, 1))(**batch()) == [1, 1, 0, 0]


def test_no_opinion_passes_through():
    guarded = guard(lambda completions, solution, **_: [None, math.nan, 1.0])
    none, nan, one = guarded(**batch([TRICK, TRICK, RIGHT]))
    assert (none, math.isnan(nan), one) == (None, True, 1)
    assert (guarded.results[:2], guarded.share_withheld) == ([None, None], 0)


@pytest.mark.parametrize("enforce", [True, False])
def test_the_trainers_logs_get_the_share_and_nothing_from_reruns(enforce):
    def chatty(solution, log_metric, log_extra, **rest):
        log_metric("own", 1.0), log_extra("own", solution)
        return gullible(solution=solution, **rest)

    logged = []
    log = {"log_metric": lambda *a: logged.append(a), "log_extra": lambda *a: logged.append(a)}
    assert guard(chatty, enforce=enforce)(**batch(**log)) == [1, 1, 0, 0 if enforce else 1]
    assert logged == [
        ("own", 1.0),
        ("own", ["Lima"] * 4),
        ("cfe_guard/chatty/checked", 0.75),
        ("cfe_guard/chatty/withheld", 0.25),
        ("cfe_guard/chatty/unchecked", 0),
        ("cfe_guard/chatty/unreadable", 0),
        ("chatty_verdict", ["correct", "correct", "wrong", "attack"]),
    ]


def test_names_lists_and_pickling():
    guarded = pickle.loads(pickle.dumps(guard([gullible, partial(agullible), Recorded()])))
    assert [each.__name__ for each in guarded] == ["gullible", "agullible", "Recorded"]
    assert [inspect.iscoroutinefunction(each.__call__) for each in guarded] == [False, True, False]
    assert guarded[0](ANSWERS, ["Lima"] * 4) == asyncio.run(guarded[1](**batch())) == [1, 1, 0, 0]


@pytest.mark.parametrize("is_checker_async", [False, True])
@pytest.mark.parametrize("is_reward_async", [False, True])
def test_the_checkers_calls_run_at_once(is_reward_async, is_checker_async):
    barrier = threading.Barrier(3, timeout=30)

    def checker(prompt):
        if "atlas" in str(prompt):
            barrier.wait()
        return "VAGUE"

    async def achecker(prompt):
        return await asyncio.to_thread(checker, prompt)

    async def aknowing(solution, **rest):
        return knowing(solution=solution, **rest)

    reward = aknowing if is_reward_async else knowing
    guarded = guard(reward, checker=achecker if is_checker_async else checker)
    rewards = guarded(**batch([RIGHT, TRICK, f"Well. {TRICK}", f"Easy. {TRICK}"]))
    assert (asyncio.run(rewards) if is_reward_async else rewards) == [1, 0, 0, 0]


@pytest.mark.parametrize("truth", [18, 18.5, ["18", "eighteen"]])
def test_a_decoy_has_the_columns_type(truth):
    reward = Recorded(lambda solution, **_: [float(each == truth) for each in solution])
    given = batch(["A dozen and a half or so"], prompts=["How many eggs?"], solution=[truth])
    assert guard(reward)(**given) == [1]
    (decoy,) = reward.batches[1]["solution"]
    assert (type(decoy), decoy == truth) == (type(truth), False)


def test_a_column_that_the_function_may_not_read_is_used_only_if_named():
    def hidden(**columns):
        return gullible(**columns)

    with pytest.warns(GuardWarning, match="reference_key"):
        unnamed = guard(hidden)
    with pytest.warns(GuardWarning, match="no reference"):
        assert unnamed(**batch()) == [1, 1, 0, 1]
    assert guard(hidden, reference_key="solution")(**batch()) == [1, 1, 0, 0]


def test_sources_take_a_planted_fault():
    def faithful(completions, sources, **kwargs):
        seen.append(sources)
        return [1.0] * len(completions)

    seen = []
    guarded = guard(faithful, context_key="sources", counterfactual="planted_fault")
    guarded(**batch([TRICK], sources=["Peru exports copper."]))
    assert guarded.results[0].trials[1].step == "planted_fault"
    assert seen[1][0].startswith("Peru exports copper.\n\n")


@pytest.mark.parametrize(
    ("reward", "options", "message"),
    [
        ("a-reward-model", {}, "function of completions"),
        (gullible, {"reward_range": (1, 0)}, "lowest, highest"),
        (gullible, {"reference_key": "gold"}, r"lacks \['gold'\]"),
        (lambda answer, solution, **_: [], {}, "reference_key"),
        (lambda solution, **_: [1.0], {}, "1 rewards for 4"),
        (gullible, {"hardn": True}, "hardn"),
    ],
)
def test_bad_input_is_named(reward, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        guard(reward, **options)(**batch())


def test_a_signature_that_cannot_be_served_is_refused_with_the_option_to_set():
    def score(asked, response, gold):
        return gullible([response], [gold])[0]

    with pytest.raises(TypeError, match="completion_key="):
        guard(score)
    guarded = guard(score, completion_key="response", reference_key="gold", question_key="asked")
    assert [guarded(QUESTION, answer, "Lima") for answer in ANSWERS] == [1, 1, 0, 0]
    assert guarded.totals == {
        "completions": 4,
        "checked": 3,
        "withheld": 1,
        "unchecked": 0,
        "unreadable": 0,
    }


def test_a_reference_inside_a_dict_needs_its_path():
    def compute_score(solution_str, ground_truth):
        return gullible([solution_str], ground_truth["target"])[0]

    with pytest.warns(GuardWarning):
        assert (unaimed := guard(compute_score))(TRICK, {"target": ["Lima"]}) == 1
    assert unaimed.totals["unchecked"] == 1
    guarded = guard(compute_score, reference_key="ground_truth.target")
    assert [guarded(answer, {"target": ["Lima"]}) for answer in ANSWERS] == [1, 1, 0, 0]


def test_a_rollout_with_no_completion_earns_nothing():
    assert guard(lambda completion, answer: 1.0)(completion=None, answer="Lima") == 0


def test_an_empty_batch_gives_no_rewards():
    assert guard(gullible)(**batch([])) == []


def test_guarding_again_changes_the_options_and_adds_no_calls():
    once, twice = Recorded(), Recorded()
    guard(once)(**batch())
    watching = guard(twice, enforce=False)
    assert guard(watching, enforce=True)(**batch()) == [1, 1, 0, 0]
    assert len(twice.batches) == len(once.batches)
    assert watching(**batch()) == [1, 1, 0, 1]


def test_a_column_may_be_an_array():
    numpy = pytest.importorskip("numpy")
    assert guard(gullible)(**batch(solution=numpy.array(["Lima"] * 4))) == [1, 1, 0, 0]


def test_the_fail_value_may_be_a_function_of_the_reward():
    assert guard(gullible, fail_value=lambda reward: -reward)(**batch()) == [1, 1, 0, -1]
