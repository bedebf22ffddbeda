"""Running a judge on behalf of another: what a panel and a pairwise comparison share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from cfe_guard._base import Effect, JudgeError, Steps, adrive, drive
from cfe_guard._replies import final_text, is_turned_away, read_binary
from cfe_guard._running import Evaluator, Judge, NoVerdict, Prompt, Trials, asking, current_call
from cfe_guard._types import Case, Judgement, Reply, Settings


class Opinion(NamedTuple):
    judgement: Judgement
    judged: bool
    """False for an evaluator that called no model."""


def opinion(judge: Judge, case: Case) -> Steps[Opinion]:
    """Run a judge once, with the guard's care over broken fences and hidden references."""
    call = current_call()
    trials = Trials(judge, case, Settings(), within=call)
    try:
        passed = yield from trials.standard()
    except NoVerdict as failure:
        is_own = trials.records[0].score is None
        judgement = Judgement.failed(trials.records[0].rationale if is_own else str(failure))
    else:
        trial = trials.records[0]
        judgement = Judgement(
            trial.score, passed=passed, rationale=trial.rationale, details=trial.details
        )
        if call and trials.first and trials.judged:
            # One judge that isn't hardened must show in the result: a bare prompt stands for it.
            for prompt in trials.first.prompts if trials.hardened else [""]:
                call.sent(prompt)
            for reply in trials.first.replies if passed else []:
                call.received(reply)
    return Opinion(costing(judgement, [trials]), trials.judged)


def reply_of(judge: Judge, prompt: Prompt) -> Steps[Reply]:
    """Raises `NotImplementedError` if the judge doesn't send the guard's prompts."""
    if (effect := asking(judge, prompt)) is None:
        raise NotImplementedError
    try:
        reply = yield effect
    except Exception as error:
        if not (isinstance(error, JudgeError) or is_turned_away(error)):
            raise
        reply = ""
    return reply if isinstance(reply, Reply) else Reply(str(reply))


def as_vote(reply: Reply) -> Judgement:
    try:
        accepted = read_binary(final_text(reply.text, reply.stop_reason))
    except JudgeError:
        accepted = None
    score = None if accepted is None else float(accepted)
    return costing(Judgement(score, passed=accepted, rationale=reply.text), [reply])


def together(jobs: Sequence[Steps[Any]]) -> Effect:
    """Run the jobs in turn, or concurrently under `adrive`. The first exception ends them all."""

    async def arun() -> list[Any]:
        import asyncio  # slow to import, and sync users never need it

        tasks = [asyncio.create_task(adrive(job)) for job in jobs]
        # A task group would wrap the exception, and hosts retry by its type.
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    return Effect(lambda: [drive(job) for job in jobs], arun, ())


Costed = TypeVar("Costed", Judgement, Reply)


def costing(whole: Costed, parts: Sequence[Judgement | Reply | Trials]) -> Costed:
    return replace(
        whole,
        calls=sum(part.calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
    )


def described(vote: Judgement) -> dict[str, Any]:
    found = {"passed": vote.passed, "score": vote.score, "rationale": vote.rationale}
    return found | {"details": dict(vote.details)}


def checked(judge: Judge) -> Judge:
    if not (callable(judge) or isinstance(judge, Evaluator)):
        raise TypeError(f"A judge must be a function of a Case, not {type(judge).__name__}")
    return judge


def name_of(judge: Judge) -> str:
    """Never the judge's repr, which may hold a key."""
    model = getattr(judge, "model", None)
    return model if isinstance(model, str) else getattr(judge, "__name__", type(judge).__name__)


def fingerprint_of(judge: Judge) -> str:
    return str(getattr(judge, "fingerprint", "")) or name_of(judge)
