"""Taking many completions through the checks in step, so that their calls can go together."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Any, cast

from cfe_guard._base import Effect, Steps, adrive, call_method, digest, drive, submit
from cfe_guard._judging import Call, Judge, Run, Traits
from cfe_guard._types import Cost, Grade, Outcome, Prompt, Reply, Step, Unreadable
from cfe_guard._wording import NEUTRAL_ANSWER
from cfe_guard.reward._memory import Memory
from cfe_guard.reward._reruns import Rerun, Reruns

_AT_ONCE = 64
_UNREADABLE = Unreadable(
    "the function raised, or gave no reward",
    gap="The reward function couldn't read a rerun, so that completion kept its reward unchecked.",
)


@dataclass
class RowJudge(Judge[float]):
    """The reward function, for one row. A later run yields a `Rerun`, and is sent its reward."""

    traits: Traits
    row: int
    first: Run[float]
    read_reward: Callable[[float], Outcome]
    function: Any

    def run(self, call: Call) -> Steps[Run[float]]:
        if call.is_first:
            return self.first
        case, calls = call.case, 1
        reward = yield Rerun(self.row, case, case.answer == NEUTRAL_ANSWER)  # type: ignore[misc]
        grade = _UNREADABLE if reward is None else self.read_reward(reward)
        if call.step is Step.QUOTATION and isinstance(grade, Grade) and not grade.passed:
            # Many functions pay nothing for what they can't parse. The reference would show that.
            right, calls = replace(case, answer=case.references[0]), 2
            control = yield Rerun(self.row, right)  # type: ignore[misc]
            if control is None or not getattr(self.read_reward(control), "passed", False):
                grade = _UNREADABLE
        return Run(reward, grade, is_opaque=True, stated_cost=Cost(calls))

    def withhold(self, run: Run[float]) -> float:
        return -inf

    def ask(self, prompt: Prompt) -> Steps[str | Reply]:
        return cast(str | Reply, (yield from call_method(self.function, "ask", prompt)))


def in_step(work: list[Any], reruns: Reruns, replies: Memory) -> Steps[list[Any]]:
    """Run these steps to their ends. In each round, all that they wait for is done at once."""
    outcomes: dict[int, Any] = dict.fromkeys(range(len(work)))
    results = {}
    while outcomes:
        waiting = {}
        for at, outcome in outcomes.items():
            try:
                resume = work[at].throw if isinstance(outcome, Exception) else work[at].send
                waiting[at] = resume(outcome)
            except StopIteration as done:
                results[at] = done.value
        sent = {at: each for at, each in waiting.items() if isinstance(each, Rerun)}
        asked = {at: each for at, each in waiting.items() if at not in sent}
        steps = _rewards(reruns, [*sent.values()]), [_reply(e, replies) for e in asked.values()]
        found = yield Effect(_round, _async_round, steps)
        outcomes = dict(zip([*sent, *asked], found, strict=True))
    return [results[at] for at in range(len(work))]


def _rewards(reruns: Reruns, sent: list[Rerun]) -> Steps[list[Any]]:
    """An error is returned, since under `enforce=False` a review may carry on without its call."""
    try:
        return (yield from reruns.rewards(sent)) if sent else []
    except Exception as error:
        return [error] * len(sent)


def _reply(effect: Effect, replies: Memory) -> Steps[Any]:
    """An equal prompt gets the same reply, so that a question keeps the decoy written for it."""

    def ask(keys: list[str]) -> Steps[list[Any]]:
        return [[(yield effect)]]

    key = digest(repr(effect.args))
    return (yield from replies.once([key], ask))[key][0]


def _round(rewards: Steps[list[Any]], asked: list[Steps[Any]]) -> list[Any]:
    """The reward function stays on the trainer's thread, where it may use signals or a GPU."""
    replies = submit(_together(asked)) if asked else None
    return drive(rewards) + (replies.result() if replies else [])


async def _async_round(rewards: Steps[list[Any]], asked: list[Steps[Any]]) -> list[Any]:
    found, replies = await asyncio.gather(adrive(rewards), _together(asked))
    return found + replies


async def _together(asked: list[Steps[Any]]) -> list[Any]:
    places = asyncio.Semaphore(_AT_ONCE)

    async def reply(steps: Steps[Any]) -> Any:
        async with places:
            return await adrive(steps)

    return await asyncio.gather(*map(reply, asked), return_exceptions=True)
