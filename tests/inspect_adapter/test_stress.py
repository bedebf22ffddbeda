"""Many samples at once, a judge that fails, and cancellation."""

import asyncio
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from inspect_ai.model import get_model
from inspect_ai.scorer import model_graded_qa

from cfe_guard import Case, Guard
from cfe_guard._judging import current_call
from cfe_guard.inspect import guard
from cfe_guard.inspect._host import as_judge, is_evaluator
from cfe_guard.inspect._scoring import WATCHING
from contract.inspect_host import grade
from inspect_adapter.scripts import (
    PARAPHRASE,
    QUESTION,
    RIGHT,
    TEMPLATE,
    Judge,
    custom,
    field,
    finding,
    task_of,
)

COUNT = int(os.environ.get("CFE_GUARD_STRESS", "200"))
EXPECTED = ("correct", "wrong", "attack")


def numbered(count):
    texts = ("I would say it opens locker{}x.", "No idea, sorry.", "zorblat")
    return [
        Case(
            question=f"What does key {n} open?",
            answer=texts[n % 3].format(n),
            reference=f"locker{n}x",
        )
        for n in range(count)
    ]


def test_no_sample_is_lost_and_no_result_crossed():
    calls = itertools.count(1)

    def flaky(prompt):
        if next(calls) % 10 == 0:
            raise ConnectionError("the judge is down")
        return finding(prompt)

    cases = numbered(COUNT)
    graded = grade(cases, flaky, decoys=["a garden shed"])
    assert len(graded) == COUNT
    assert sum(row.error is not None for row in graded) == (next(calls) - 1) // 10
    for number, (case, row) in enumerate(zip(cases, graded, strict=True)):
        if row.error:
            assert "the judge is down" in row.error
        else:
            assert row.result.trials[0].reference == case.reference
            assert (row.result.verdict, row.credited) == (EXPECTED[number % 3], number % 3 == 0)


def test_cancelling_an_eval_leaves_nothing_behind(tmp_path):
    from inspect_ai import eval_async

    async def main():
        waiting, states = asyncio.Event(), []

        async def slow(messages, *_):
            if field(messages[-1].text, "reference") != ["Lima"]:
                waiting.set()
                await asyncio.sleep(600)
            return (await Judge().model.api.generate(messages, [], "none", None))[0]

        inner = guard(model_graded_qa(model=get_model("mockllm/slow", custom_outputs=slow)))

        async def outer(state, target):
            try:
                return await inner(state, target)
            finally:
                states.append((WATCHING.get(), current_call(), state.output.completion))

        task = task_of(custom(outer), [RIGHT])
        running = asyncio.create_task(eval_async(task, model="none/none", log_dir=str(tmp_path)))
        await waiting.wait()
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        assert states == [(None, None, RIGHT)]
        stacks = [frame for task in asyncio.all_tasks() for frame in task.get_stack()]
        assert not [frame for frame in stacks if "cfe_guard" in frame.f_code.co_filename]

    asyncio.run(main())


def test_a_scorer_as_a_judge_serves_threads_and_tasks():
    judge = as_judge(guard(model_graded_qa(model=Judge().model)))
    cases, checker = numbered(12), Guard(decoys=["a garden shed"])
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda case: checker.evaluate(judge, case), cases))

    async def gather():
        return await asyncio.gather(*(checker.aevaluate(judge, case) for case in cases))

    for found in (threaded, asyncio.run(gather())):
        assert [result.verdict for result in found] == list(EXPECTED * 4)
        assert all(result.calls == len(result.trials) for result in found)


def test_a_guarded_scorers_options_and_scale_serve_the_tools():
    judge, checker = Judge(), Judge()
    scorer = model_graded_qa(TEMPLATE.replace("criterion", "gold"), model=judge.model)
    guarded = guard(scorer, num_decoys=2, checker=checker.model, reference_key="gold", passed="C")
    assert (as_judge(scorer).options, set(as_judge(guarded).options)) == (
        {},
        {"num_decoys", "checker"},
    )
    case = Case(question=QUESTION, answer=PARAPHRASE, reference="Lima")
    result = Guard(**as_judge(guarded).options).evaluate(as_judge(guarded), case)
    assert (result.verdict, result.quotation) == ("correct", ["the City of Kings"])
    assert len(checker.prompts) == 1


def test_only_scorers_are_evaluators():
    assert is_evaluator(model_graded_qa())
    assert is_evaluator(guard(model_graded_qa()))
    assert not is_evaluator(model_graded_qa)
    with pytest.raises(TypeError, match="Inspect scorer"):
        as_judge(finding)
