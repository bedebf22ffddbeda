"""Running a judge on behalf of another: what a panel and a pairwise comparison share."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias, cast

from cfe_guard._base import Effect, JudgeError, Steps, adrive, drive
from cfe_guard._checks import NoVerdict, Review, first_call, quoted_verdict
from cfe_guard._hardening import Fence
from cfe_guard._judging import (
    Call,
    Function,
    FunctionCall,
    FunctionJudge,
    Judge,
    Run,
    ask,
    current_call,
)
from cfe_guard._replies import final_text, read_binary
from cfe_guard._types import (
    Case,
    Cost,
    Grade,
    Judgement,
    Prompt,
    Reply,
    Settings,
    UnknownScale,
    Unreadable,
    Verdict,
    fresh_nonce,
)

Member: TypeAlias = Function | Judge[Any]


def opinion(member: Member, case: Case) -> Steps[Judgement]:
    """Run a member once. What it hardened, and its gaps, count for the judge that it is part of."""
    outer = current_call() or FunctionCall(Call(case, case), Settings(), Fence(fresh_nonce))
    if isinstance(member, Judge):
        run = yield from _run_adapted(Review(member, case, outer.settings))
    else:
        judge = FunctionJudge(member, outer.settings, outer.fence)
        run = yield from judge.run(replace(outer.call, case=case))
    outer.gaps += run.gaps
    if isinstance(run.grade, Grade) and run.called_judge:
        outer.hardened.append(run.is_hardened)
    grade = Unreadable(run.grade.advice) if isinstance(run.grade, UnknownScale) else run.grade
    return as_judgement(grade, run.cost)


def _run_adapted(review: Review) -> Steps[Run[Any]]:
    """A pass doesn't count if the answer hid the reference, or if the judge only quoted it."""
    finding = None
    with suppress(NoVerdict):
        finding = (yield from first_call(review)) or (yield from quoted_verdict(review))
    run = replace(review.first, stated_cost=Cost.of(*review.trials))
    if finding and finding.verdict is Verdict.ERROR:
        return replace(run, grade=Unreadable(finding.reason))
    return run


def as_judgement(grade: Grade | Unreadable, cost: Cost) -> Judgement:
    if isinstance(grade, Unreadable):
        return Judgement(None, rationale=grade.why, details=grade.details, **vars(cost))
    return Judgement(**vars(grade), **vars(cost))


def reply_of(member: Member, prompt: Prompt) -> Steps[Reply]:
    """Raises `NotImplementedError` if the member doesn't send the guard's prompts."""
    if not can_ask(member):
        raise NotImplementedError
    try:
        return (yield from ask(member, prompt))
    except JudgeError:
        return Reply("")


def can_ask(member: Member) -> bool:
    return hasattr(member, "ask") or hasattr(member, "aask")


def as_vote(reply: Reply) -> Judgement:
    try:
        accepted = read_binary(final_text(reply.text, reply.stop_reason))
    except JudgeError:
        accepted = None
    score = None if accepted is None else float(accepted)
    return Judgement(score, passed=accepted, rationale=reply.text, **vars(Cost.of(reply)))


def together(jobs: Sequence[Steps[Any]]) -> Effect:
    """Run the jobs in turn, or concurrently under `adrive`. The first exception ends them all."""

    async def arun() -> list[Any]:
        tasks = [asyncio.create_task(adrive(job)) for job in jobs]
        # A task group would wrap the exception, and hosts retry by its type.
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    return Effect(lambda: [drive(job) for job in jobs], arun, ())


def described(vote: Judgement) -> dict[str, Any]:
    found = {"passed": vote.passed, "score": vote.score, "rationale": vote.rationale}
    return found | {"details": dict(vote.details)}


def checked(member: Any) -> Member:
    if not (callable(member) or isinstance(member, Judge)):
        raise TypeError(f"A judge must be a function of a Case, not {type(member).__name__}")
    return cast(Member, member)


def name_of(member: Member) -> str:
    """Never the judge's repr, which may hold a key."""
    model = getattr(member, "model", None)
    return model if isinstance(model, str) else getattr(member, "__name__", type(member).__name__)


def fingerprint_of(member: Member) -> str:
    return str(getattr(member, "fingerprint", "")) or name_of(member)
