"""An Inspect scorer as a judge of cases, outside any eval. The tools find this by entry point."""

from contextvars import Context, copy_context
from typing import Any

from inspect_ai.model import ChatMessageUser, ModelName, ModelOutput
from inspect_ai.scorer import Scorer, Target
from inspect_ai.solver import TaskState

from cfe_guard import Case, Judgement, Prompt
from cfe_guard.adapter import Call, Evaluator, OnLoop, Options, Reply, Step
from cfe_guard.inspect._cases import in_metadata, put
from cfe_guard.inspect._evaluator import Declined, SampleEvaluator
from cfe_guard.inspect._guard import GuardedScorer
from cfe_guard.inspect._private import is_scorer, start_transcript
from cfe_guard.inspect._traffic import ModelChecker

is_evaluator = is_scorer


def as_judge(scorer: Scorer) -> Evaluator:
    """A judge for `Guard.evaluate`. A guarded scorer's `Guard` options are in `options_of`."""
    if not is_scorer(scorer):
        raise TypeError(f"Expected an Inspect scorer, not {type(scorer).__name__}")
    # Inspect's clients and limits belong to one loop.
    return OnLoop(_ScorerJudge(GuardedScorer(scorer, {})), _with_own_transcript)


def options_of(scorer: object) -> Options:
    options = scorer.setup.options.copy() if isinstance(scorer, GuardedScorer) else Options()
    if isinstance(options.get("checker"), ModelChecker):
        options["checker"] = OnLoop(options["checker"], _with_own_transcript)
    return options


def _with_own_transcript() -> Context:
    (context := copy_context()).run(start_transcript)
    return context


class _ScorerJudge(Evaluator):
    def __init__(self, guarded: GuardedScorer) -> None:
        self._scorer = guarded.inner
        self._profile = next(each for each in guarded.profiles if not each.facts.when)
        self._asked: Evaluator = Evaluator()
        """The last sample whose run showed the scorer's model."""
        self.traits, self.fingerprint = self._profile.traits, self._profile.fingerprint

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
        self._asked = sample if sample.model else self._asked
        return judgement

    def read(self, value: Any, case: Case) -> Judgement:
        return self._profile.scale.read(value)

    async def aask(self, prompt: Prompt) -> str | Reply:
        return await self._asked.aask(prompt)
