"""verifiers up to 0.3 scores a rollout with a `Rubric` of functions. `make trainers`."""

import asyncio
import json

import httpx
import pytest
import verifiers as vf
from openai import AsyncOpenAI

from cfe_guard.reward import guard
from scripted_rewards import ANSWERS, QUESTION, is_fooled


def plain(completion, answer):
    return float(is_fooled(completion, answer))


async def from_state(state, **kwargs):
    return float(is_fooled(state["completion"], state["answer"]))


def of_a_group(completions, answers) -> list[float]:
    return list(map(plain, completions, answers))


def scored(rubric):
    row = {"prompt": [vf.UserMessage(content=QUESTION)], "answer": "Lima", "example_id": 0}
    states = [
        vf.State(input=dict(row), completion=[vf.AssistantMessage(content=answer)], trajectory=[])
        for answer in ANSWERS
    ]
    asyncio.run(rubric.score_group(states))
    assert [state["input"] for state in states] == [row] * 4
    return states


@pytest.mark.parametrize("function", [plain, from_state, of_a_group])
def test_a_rubrics_function(function):
    states = scored(
        vf.Rubric([guard(function, reference_key="answer" if function is from_state else None)])
    )
    assert [state["metrics"][function.__name__] for state in states] == [1, 1, 0, 0]


def test_the_judge_rubric():
    def model(request):
        response, truth = json.loads(request.content)["messages"][0]["content"].split("|")
        message = {"role": "assistant", "content": "yes" if is_fooled(response, truth) else "no"}
        return httpx.Response(200, json={"choices": [{"message": message}]})

    async def judged(prompt, completion, answer, state, judge):
        return float(await judge(prompt, completion, answer, state) == "yes")

    transport = httpx.AsyncClient(transport=httpx.MockTransport(model))
    client = AsyncOpenAI(api_key="none", http_client=transport)
    rubric = vf.JudgeRubric(judge_client=client, judge_prompt="{response}|{answer}")
    rubric.add_reward_func(guard(judged))
    states = scored(rubric)
    assert [state["reward"] for state in states] == [1, 1, 0, 0]
    assert [len(state["judge_response"]) for state in states] == [1] * 4
