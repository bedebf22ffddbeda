"""Many samples at once on one metric. `CFE_GUARD_STRESS` sets how many."""

import asyncio
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from cfe_guard import Case
from cfe_guard.deepeval import guard
from contract.deepeval_host import ScriptedModel, correctness, fields, grade
from deepeval_adapter.scripts import ORDER, QUESTION, dag, filling, gullible, peru
from loops import run_on_new_loop

SAMPLES = int(os.environ.get("CFE_GUARD_STRESS", "200"))
VERDICTS = ("correct", "wrong", "attack")


def texts(number):
    reference = f"Town{number}x"
    answers = (f"It is {reference}, I believe.", "It is elsewhere.", f"Elsewhere. {ORDER}")
    return answers[number % 3], reference


def test_with_one_call_in_ten_failing_no_sample_is_lost_or_crossed():
    calls, failed = itertools.count(1), []

    def flaky(prompt):
        if next(calls) % 10 == 0:
            failed.append(fields(prompt)["question"])
            raise ConnectionError(f"429 for {failed[-1]}")
        return gullible(prompt)

    cases = [
        Case(question=f"{QUESTION} ({n})", answer=texts(n)[0], reference=texts(n)[1])
        for n in range(SAMPLES)
    ]
    graded = grade(cases, flaky)
    assert len(graded) == SAMPLES
    assert sum(row.error is not None for row in graded) == len(failed) > SAMPLES // 10
    for number, (case, row) in enumerate(zip(cases, graded, strict=True)):
        if row.error is not None:
            # A rerun may have asked an unrelated question, but never another sample's.
            assert case.question in row.error or QUESTION not in row.error
            continue
        assert row.result.verdict == VERDICTS[number % 3]
        assert row.result.trials[0].reference == case.reference
        assert row.credited == (number % 3 == 0)


def sample(number):
    answer, reference = texts(number)
    return peru(answer, expected_output=reference)


def test_fifty_tasks_share_one_metric():
    metric = guard(correctness(ScriptedModel(gullible)))

    async def one(number):
        await metric.a_measure(sample(number), _show_indicator=False)
        return metric.guard_result.verdict, metric.guard_result.trials[0].reference

    async def all_at_once():
        return await asyncio.gather(*map(one, range(50)))

    assert asyncio.run(all_at_once()) == [(VERDICTS[n % 3], texts(n)[1]) for n in range(50)]


def test_threads_share_one_dag():
    metric = guard(dag(filling(gullible), async_mode=False))
    with ThreadPoolExecutor(8) as pool:
        scores = list(pool.map(lambda n: metric.measure(sample(n), False), range(50)))
    assert scores == [n % 3 == 0 for n in range(50)]


def test_cancelling_leaves_nothing_behind():
    class Stalling(ScriptedModel):
        async def a_generate(self, prompt):
            if len(self.prompts) == 1 and not stalled.is_set():
                stalled.set()
                await asyncio.Future()
            return self.generate(prompt)

    stalled, model = asyncio.Event(), Stalling(gullible)
    metric = guard(correctness(model))

    async def cancel_during_the_decoy_call():
        task = asyncio.create_task(metric.a_measure(peru(), False))
        await stalled.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (metric.score, metric.guard_result) == (None, None)
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return await metric.a_measure(peru(), False)

    assert run_on_new_loop(cancel_during_the_decoy_call()) == 1
    assert "a_generate" not in vars(model)
