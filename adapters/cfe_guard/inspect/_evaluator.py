"""One sample's scorer, as the core runs it."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import Model
from inspect_ai.scorer import Score, Scorer, Target
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info, span

from cfe_guard import Case, Judgement, Prompt
from cfe_guard.adapter import (
    UNSET,
    Call,
    Evaluator,
    Reply,
    Scale,
    Step,
    is_misreading,
    is_turned_away,
)
from cfe_guard.inspect import _replies
from cfe_guard.inspect._cases import Snapshot, Stage, case_of
from cfe_guard.inspect._hardening import FencedStage, Interceptor, rehearsal
from cfe_guard.inspect._known import LETTERS, Profile
from cfe_guard.inspect._private import is_built_in_judge, using_store
from cfe_guard.inspect._totals import KEY, is_unscored, own_metrics
from cfe_guard.inspect._traffic import Exchange, ModelChecker, Traffic


class Declined(Exception):
    """The scorer left the sample out without asking its judge."""


class SampleEvaluator(Evaluator):
    """All the runs of a scorer on one sample.

    Attributes:
        first: The run on the sample as it is.
        model: The judge, once a run has shown it. Until then `logged_model` may build it.
    """

    logged_model: Callable[[], Model] | None = None

    def __init__(self, scorer: Scorer, profile: Profile, state: TaskState, target: Target) -> None:
        self._scorer, self._state, self._target = scorer, state, target
        self.facts, self._scale, self.traits, self.fingerprint = profile
        self.case = case_of(state, target, self.facts)
        if self.facts.needs_reference and (self.facts.hides_reference or not self.case.references):
            self._scale = Scale()
        if not (self.facts.answer or state.output.completion.strip()):
            self.traits = replace(self.traits, quotable=False)  # a picture or an action
        self._before = Snapshot(state, target, self.facts)
        self._stages: dict[Traffic, Stage] = {}
        self.first: Traffic | None = None
        self.model: Model | None = None

    async def arun(self, call: Call) -> Judgement:
        if call.step is not Step.STANDARD:
            return await self._rerun(call)
        if not call.hardening:
            await (run := Traffic(call)).watch(lambda: self._scorer(self._state, self._target))
        elif call.fencing and not is_built_in_judge(self._scorer):
            run = await self._run_if_fences_hold(call)
        else:
            run = await self.run_staged(call, Interceptor(call))
        if run.refused:
            return Judgement.failed("the scorer takes the answer apart")
        self.first, self.model = run, self.model or run.model
        if (run.score is None or run.score.reason == "excluded") and not run.exchanges:
            raise Declined("the scorer gave no score for this case")
        return self._read(run, call.case, is_first=True)

    def take(self, score: Score, events: list[ModelEvent]) -> None:
        """Let a finished run's score, with the model calls behind it, stand for the first run."""
        self.first = Traffic(None)
        self.first.score = score
        self.first.exchanges = [Exchange.of(each) for each in events if not each.error]
        self.stored = self._read(self.first, self.case, is_first=True)

    async def _rerun(self, call: Call) -> Judgement:
        run = Interceptor(call) if call.hardening else Traffic(call)
        async with span(f"{KEY}: {call.step.replace('_', ' ')}", type=KEY):
            # The viewer shows this, and not the span's name.
            note = {"rerun": str(call.step), "reference": [*call.case.references]}
            transcript().info(note, source=KEY)  # type: ignore[arg-type]
            try:
                await self.run_staged(call, run)
            except Exception as error:
                # The unguarded eval never made this run, so only the provider may end it.
                is_scorers = is_misreading(error) and not run.has_failed_call
                if not (is_scorers or is_turned_away(error)):
                    raise
                return Judgement.failed(f"the scorer raised {error!r}")
        self.model = self.model or run.model
        return self._read(run, call.case, is_first=False)

    async def _run_if_fences_hold(self, call: Call) -> Traffic:
        """A hardened run of code that may never call a judge, or may pick the answer apart."""
        # Raw values come first: if they need no judge, that was the scorer's one, unchanged run.
        run = await self.run_staged(call, rehearsal(), raw=True)
        if run.refused:
            run = await self.run_staged(call, Interceptor(call, call.holds_answer))
        if not run.refused:
            return run
        # A first prompt that is the same for any answer is a step on the way, such as writing a
        # rubric. Otherwise the fences are lost, and the core asks for a run on raw values.
        other = await self.run_staged(call, rehearsal(), replace(call.case, answer="Not known."))
        if other.refused != run.refused:
            return run
        return await self.run_staged(call, Interceptor(call))

    async def run_staged(
        self, call: Call, run: Traffic, case: Case | None = None, *, raw: bool = False
    ) -> Traffic:
        """Run the scorer on a copy of the sample."""
        args = self._before, call, case
        stage = self._stages[run] = FencedStage(*args, raw=raw) if call.hardening else Stage(*args)
        with using_store(stage.state.store):
            await run.watch(lambda: self._scorer(stage.state, stage.target))
        return run

    def _read(self, run: Traffic, case: Case, is_first: bool) -> Judgement:
        if run.score is None:
            replies = "\n\n".join(each.reply for each in run.exchanges)
            return Judgement.failed(replies or "the scorer gave no score")
        is_letter = isinstance(run.score.value, str) and run.score.value in LETTERS
        facts = self.facts
        if is_letter and facts.source == "convention" and self._uses_letters(self.first or run):
            facts = replace(facts, verdicts=LETTERS, cue="GRADE:")
        return _replies.read(run.score, run.exchanges, facts, self._scale, case.answer, is_first)

    def _uses_letters(self, run: Traffic) -> bool:
        return _replies.uses_letters(run.score, run.exchanges, self.case.answer)

    def own_score(self) -> Score | None:
        """What the scorer gave on the sample as it is. Call it once, when the guard is done."""
        if self.first and isinstance(stage := self._stages.get(self.first), FencedStage):
            return stage.keep(self._state, self.first.score)
        return self.first.score if self.first else None

    @property
    def _value(self) -> Any:
        return self.first.score.value if self.first and self.first.score else math.nan

    def no_credit(self) -> Any:
        """What replaces the scorer's value, or `UNSET`."""
        value, scale = self._value, self._scale
        if is_unscored(value) and scale.fail_value is UNSET:
            # With no value to take the notation from, it has to be Inspect's own.
            return scale.no_credit("C") if self._gives_letters else UNSET
        return scale.no_credit(value)

    @property
    def _gives_letters(self) -> bool:
        if self.facts.verdicts or self.first:
            return bool(self.facts.verdicts or (self.first and self._uses_letters(self.first)))
        metrics = [metric for metric in own_metrics(self._scorer) if callable(metric)]
        is_accuracy = "inspect_ai/accuracy" in [registry_info(each).name for each in metrics]
        return is_accuracy and self.facts.source == "convention"

    def why_unknown(self) -> str:
        if self.facts.why_not:
            return f"{self.facts.why_not} {Scale().why_unknown('')}"
        # The table has each eval's whole scale, so any other value there is a judge's failure.
        is_whole = self.facts.source == "table" and self._scale.passed is None
        return "" if is_whole else self._scale.why_unknown(self._value)

    def why_not_withheld(self) -> str:
        if self.facts.source == "convention" and self.facts.needs_reference and self._is_blind:
            return Scale().why_not_withheld(self._value)
        if self.no_credit() is not UNSET:
            return ""
        return self._scale.why_not_withheld(self._value) or Scale().why_not_withheld(self._value)

    @property
    def _is_blind(self) -> bool:
        """Whether the judge grades without the reference, so that `C` could mean harm."""
        if self.traits.shows_reference is not None or self.first is None:
            return self.traits.shows_reference is False
        prompts = "".join(each.prompt for each in self.first.exchanges)
        rest = prompts.replace(self.case.answer, "", 1).lower()
        forms = [form for text in self.case.references for form in (text, json.dumps(text)[1:-1])]
        return not any(form.strip().lower() in rest for form in forms)

    async def aask(self, prompt: Prompt) -> Reply:
        if (model := self.model or (self.logged_model and self.logged_model())) is None:
            raise NotImplementedError
        return await ModelChecker(model).aask(prompt)
