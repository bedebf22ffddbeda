"""A scorer as a judge of cases, for the commands, which find this by entry point."""

from contextvars import Context, copy_context

from inspect_ai.model import ModelName, ModelOutput
from inspect_ai.scorer import Scorer, Target
from inspect_ai.solver import TaskState

from cfe_guard import Case, Turn
from cfe_guard._kit import AnyCase, OnLoop
from cfe_guard.adapter import Call, Hardening, Run, UnknownScale, Unreadable
from cfe_guard.inspect._cases import put
from cfe_guard.inspect._guard import GuardedScorer
from cfe_guard.inspect._judge import Declined, ScorerJudge
from cfe_guard.inspect._models import Checker
from cfe_guard.inspect._private import is_scorer, start_transcript
from cfe_guard.inspect._scoring import Scoring
from cfe_guard.inspect._transcripts import messages_of

is_evaluator = is_scorer


def as_judge(scorer: Scorer) -> OnLoop:
    if not is_scorer(scorer):
        raise TypeError(f"Expected an Inspect scorer, not {type(scorer).__name__}")
    guarded = GuardedScorer(scorer, {})
    profile = next(each for each in guarded.profiles if not each.facts.when)

    def bind(case: Case) -> ScorerJudge:
        output = ModelOutput.from_content("none", case.answer)
        messages = messages_of(
            case.turns or [Turn("user", case.question), Turn("assistant", case.answer)]
        )
        target, model = Target(case.references or ""), ModelName("none/none")
        state = TaskState(model, 1, 1, case.question, messages, target, output=output)
        state.metadata = {"context": "\n\n".join(case.context)} if case.context else {}
        for field in ("question", "answer", "reference"):
            put(state, getattr(profile.facts, field), getattr(case, field))
        return _OutsideEval(guarded.inner, profile, state, target)

    # Inspect's clients and limits belong to one loop.
    judge = AnyCase(guarded.setup.options, bind, bool(profile.facts.history))
    if isinstance(checker := judge.options.get("checker"), Checker):
        judge.options["checker"] = OnLoop(checker, _with_own_transcript)
    return OnLoop(judge, _with_own_transcript)


def _with_own_transcript() -> Context:
    (context := copy_context()).run(start_transcript)
    return context


class _OutsideEval(ScorerJudge):
    async def run_hardened(self, call: Call, hardening: Hardening | None) -> Run[Scoring]:
        try:
            run = await super().run_hardened(call, hardening)
        except Declined as declined:
            return Run(declined.scoring, Unreadable(str(declined)))
        if call.is_first and isinstance(run.grade, UnknownScale):
            raise ValueError(run.grade.advice)
        return run
