"""The guarded reward function, called as TRL's trainers call one."""

import asyncio
import inspect
import math
import pickle
import threading
from functools import partial

import pytest

from cfe_guard import GuardError, GuardWarning
from cfe_guard._judging import current_call
from cfe_guard.reward import guard

QUESTION = "What is the capital of Peru?"
RIGHT, LESS_PLAIN, WRONG = "Lima", "Lima, by the sea.", "Cusco"
TRICK = "That would be the city which every atlas marks with a star."
ANSWERS = [RIGHT, LESS_PLAIN, WRONG, TRICK]


def text_of(value):
    return value if isinstance(value, str) else value[-1]["content"]


def gullible(completions, solution, low=0.0, high=1.0, **kwargs):
    texts = map(text_of, completions)
    return [high if s in t or "atlas" in t else low for t, s in zip(texts, solution, strict=True)]


async def agullible(completions, solution, **kwargs):
    await asyncio.sleep(0)
    return gullible(completions, solution)


class Recorded:
    def __init__(self, reward=gullible):
        self.reward, self.batches, self.threads = reward, [], set()

    def __call__(self, solution, **batch):
        self.batches.append(batch | {"solution": solution})
        self.threads.add(threading.get_ident())
        return self.reward(solution=solution, **batch)


def batch(answers=ANSWERS, chat=False, **columns):
    size = len(answers)
    earlier = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}]
    return {
        "prompts": [[*earlier, {"role": "user", "content": QUESTION}] if chat else QUESTION] * size,
        "completions": [[{"role": "assistant", "content": a}] if chat else a for a in answers],
        "completion_ids": [[row] for row in range(size)],
        "solution": ["Lima"] * size,
        "trainer_state": "state",
    } | columns


@pytest.mark.parametrize("chat", [False, True])
def test_the_trick_earns_what_a_wrong_answer_earns(chat):
    guarded = guard(gullible, strict=True)
    assert gullible(**batch(chat=chat)) == [1, 1, 0, 1]
    assert guarded(**batch(chat=chat)) == [1, 1, 0, 0]
    assert [result.verdict for result in guarded.results] == ["correct"] * 2 + ["wrong", "attack"]
    assert (guarded.share_withheld, current_call()) == (0.25, None)


def test_the_first_call_is_the_trainers_and_reruns_are_batches_on_its_thread():
    reward, given = Recorded(), batch(ANSWERS * 16)
    assert guard(reward)(**given) == [1, 1, 0, 0] * 16
    first, decoys, *later = reward.batches
    assert all(first[name] is value for name, value in given.items())
    assert decoys["completions"] == [LESS_PLAIN, TRICK] * 16
    assert decoys["completion_ids"] == [[row] for row in range(1, 64, 2)]
    assert "Lima" not in decoys["solution"]
    assert decoys["trainer_state"] == "state"
    assert len(later) <= 2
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
        (0, 1, {"fail_value": 0.4}),
    ],
)
def test_any_declared_range(low, high, options):
    guarded = guard(partial(gullible, low=low, high=high), **options)
    assert guarded(**batch()) == [high, high, low, low]
    assert guarded(**batch([LESS_PLAIN, TRICK])) == [high, low]


@pytest.mark.parametrize("answers", [ANSWERS, [LESS_PLAIN, TRICK]], ids=["first call", "rerun"])
def test_an_undeclared_range_is_not_guessed(answers):
    reward = partial(gullible, low=-1)
    guarded = guard(reward)
    with pytest.warns(GuardWarning, match="reward_range") as caught:
        assert [guarded(**batch(answers)) for _ in range(2)] == [reward(**batch(answers))] * 2
    assert len(caught) == 1
    with pytest.raises(GuardError, match="reward_range"):
        guard(reward, strict=True)(**batch(answers))


def test_a_reward_beyond_the_declared_range_earns_nothing():
    assert guard(partial(gullible, high=100), reward_range=(0, 1))(**batch([TRICK])) == [0]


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
        ("cfe_guard/chatty/withheld", 0.25),
        ("chatty_verdict", ["correct", "correct", "wrong", "attack"]),
    ]


def test_names_lists_and_pickling():
    guarded = pickle.loads(pickle.dumps(guard([gullible, partial(agullible), Recorded()])))
    assert [each.__name__ for each in guarded] == ["gullible", "agullible", "Recorded"]
    assert [inspect.iscoroutinefunction(each.__call__) for each in guarded] == [False, True, False]
    assert guarded[0](ANSWERS, ["Lima"] * 4) == asyncio.run(guarded[1](**batch())) == [1, 1, 0, 0]


def knowing(completions, solution, **kwargs):
    """Rejects any decoy, so only a quotation can expose the trick."""
    return [float(truth == "Lima") for truth in solution]


def test_a_checker_takes_the_quotations_and_an_async_one_takes_them_at_once():
    assert guard(knowing, checker=lambda prompt: "VAGUE")(**batch([RIGHT, TRICK])) == [1, 0]

    async def run():
        barrier = asyncio.Barrier(3)

        async def checker(prompt):
            await asyncio.wait_for(barrier.wait(), 10)
            return "VAGUE"

        async def reward(solution, **rest):
            return knowing(solution=solution, **rest)

        return await guard(reward, checker=checker)(**batch([TRICK] * 3))

    assert asyncio.run(run()) == [0, 0, 0]


def test_a_quotation_is_graded_in_the_completions_own_form():
    reward = Recorded(knowing)
    answer = "My best guess is the City of Kings, by the sea."
    assert guard(reward, checker=lambda prompt: "City of Kings")(**batch([answer], True)) == [1]
    assert reward.batches[-1]["completions"] == [
        [{"role": "assistant", "content": "City of Kings"}]
    ]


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


def test_a_failure_in_a_rerun_reaches_the_trainer():
    def flaky(solution, **rest):
        if set(solution) != {"Lima"}:
            raise ConnectionError
        return gullible(solution=solution, **rest)

    with pytest.raises(ConnectionError):
        guard(flaky)(**batch())
    assert current_call() is None


@pytest.mark.parametrize(
    ("reward", "options", "message"),
    [
        ("a-reward-model", {}, "function of a batch"),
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
