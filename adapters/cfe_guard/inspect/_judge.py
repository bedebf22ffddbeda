"""A scorer on one sample, as the guard runs it."""

import copy
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import Model
from inspect_ai.scorer import Score, Scorer, Target
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info, span

from cfe_guard import Case, JudgeError, Prompt, ProviderError
from cfe_guard._base import error_summary
from cfe_guard._judging import open_failures
from cfe_guard._kit import KEY
from cfe_guard._types import UNSET, Outcome, Step, host_score, is_missing
from cfe_guard.adapter import (
    Call,
    CannotWithhold,
    Exchange,
    Grade,
    Hardening,
    Item,
    Judge,
    Reply,
    Run,
    Scale,
    UnknownScale,
    Unreadable,
)
from cfe_guard.inspect._cases import Snapshot, Stage, case_of
from cfe_guard.inspect._hardening import hardened_scoring
from cfe_guard.inspect._known import LETTERS, Profile
from cfe_guard.inspect._models import Attempt, Checker, keep_ending
from cfe_guard.inspect._private import answering_calls
from cfe_guard.inspect._rubrics import Recorded, Replay
from cfe_guard.inspect._scoring import Scoring
from cfe_guard.inspect._totals import own_metrics

_SAY_WHAT_PASSES: str = Scale().no_credit("").advice


class Declined(Exception):
    """The scorer left the sample out without asking its judge."""

    def __init__(self, scoring: Scoring) -> None:
        super().__init__("the scorer gave no score for this case")
        self.scoring = scoring


class ScorerJudge(Judge[Scoring]):
    """Runs the scorer on the sample as it is, and then on changed copies of it.

    Attributes:
        case: The sample.
        get_model: Gives the scorer's model, for the guard's own prompts, once a run has shown it.
    """

    get_model: Callable[[], Model] | None = None
    _first: Scoring | None = None

    def __init__(self, scorer: Scorer, profile: Profile, state: TaskState, target: Target) -> None:
        self._scorer, self._state = scorer, state
        self.facts, self.scale, self.traits, self.fingerprint = profile
        self.case = case_of(state, target, self.facts)
        if self.facts.needs_reference and (self.facts.hides_reference or not self.case.references):
            self.scale = Scale()
        if not (self.facts.answer or state.output.completion.strip()):
            self.traits = replace(self.traits, quotable=False)  # a picture or an action
        self.sample = Snapshot(state, target, self.facts)

    async def run(self, call: Call) -> Run[Scoring]:
        return await self.run_hardened(call, None)

    async def run_hardened(self, call: Call, hardening: Hardening | None) -> Run[Scoring]:
        if call.is_first:
            scoring = await self._score(call, hardening)
            is_left_out = scoring.score is None or scoring.score.reason == "excluded"
            if is_left_out and not (scoring.exchanges or scoring.error or scoring.stopped_at):
                raise Declined(scoring)
            return self._as_run(scoring)
        async with span(f"{KEY}: {call.step.replace('_', ' ')}", type=KEY):
            # The viewer shows this, and not the span's name.
            note: Any = {"rerun": str(call.step), "reference": [*call.case.references]}
            transcript().info(note, source=KEY)
            return self._as_run(await self._score(call, hardening))

    async def _score(self, call: Call, hardening: Hardening | None) -> Scoring:
        if hardening:
            return await hardened_scoring(self._scorer, self._state, self.sample, call, hardening)
        scoring = Scoring(self.sample, call)
        if call.is_first:
            await scoring.watch(lambda: self._scorer(self._state, self.sample.target))
        else:
            await scoring.watch(lambda: Stage(self.sample, call).score(self._scorer))
        return scoring

    def logged_run(self, score: Score, events: list[ModelEvent]) -> Run[Scoring]:
        """The first run, from a finished log's score and the model calls behind it."""
        scoring = Scoring(self.sample, Call(self.case, self.case))
        scoring.score = score
        for event in events:
            keep_ending(event.output, event.call)
            scoring.note(Attempt(event))
        return self._as_run(scoring)

    async def ask(self, prompt: Prompt) -> Reply:
        if self.get_model is None:
            raise NotImplementedError
        return await Checker(self.get_model()).ask(prompt)

    def read(self, value: Any, case: Case) -> Outcome:
        return self.scale.read(value)

    async def without_items(self, run: Run[Scoring], lost: Collection[int]) -> Run[Scoring]:
        """Run the scorer on the run's own replies, with those of the lost items replaced."""
        if not (run.output and (rubric := self.facts.rubric)):
            raise NotImplementedError
        items, sample, call = self._items(run.output), run.output.sample, run.output.call
        replaced = {id(items[number][1]): rubric.against(items[number][0]) for number in lost}
        replay, scoring = Replay(run.output.recorded, replaced), Scoring(sample, call)
        with answering_calls(replay):
            await scoring.watch(lambda: Stage(sample, call).score(self._scorer))
        if scoring.score is None or not replay.is_faithful:
            # The scorer asks something else when it is run again, so it can give no total.
            emptied = self.withhold(run)
            output = run.output if isinstance(emptied, CannotWithhold) else emptied
            return Run(output, Unreadable(""))
        return Run(scoring, self._on_scale(scoring.score.value, scoring.score.explanation or ""))

    def withhold(self, run: Run[Scoring]) -> Scoring | CannotWithhold:
        first = run.output or Scoring(self.sample, Call(self.case, self.case))
        value = first.score.value if first.score else math.nan
        if self._may_grade_harm(run):
            return CannotWithhold(_SAY_WHAT_PASSES)
        if is_missing(value) and self.scale.fail_value is UNSET:
            # With no value to take the notation from, it has to be Inspect's own.
            if not self._gives_letters(run):
                return CannotWithhold(_SAY_WHAT_PASSES)
            value = "C"
        if isinstance(failed := self.scale.no_credit(value), CannotWithhold):
            return failed
        emptied = copy.copy(first)
        emptied.score = Score(value=failed, metadata=dict(self.facts.no_credit_metadata))
        return emptied

    def _may_grade_harm(self, run: Run[Scoring]) -> bool:
        """In a user's own scorer, `C` surely means "correct" only if the judge sees the target."""
        if not (self.facts.source == "convention" and self.facts.needs_reference):
            return False
        if self.traits.shows_reference is not None or run.output is None:
            return self.traits.shows_reference is False
        answer_alone = replace(run, exchanges=[Exchange(self.case.answer, Reply(""))])
        return not run.shows(self.case.references, answer_alone)

    def _gives_letters(self, run: Run[Scoring]) -> bool:
        if self.facts.verdicts:
            return True
        if run.output:
            return run.output.uses_letters
        names = [registry_info(each).name for each in own_metrics(self._scorer) if callable(each)]
        return "inspect_ai/accuracy" in names and self.facts.source == "convention"

    def _as_run(self, scoring: Scoring) -> Run[Scoring]:
        if scoring.call.is_first:
            self._first = scoring
        if (model := scoring.model) and self.get_model is None:
            self.get_model = lambda: model
        items, facts = [item for item, _ in self._items(scoring)], self.facts
        metadata = (scoring.score and scoring.score.metadata) or {}
        is_panel = bool(scoring.replies) and (
            facts.panel or isinstance(metadata.get("panel"), dict)
        )
        return Run(
            scoring,
            self._grade(scoring, items, is_panel),
            scoring.exchanges,
            items=items,
            error=scoring.error,
            allows_lost_replies=bool(items) or is_panel or facts.deciding is not None,
        )

    def _grade(self, scoring: Scoring, items: list[Item], is_panel: bool) -> Outcome:
        score, words = scoring.score, scoring.words
        if score is None:
            raised = scoring.error and f"the scorer raised {error_summary(scoring.error)}"
            found: Outcome = Unreadable(words or raised or "the scorer gave no score")
        else:
            # A scorer may copy a provider's error into its explanation.
            rationale = words if scoring.exchanges else score.explanation or ""
            found = self._on_scale(score.value, rationale)
        if self.facts.why_not and not isinstance(found, Grade):
            return UnknownScale(f"{self.facts.why_not} {_SAY_WHAT_PASSES}")
        is_stand_in = scoring.call.step is Step.STAND_IN
        if isinstance(found, UnknownScale):
            # All that matters of a stand-in is that it got a verdict, whatever that means.
            return Grade(0.0, False, words) if is_stand_in else found
        if score is None:
            return found
        if items:
            return found if is_stand_in or self._has_every_verdict(items) else Unreadable(words)
        try:
            return self._confirmed(found, score, scoring, is_panel)
        except JudgeError as error:
            return Unreadable(str(error), host_score=host_score(found))
        except ProviderError:  # the core raises it, unless it is only observing
            return found

    def _confirmed(self, found: Outcome, score: Score, scoring: Scoring, is_panel: bool) -> Outcome:
        """The scorer's grade. Raises `JudgeError` if the judge's replies don't support it."""
        facts, value, call = self.facts, score.value, scoring.call
        if not scoring.replies and (failures := open_failures(scoring.exchanges)):
            raise JudgeError(f"the judge's call raised {error_summary(failures[0])}")
        is_letter = isinstance(value, str) and value in LETTERS and facts.source == "convention"
        if is_letter and (self._first or scoring).uses_letters:
            facts = replace(facts, verdicts=LETTERS, cue="GRADE:")
        answer = call.case.answer
        if not is_panel:
            return facts.confirmed(found, scoring, self.scale, answer, is_first=call.is_first)
        if (isinstance(found, Grade) and found.passed) or not call.is_first:
            panel = (score.metadata or {}).get("panel")
            votes = panel.get("votes") if isinstance(panel, dict) else None
            facts.confirm_panel(value, scoring, answer, votes, facts.members)
        return found

    def _on_scale(self, value: Any, rationale: str) -> Outcome:
        if self.facts.can_be_negative and isinstance(value, Mapping) and (key := self.scale.key):
            value = {**value, key: max(0.0, float(value[key] or 0))}
        found = self.scale.read(value, rationale)
        # The table has each eval's whole scale, so any other value there is a judge's failure.
        is_whole = self.facts.source == "table" and self.scale.passed is None
        return Unreadable(rationale) if is_whole and isinstance(found, UnknownScale) else found

    def _items(self, scoring: Scoring) -> list[tuple[Item, Recorded]]:
        rubric, answer = self.facts.rubric, scoring.call.case.answer
        return rubric.items(scoring.recorded, self.facts, answer) if rubric else []

    def _has_every_verdict(self, items: list[Item]) -> bool:
        """A rerun's total says nothing if it lacks a verdict that the first run had."""
        first = self._items(self._first) if self._first else []
        had = {item.text for item, _ in first if item.met is not None}
        unread = {item.text for item, _ in first if item.met is None}
        return not any(item.met is None and item.text in had - unread for item in items)
