"""One sample's scorer, as the core runs it."""

from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, Model, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, Value
from inspect_ai.solver import TaskState
from inspect_ai.util import span

from cfe_guard import Case, Judgement, Prompt
from cfe_guard._hardening import NEUTRAL_ANSWER
from cfe_guard.adapter import Call, Evaluator, Reply, Step, Traits
from cfe_guard.inspect._metrics import KEY
from cfe_guard.inspect._private import is_built_in_judge, using_store
from cfe_guard.inspect._state import Stage
from cfe_guard.inspect._traffic import Traffic, reply_of, tokens_of
from cfe_guard.inspect._values import Scale, UnknownValue

_NO_FAIL_VALUE = (
    "The guard can't tell which value means no credit for this scorer, so the score stands. "
    "Give it fail_value=."
)
_UNKNOWN_VALUE = (
    "The guard can't tell which of this scorer's values are a pass, so it checks and changes "
    "none of them. Give it passed= and fail_value=."
)


class Declined(Exception):
    """The scorer left the sample out without asking its judge."""

    def __init__(self, score: Score | None) -> None:
        super().__init__("the scorer gave no score for this case")
        self.score = score


class Run(NamedTuple):
    """One run of the scorer, on a state of its own."""

    stage: Stage
    traffic: Traffic
    score: Score | None


class SampleEvaluator(Evaluator):
    def __init__(
        self, scorer: Scorer, scale: Scale, traits: Traits, state: TaskState, target: Target
    ) -> None:
        self.traits = traits
        self._scorer, self._scale, self._state, self._target = scorer, scale, state, target
        self.standard: Run | None = None
        self.model: Model | None = None
        self._is_unknown = False

    async def arun(self, call: Call) -> Judgement:
        is_standard = call.step is Step.STANDARD
        name = f"{KEY}: {call.step.replace('_', ' ')}"
        async with nullcontext() if is_standard else span(name, type=KEY):
            if not is_standard:  # the viewer shows this, and not the span's name
                references = call.case.references
                transcript().info({"rerun": str(call.step), "reference": [*references]}, source=KEY)
            if is_standard and call.fencing and not is_built_in_judge(self._scorer):
                run = await self._run_warily(call)
            else:
                run = await self._run(call, Traffic(call))
        if run.traffic.refused:
            return Judgement.failed("the scorer takes the answer apart")
        self.model = self.model or run.traffic.model
        if is_standard:
            self.standard, self._is_unknown = run, False
            is_left_out = run.score is None or run.score.reason == "excluded"
            if is_left_out and not run.traffic.outputs:
                raise Declined(run.score)
        return self._read(run, is_standard)

    async def _run_warily(self, call: Call) -> Run:
        """A standard run of code that may never call a judge, or may pick the answer apart."""
        # Raw values come first: if they need no judge, that was the scorer's one, unchanged run.
        run = await self._run(call, Traffic(None, lambda prompt: False), raw=True)
        if not run.traffic.refused:
            return run
        run = await self._run(call, Traffic(call, call.holds_answer))
        if not run.traffic.refused:
            return run
        # A first prompt that is the same for any answer is a step on the way, such as writing a
        # rubric. Otherwise the fences are lost, and the core asks for a run on raw values.
        other = replace(call.case, answer=NEUTRAL_ANSWER)
        check = await self._run(call, Traffic(None, lambda prompt: False), case=other)
        if check.traffic.refused != run.traffic.refused:
            return run
        return await self._run(call, Traffic(call))

    async def _run(
        self, call: Call, traffic: Traffic, *, raw: bool = False, case: Case | None = None
    ) -> Run:
        stage = Stage(self._state, self._target, call, case or call.case, raw)
        with using_store(stage.state.store):
            score = await traffic.watch(lambda: self._scorer(stage.state, stage.target))
        return Run(stage, traffic, score)

    def _read(self, run: Run, is_standard: bool) -> Judgement:
        outputs = run.traffic.outputs
        if outputs and all(map(_is_turned_away, outputs)):
            # Some scorers would give this their default value.
            return Judgement.failed(outputs[-1].error or f"stopped by {outputs[-1].stop_reason}")
        rationale = "\n\n".join(map(reply_of, outputs))
        if run.score is None:
            return Judgement.failed(rationale or "the scorer gave no score")
        try:
            return self._scale.read(run.score, rationale or run.score.explanation or "")
        except UnknownValue:
            self._is_unknown |= is_standard
            return Judgement.failed(f"the value {run.score.value!r:.80} has no known meaning")

    def why_unknown(self) -> str:
        return _UNKNOWN_VALUE if self._is_unknown else ""

    def no_credit(self) -> Value | None:
        score = self.standard.score if self.standard else None
        return self._scale.without_credit(score.value if score else None)

    def why_not_withheld(self) -> str:
        return _NO_FAIL_VALUE if self.no_credit() is None else ""

    async def aask(self, prompt: Prompt) -> Reply:
        if self.model is None:
            raise NotImplementedError
        async with span(f"{KEY}: own prompt", type=KEY):
            return await ask(self.model, prompt)


async def ask(model: Model, prompt: Prompt) -> Reply:
    """Send one of the guard's own prompts, marked so that the local provider can tell."""
    messages: list[ChatMessage] = [ChatMessageUser(content=prompt.user, metadata={KEY: "ask"})]
    if prompt.system:
        messages.insert(0, ChatMessageSystem(content=prompt.system))
    output = await model.generate(messages)
    return Reply(output.completion, **tokens_of(output))


def _is_turned_away(output: ModelOutput) -> bool:
    return not output.empty and output.stop_reason in ("model_length", "content_filter")
