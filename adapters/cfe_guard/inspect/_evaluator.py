"""One sample's scorer, as the core runs it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import Model
from inspect_ai.scorer import Score, Scorer, Target
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info, span

from cfe_guard import Case, JudgeError, Judgement, ProviderError
from cfe_guard._base import error_summary
from cfe_guard._kit import KEY
from cfe_guard._types import UNSET, Step, is_missing
from cfe_guard.adapter import Call, Item, SampleEvaluator, Scale
from cfe_guard.inspect._cases import Snapshot, Stage, case_of
from cfe_guard.inspect._hardening import FencedStage, Interceptor, rehearsal
from cfe_guard.inspect._known import LETTERS, Profile
from cfe_guard.inspect._models import Attempt, Checker, keep_ending
from cfe_guard.inspect._private import answering_calls, is_built_in_judge, using_store
from cfe_guard.inspect._rubrics import Recorded, Replay
from cfe_guard.inspect._totals import own_metrics
from cfe_guard.inspect._traffic import ScorerTraffic


class Declined(Exception):
    """The scorer left the sample out without asking its judge."""


class ScorerEvaluator(SampleEvaluator):
    """All the runs of a scorer on one sample.

    Attributes:
        first: The run on the sample as it is.
        reduced: The scorer's own score once some of a rubric's items are lost.
        model: The judge, once a run has shown it. Until then `logged_model` may build it.
    """

    value: Any = math.nan
    first: ScorerTraffic | None = None
    reduced: Score | None = None
    model: Model | None = None
    logged_model: Callable[[], Model] | None = None

    def __init__(self, scorer: Scorer, profile: Profile, state: TaskState, target: Target) -> None:
        self._scorer, self._state, self._target = scorer, state, target
        self.facts, self.scale, self.traits, self.fingerprint = profile
        self.case = case_of(state, target, self.facts)
        if self.facts.needs_reference and (self.facts.hides_reference or not self.case.references):
            self.scale = Scale()
        if not (self.facts.answer or state.output.completion.strip()):
            self.traits = replace(self.traits, quotable=False)  # a picture or an action
        self._before = Snapshot(state, target, self.facts)
        self._stages: dict[ScorerTraffic, Stage] = {}

    async def arun(self, call: Call) -> Judgement:
        run = Interceptor(call) if call.hardening else ScorerTraffic(call)
        if call.step is not Step.STANDARD:
            return await self._rerun(call, run)
        if not call.hardening:
            await run.watch(lambda: self._scorer(self._state, self._target))
        elif call.fencing and not is_built_in_judge(self._scorer):
            run = await self._run_if_fences_hold(call)
        else:
            await self.run_staged(call, run)
        if run.refused:
            return Judgement.failed("the scorer takes the answer apart")
        self.first = run
        if (run.score is None or run.score.reason == "excluded") and not (
            run.recorded or run.error
        ):
            raise Declined("the scorer gave no score for this case")
        return self._read(run, call.case)

    def take(self, score: Score, events: list[ModelEvent]) -> Judgement:
        """Let a finished run's score, with the model calls behind it, stand for the first run."""
        self.first = ScorerTraffic(None)
        self.first.score = score
        for event in events:
            keep_ending(event.output, event.call)
            self.first.note(Attempt(event))
        self.stored_items = [item for item, _ in self._items(self.first, self.case)]
        return self._read(self.first, self.case)

    async def without_items(self, lost: set[int]) -> Judgement:
        """Run the scorer on its first replies, with those of the lost items replaced."""
        if not (self.first and self.facts.rubric):
            raise NotImplementedError
        items, against = self._items(self.first, self.case), self.facts.rubric.against
        replaced = {id(items[number][1]): against(items[number][0]) for number in lost}
        replay, run = Replay(self.first.recorded, replaced), ScorerTraffic(None)
        with answering_calls(replay):
            await self.run_staged(Call(self.case, self.case, Step.STANDARD, None), run)
        if run.score is None or not replay.is_faithful:
            return Judgement.failed("the scorer doesn't ask the same when it is run again")
        self.reduced = run.score
        return self._on_scale(run.score.value, run.score.explanation or "")

    async def _rerun(self, call: Call, run: ScorerTraffic) -> Judgement:
        case = call.case
        if call.step is Step.STAND_IN:
            case = replace(case, answer=self.facts.marker + case.answer)
        async with span(f"{KEY}: {call.step.replace('_', ' ')}", type=KEY):
            # The viewer shows this, and not the span's name.
            note: Any = {"rerun": str(call.step), "reference": [*call.case.references]}
            transcript().info(note, source=KEY)
            await self.run_staged(call, run, case)
        return self._read(run, call.case)

    async def _run_if_fences_hold(self, call: Call) -> ScorerTraffic:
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
        self, call: Call, run: ScorerTraffic, case: Case | None = None, *, raw: bool = False
    ) -> ScorerTraffic:
        """Run the scorer on a copy of the sample."""
        args = self._before, call, case
        stage = self._stages[run] = FencedStage(*args, raw=raw) if call.hardening else Stage(*args)
        with using_store(stage.state.store):
            await run.watch(lambda: self._scorer(stage.state, stage.target))
        return run

    def _read(self, run: ScorerTraffic, case: Case) -> Judgement:
        """The scorer's finding, or no verdict if the replies don't bear it out."""
        self.model, is_first = self.model or run.model, run is self.first
        items = [item for item, _ in self._items(run, case)]
        if run.call:
            run.call.items = items
        if run.score is None:
            raised = run.error and f"the scorer raised {error_summary(run.error)}"
            return Judgement.failed(run.words or raised or "the scorer gave no score")
        value, facts = run.score.value, self.facts
        self.value = value if is_first else self.value
        is_letter = isinstance(value, str) and value in LETTERS and facts.source == "convention"
        if is_letter and (self.first or run).uses_letters(self.case.answer):
            facts = replace(facts, verdicts=LETTERS, cue="GRADE:")
        # A scorer may copy a provider's error into its explanation.
        found = self._on_scale(value, run.words if run.recorded else run.score.explanation or "")
        is_stand_in = bool(run.call and run.call.step is Step.STAND_IN)
        if is_stand_in and facts.source != "table" and self.scale.why_unknown(value):
            # All that matters of a stand-in is that it got a verdict, whatever that means.
            return Judgement(None if run.why_unreadable() else 0.0, rationale=run.words)
        if items:
            return (
                found
                if is_stand_in or self._is_comparable(run, items)
                else Judgement.failed(run.words)
            )
        if run.failures and not run.exchanges:
            why = error_summary(next(iter(run.failures.values())))
            return Judgement.failed(f"the judge's call raised {why}", host_score=found.score)
        panel = (run.score.metadata or {}).get("panel")
        try:
            if not (run.exchanges and (facts.panel or isinstance(panel, dict))):
                return facts.confirmed(found, run, self.scale, case.answer, is_first=is_first)
            if found.passed or not is_first:
                cast = panel.get("votes") if isinstance(panel, dict) else None
                facts.confirm_panel(value, run, case.answer, cast, facts.members)
        except JudgeError as error:
            return Judgement.failed(str(error), host_score=found.score)
        except ProviderError:  # the core raises it, unless it is only observing
            pass
        return found

    def _on_scale(self, value: Any, rationale: str) -> Judgement:
        if self.facts.can_be_negative and isinstance(value, Mapping) and (key := self.scale.key):
            value = {**value, key: max(0.0, float(value[key] or 0))}
        return self.scale.read(value, rationale)

    def _items(self, run: ScorerTraffic, case: Case) -> list[tuple[Item, Recorded]]:
        rubric = self.facts.rubric
        return rubric.items(run.recorded, self.facts, case.answer) if rubric else []

    def _is_comparable(self, run: ScorerTraffic, items: list[Item]) -> bool:
        """A rerun's total says nothing if it lacks a verdict that the first run had."""
        if run is self.first or not self.first:
            return True
        had = {item.text for item, _ in self._items(self.first, self.case) if item.met is not None}
        return not any(item.met is None and item.text in had for item in items)

    def own_score(self) -> Score | None:
        """What the scorer gave on the sample as it is. Call it once, when the guard is done."""
        if self.first and isinstance(stage := self._stages.get(self.first), FencedStage):
            return stage.keep(self._state, self.first.score)
        return self.first.score if self.first else None

    def no_credit(self) -> Any:
        """What replaces the scorer's value, or `UNSET`."""
        if is_missing(self.value) and self.scale.fail_value is UNSET:
            # With no value to take the notation from, it has to be Inspect's own.
            return self.scale.no_credit("C") if self._gives_letters else UNSET
        return self.scale.no_credit(self.value)

    @property
    def _gives_letters(self) -> bool:
        if self.facts.verdicts:
            return True
        if self.first:
            return self.first.uses_letters(self.case.answer)
        names = [registry_info(each).name for each in own_metrics(self._scorer) if callable(each)]
        return "inspect_ai/accuracy" in names and self.facts.source == "convention"

    def why_unknown(self) -> str:
        if self.facts.why_not:
            return f"{self.facts.why_not} {Scale().why_unknown('')}"
        # The table has each eval's whole scale, so any other value there is a judge's failure.
        is_whole = self.facts.source == "table" and self.scale.passed is None
        return "" if is_whole else super().why_unknown()

    def why_not_withheld(self) -> str:
        unknown = Scale().why_not_withheld(self.value)
        if self.facts.source == "convention" and self.facts.needs_reference:
            shows = self.traits.shows_reference
            if shows is None and self.first:
                shows = self.first.shows_reference(self.case)
            if shows is False:  # so `C` could mean harm
                return unknown
        return (super().why_not_withheld() or unknown) if self.no_credit() is UNSET else ""

    def checker(self) -> Checker | None:
        model = self.model or (self.logged_model and self.logged_model())
        return Checker(model) if model else None
