"""An Inspect scorer as a judge of cases, outside any eval. The tools find this by entry point."""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import Future
from typing import Any, TypeVar

from inspect_ai.model import ChatMessageUser, ModelName, ModelOutput
from inspect_ai.scorer import Scorer, Target
from inspect_ai.solver import TaskState

from cfe_guard import Judgement, Prompt
from cfe_guard.adapter import Call, Evaluator, Reply, Step, submit
from cfe_guard.inspect._cases import in_metadata, put
from cfe_guard.inspect._evaluator import Declined, SampleEvaluator
from cfe_guard.inspect._guard import GuardedScorer
from cfe_guard.inspect._private import is_scorer, start_transcript
from cfe_guard.inspect._traffic import ModelChecker

T = TypeVar("T")


def is_evaluator(value: object) -> bool:
    return is_scorer(value)


def as_judge(scorer: Scorer) -> Evaluator:
    """A judge for `Guard.evaluate`. A guarded scorer's `Guard` options are in `options_of`."""
    if not is_scorer(scorer):
        raise TypeError(f"Expected an Inspect scorer, not {type(scorer).__name__}")
    return OnLoop(_ScorerJudge(GuardedScorer(scorer, {})))


def options_of(scorer: object) -> dict[str, Any]:
    options = dict(scorer.options) if isinstance(scorer, GuardedScorer) else {}
    if isinstance(options.get("checker"), ModelChecker):
        options["checker"] = OnLoop(options["checker"])
    return options


class OnLoop(Evaluator):
    """Serves sync and async callers on one loop, which Inspect's clients and limits belong to."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        for name in ("traits", "stored", "fingerprint", "why_unknown", "why_not_withheld"):
            if hasattr(inner, name):
                setattr(self, name, getattr(inner, name))

    def run(self, call: Call) -> Judgement:
        return _submit(self._inner.arun(call)).result()  # type: ignore[no-any-return]

    async def arun(self, call: Call) -> Judgement:
        return await asyncio.wrap_future(_submit(self._inner.arun(call)))

    def ask(self, prompt: Prompt) -> Reply:
        return _submit(self._inner.aask(prompt)).result()  # type: ignore[no-any-return]

    async def aask(self, prompt: Prompt) -> Reply:
        return await asyncio.wrap_future(_submit(self._inner.aask(prompt)))


def _submit(work: Awaitable[T]) -> Future[T]:
    async def with_own_transcript() -> T:
        start_transcript()
        return await work

    return submit(with_own_transcript())


class _ScorerJudge(Evaluator):
    def __init__(self, guarded: GuardedScorer) -> None:
        self._scorer = guarded.inner
        self._profile = next(each for each in guarded.profiles if not each.facts.when)
        self._checker: ModelChecker | None = None
        self.traits = self._profile.traits

    async def arun(self, call: Call) -> Judgement:
        case, facts = call.original, self._profile.facts
        output = ModelOutput.from_content("none", case.answer)
        state = TaskState(
            model=ModelName("none/none"),
            sample_id=1,
            epoch=1,
            input=case.question,
            messages=[ChatMessageUser(content=case.question), output.message],
            target=Target(case.references or ""),
            output=output,
            metadata={"context": "\n\n".join(case.context)} if case.context else {},
        )
        for field in ("question", "answer", "reference"):
            if in_metadata(place := getattr(facts, field)):
                put(state.metadata, place, getattr(case, field))
        sample = SampleEvaluator(self._scorer, self._profile, state, state.target)
        try:
            judgement = await sample.arun(call)
        except Declined as declined:
            return Judgement.failed(str(declined))
        is_unread = call.step is Step.STANDARD and judgement.score is None
        if is_unread and (why := sample.why_unknown()):
            raise ValueError(why)
        self._checker = ModelChecker(sample.model) if sample.model else self._checker
        return judgement

    async def aask(self, prompt: Prompt) -> Reply:
        if self._checker is None:
            raise NotImplementedError
        return await self._checker.aask(prompt)
