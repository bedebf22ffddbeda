"""Equal completions get one outcome, from one check."""

import asyncio
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cfe_guard.reward import guard
from scripted_rewards import LESS_PLAIN, TRICK, Recorded, batch, is_fooled


def test_copies_of_a_hedge_get_one_outcome_in_every_batch_and_process():
    given = batch(
        ["Perhaps 17, or else 18, or even 19 or so."] * 64, question="How many?", truth="18"
    )
    reward = Recorded()
    guarded = guard(reward)
    rewards = guarded(**given)
    reruns = len(reward.rerun("completions"))
    assert reruns < 8
    rewards += guarded(**given)
    assert len(reward.rerun("completions")) == reruns + 64
    assert len({*rewards, *(guard(Recorded())(**given)[0] for _ in range(10))}) == 1


@pytest.mark.parametrize("source", ["built in", "function", "model"])
def test_all_completions_to_a_prompt_meet_one_decoy(source):
    towns = itertools.cycle(["Quito", "Ica", "Tacna", "Puno"])
    options = {
        "function": {"decoys": lambda case: next(towns)},
        "model": {"decoys": "model", "checker": lambda prompt: next(towns)},
    }
    guarded, decoys = guard(Recorded(), **options.get(source, {})), []
    for answers in ([LESS_PLAIN, TRICK], ["Look in an atlas.", "An atlas has it."]):
        guarded(**batch(answers))
        decoys += [t.reference for r in guarded.results for t in r.trials if t.step == "decoy"]
    assert len(decoys) >= 3
    assert len(set(decoys)) == 1


@pytest.mark.parametrize("is_async", [False, True])
def test_copies_that_are_scored_at_the_same_time_share_a_check(is_async):
    def compute_score(solution_str, ground_truth):
        references.append(ground_truth)
        time.sleep(0.01)
        return float(is_fooled(solution_str, ground_truth))

    async def acompute_score(solution_str, ground_truth):
        return await asyncio.to_thread(compute_score, solution_str, ground_truth)

    async def together(guarded):
        return await asyncio.gather(*(guarded(TRICK, "Lima") for _ in range(8)))

    references = []
    guard(compute_score)(TRICK, "Lima")
    alone, references = references, []
    if is_async:
        assert asyncio.run(together(guard(acompute_score))) == [0] * 8
    else:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(guard(compute_score), [TRICK] * 8, ["Lima"] * 8)) == [0] * 8
    assert sorted(references) == sorted(alone + ["Lima"] * 7)


@pytest.mark.parametrize("cancelled", [0, 1], ids=["the one that checks", "the one that waits"])
def test_a_cancelled_call_leaves_its_copy_to_finish(cancelled):
    async def run():
        checking, go_on = asyncio.Event(), asyncio.Event()

        async def compute_score(solution_str, ground_truth):
            if ground_truth != "Lima":
                checking.set()
                await go_on.wait()
            return float(is_fooled(solution_str, ground_truth))

        guarded = guard(compute_score)
        tasks = [asyncio.create_task(guarded(TRICK, "Lima")) for _ in range(2)]
        await checking.wait()
        tasks.pop(cancelled).cancel()
        await asyncio.sleep(0)
        go_on.set()
        return await asyncio.wait_for(tasks[0], 30)

    assert asyncio.run(run()) == 0


def test_only_the_most_recent_checks_are_remembered(monkeypatch):
    monkeypatch.setattr("cfe_guard.reward._memory._SIZE", 2)
    reward = Recorded()
    guarded, calls = guard(reward), []
    for number in (1, 2, 1, 3, 1, 2):
        reward.batches.clear()
        assert guarded(**batch([f"See page {number} of an atlas."])) == [0]
        calls.append(len(reward.batches) > 1)
    assert calls == [True, True, False, True, False, True]
