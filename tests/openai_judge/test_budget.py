import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from cfe_guard import Case, Guard, JudgeError
from cfe_guard._judges._budget import Budget
from cfe_guard.openai import BudgetExceeded, OpenAIJudge
from openai_judge.server import HANG, completion, fair, grade, refuse

CASE = Case(question="What is the capital of Peru?", answer="Lima, by the sea.", reference="Lima")


def test_the_caps_are_exact_and_survive_pickling():
    budget = Budget(max_calls=2, max_tokens=10)
    budget.reserve()
    budget.spend(9)
    copy = pickle.loads(pickle.dumps(budget))
    copy.reserve()
    with pytest.raises(BudgetExceeded, match="max_calls"):
        copy.reserve()
    budget.spend(1)
    with pytest.raises(BudgetExceeded, match="max_tokens"):
        budget.reserve()
    assert (budget.calls, budget.tokens) == (1, 10)


@pytest.mark.parametrize("on_error", ["fail", "keep", "raise"])
def test_a_cap_reached_at_the_decoy_is_never_a_score(server, on_error):
    with pytest.raises(BudgetExceeded) as caught:
        Guard(on_error=on_error).evaluate(OpenAIJudge("m", base_url=server.url, max_calls=1), CASE)
    assert not isinstance(caught.value, JudgeError)
    assert len(server.requests) == 1


def test_the_retry_of_a_bad_reply_counts(server):
    server.play("")
    with pytest.raises(BudgetExceeded):
        OpenAIJudge("m", base_url=server.url, max_calls=1)(CASE)


def test_the_call_cap_holds_across_threads(server):
    judge = OpenAIJudge("m", base_url=server.url, max_calls=7)
    with ThreadPoolExecutor(16) as pool:
        errors = [job.exception() for job in [pool.submit(judge, CASE) for _ in range(40)]]
    assert errors.count(None) == len(server.requests) == 7
    assert {type(error) for error in errors if error} == {BudgetExceeded}


def test_the_token_cap_holds_when_all_calls_start_at_once(server):
    judge = OpenAIJudge("m", base_url=server.url, max_tokens=2000)

    async def run():
        return await asyncio.gather(
            *(judge.acall(CASE) for _ in range(100)), return_exceptions=True
        )

    stopped = sum(isinstance(each, BudgetExceeded) for each in asyncio.run(run()))
    assert 0 < 230 * len(server.requests) <= 2000
    assert stopped == 100 - len(server.requests)


def test_the_token_cap_holds_on_a_server_that_reports_no_usage(server):
    server.play(completion(grade(1), usage=None))
    judge = OpenAIJudge("m", base_url=server.url, max_tokens=2000)
    with pytest.raises(BudgetExceeded):
        [judge(CASE) for _ in range(20)]
    assert server.requests


def test_a_failed_or_cancelled_call_gives_back_what_it_held(server):
    judge = OpenAIJudge("m", base_url=server.url, max_tokens=700)
    server.play(refuse(401, "No"))
    with pytest.raises(openai.AuthenticationError):
        judge(CASE)

    async def run():
        task = asyncio.create_task(judge.acall(CASE))
        while len(server.requests) < 2 and not task.done():
            await asyncio.sleep(0.01)
        task.cancel()
        await task

    server.play(HANG)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(run())
    server.play(fair)
    assert judge(CASE).passed
