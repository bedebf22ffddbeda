"""Guarding many cases in lock step, for a judge that grades a whole batch in one call."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from cfe_guard._base import Effect, Steps, call_method
from cfe_guard._guard._decision import Decision
from cfe_guard._guard._guard import Guard, deciding
from cfe_guard._judging import Call, Judge, Run, Stored, traits_of
from cfe_guard._types import Case, Cost, Outcome, Prompt, Result

Regrade: TypeAlias = Callable[[dict[int, Case]], Steps[list[Outcome]]]


class _Rerun(NamedTuple):
    """Stands in the place of a call, until the case can go with others in one batch."""

    case: Case


class _BatchJudge(Judge[None]):
    def __init__(self, function: Any) -> None:
        self._function, self.traits = function, traits_of(function)

    def run(self, call: Call) -> Steps[Run[None]]:
        grade = yield _Rerun(call.case)  # type: ignore[misc]
        return Run(None, grade, is_opaque=True, stated_cost=Cost(calls=1))

    def withhold(self, run: Run[None]) -> None:
        return None

    def ask(self, prompt: Prompt) -> Steps[Any]:
        return (yield from call_method(self._function, "ask", prompt))


def evaluate_batch(
    guard: Guard, function: Any, graded: Mapping[int, tuple[Case, Outcome]], regrade: Regrade
) -> Steps[dict[int, Result]]:
    """Finish evaluating cases that the judge has graded once.

    Args:
        guard: Decides each case.
        function: Its attributes, such as `ask` and `quotable`, count as a plain judge's do.
        graded: Each case with its first grade, by its row in the batch.
        regrade: Grades changed cases, given by row, and returns their grades in that order.
    """
    judge = _BatchJudge(function)
    paused: dict[int, Steps[Decision[None]]] = {
        row: deciding(guard, Stored(judge, Run(None, first)), case)
        for row, (case, first) in graded.items()
    }
    waiting: dict[int, Any] = {}
    results: dict[int, Result] = {}
    outcomes: dict[int, Any] = dict.fromkeys(paused)
    while outcomes:
        for row, outcome in outcomes.items():
            resume = paused[row].throw if isinstance(outcome, Exception) else paused[row].send
            try:
                waiting[row] = resume(outcome)
            except StopIteration as done:
                decision: Decision[None] = done.value
                results[row] = decision.result
                waiting.pop(row, None)
        outcomes = yield from _next_calls(waiting, regrade)
    return results


def _next_calls(waiting: dict[int, Any], regrade: Regrade) -> Steps[dict[int, Any]]:
    """What each call returned or raised. Each evaluation decides whether an error goes further."""
    # Checkers and decoy functions go first, so that their cases can join the next batch.
    if effects := {row: each for row, each in waiting.items() if isinstance(each, Effect)}:
        found = yield Effect(_in_turn, _concurrently, (list(effects.values()),))
        return dict(zip(effects, found, strict=True))
    try:
        cases = {row: rerun.case for row, rerun in waiting.items()}
        return dict(zip(cases, (yield from regrade(cases)) if cases else [], strict=True))
    except Exception as error:
        return dict.fromkeys(waiting, error)


def _in_turn(effects: list[Effect]) -> list[Any]:
    found = []
    for effect in effects:
        try:
            found.append(effect.run(*effect.args))
        except Exception as error:
            found.append(error)
    return found


async def _concurrently(effects: list[Effect]) -> list[Any]:
    calls = (effect.arun(*effect.args) for effect in effects)
    return await asyncio.gather(*calls, return_exceptions=True)
