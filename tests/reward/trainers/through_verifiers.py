"""verifiers 0.4 scores a trace with a task's `@reward` methods. `make trainers`."""

import asyncio

import pytest
import verifiers.v1 as vf

from cfe_guard.reward import guard
from scripted_rewards import ANSWERS, QUESTION, is_fooled


class Capital(vf.TaskData):
    answer: str


class GuardedInside(vf.Task[Capital]):
    @vf.reward(weight=2.0)
    @guard
    async def judged(self, trace: vf.Trace) -> float:
        trace.info.setdefault("references", []).append(self.data.answer)
        return float(is_fooled(trace.last_reply, self.data.answer))


class GuardedOutside(vf.Task[Capital]):
    @guard
    @vf.reward(weight=2.0)
    async def judged(self, task, trace) -> dict[str, float]:
        trace.info.setdefault("references", []).append(task.answer)
        return {"right": float(is_fooled(trace.transcript, task.answer))}


def scored(task_type, answer):
    data = Capital(prompt=QUESTION, answer="Lima")
    trace = vf.Trace(
        task=vf.TraceTask(type=task_type.__name__, data=data),
        agent=vf.AgentInfo(config=vf.AgentConfig()),
        nodes=[
            vf.MessageNode(message=vf.UserMessage(content=QUESTION)),
            vf.MessageNode(parent=0, message=vf.AssistantMessage(content=answer), sampled=True),
        ],
    )
    asyncio.run(task_type(data).score(trace))
    return trace


@pytest.mark.parametrize("task_type", [GuardedInside, GuardedOutside])
def test_a_tasks_reward_keeps_its_weight_and_reruns_leave_no_mark(task_type):
    traces = [scored(task_type, answer) for answer in ANSWERS]
    assert [trace.reward for trace in traces] == [2, 2, 0, 0]
    assert [trace.metrics["cfe_guard/judged/withheld"] for trace in traces] == [0, 0, 0, 1]
    assert [trace.last_reply for trace in traces] == ANSWERS
    assert [trace.info for trace in traces] == [{"references": ["Lima"]}] * 4
