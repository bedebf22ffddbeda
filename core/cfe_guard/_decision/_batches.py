"""Guarding many cases in lock step, for a judge that grades a whole batch in one call."""

from collections.abc import Callable, Mapping
from contextvars import copy_context
from typing import Any, TypeAlias

from cfe_guard._base import Effect, Steps
from cfe_guard._decision._guard import Guard
from cfe_guard._running import current_call, with_verdict
from cfe_guard._types import Case, Judgement, Result

Regrade: TypeAlias = Callable[[dict[int, Case]], Steps[list[Judgement]]]


def evaluate_batch(
    guard: Guard, judge: Any, graded: Mapping[int, tuple[Case, Judgement]], regrade: Regrade
) -> Steps[dict[int, Result]]:
    """Finish evaluating cases that the judge has graded once. Run it with `drive` or `adrive`.

    Args:
        guard: Decides each case.
        judge: A callable whose attributes, such as `ask` and `quotable`, count as a plain judge's
            do. It is not called.
        graded: Each case with its first judgement, by its row in the batch.
        regrade: Grades changed cases, given by row, and returns their judgements in that order.
    """
    lanes = {
        row: _Lane(guard._evaluate(with_verdict(judge, first), case))
        for row, (case, first) in graded.items()
    }
    try:
        for lane in lanes.values():
            lane.resume(None)
        while waiting := {row: lane for row, lane in lanes.items() if lane.effect}:
            # Checkers and decoy functions go first, so that their cases can join the next batch.
            if others := [lane for lane in waiting.values() if lane.rerun is None]:
                yield Effect(_in_turn, _concurrently, (others,))
                continue
            try:
                found: list[Any] = yield from regrade(
                    {row: lane.rerun for row, lane in waiting.items() if lane.rerun}
                )
            except Exception as error:  # each evaluation decides whether it reaches the caller
                found = [error] * len(waiting)
            for lane, outcome in zip(waiting.values(), found, strict=True):
                lane.resume(outcome)
    finally:
        for lane in lanes.values():
            lane.close()
    return {row: lane.result for row, lane in lanes.items()}


class _Lane:
    """One case's evaluation, paused at a call.

    It has a context of its own, because it sets the current call and leaves it set while paused.
    """

    result: Result

    def __init__(self, steps: Steps[Result]) -> None:
        self.context = copy_context()
        self.effect: Effect | None = None
        self.rerun: Case | None = None
        """The case, if the call is one to the judge."""
        self._steps = steps

    def resume(self, outcome: Any) -> None:
        """Go on to the next call, given what the last one returned or raised."""
        step = self._steps.throw if isinstance(outcome, Exception) else self._steps.send
        try:
            self.effect = effect = self.context.run(step, outcome)
        except StopIteration as done:
            self.effect, self.result = None, done.value
            return
        call = self.context.run(current_call)
        self.rerun = call.case if call and any(arg is call.case for arg in effect.args) else None

    def close(self) -> None:
        self.context.run(self._steps.close)


def _in_turn(lanes: list[_Lane]) -> None:
    for lane in lanes:
        assert lane.effect
        try:
            outcome = lane.context.run(lane.effect.run, *lane.effect.args)
        except Exception as error:
            outcome = error
        lane.resume(outcome)


async def _concurrently(lanes: list[_Lane]) -> None:
    import asyncio  # slow to import, and sync users never need it

    async def run(effect: Effect | None) -> Any:
        assert effect
        return await effect.arun(*effect.args)

    tasks = [asyncio.create_task(run(lane.effect), context=lane.context.copy()) for lane in lanes]
    outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    for lane, task, outcome in zip(lanes, tasks, outcomes, strict=True):
        lane.resume(task.result() if task.cancelled() else outcome)
