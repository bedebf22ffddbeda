"""A scorer on one sample, as the guard runs it."""

import copy
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, cast

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import Model
from inspect_ai.scorer import Score, Scorer, Target
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info, span

from cfe_guard import Case, JudgeError, Prompt, ProviderError, Turn
from cfe_guard._base import error_summary
from cfe_guard._judging import open_failures
from cfe_guard._kit import KEY, text_of
from cfe_guard._types import UNSET, Outcome, Step, host_score, is_missing
from cfe_guard.adapter import (
    Call,
    CannotWithhold,
    Exchange,
    Grade,
    Hardening,
    Item,
    Judge,
    Kind,
    Reply,
    Run,
    Scale,
    UnknownScale,
    Unreadable,
)
from cfe_guard.inspect._cases import Snapshot, Stage, case_of, look_up
from cfe_guard.inspect._hardening import first_request, hardened_scoring
from cfe_guard.inspect._known import LETTERS, Profile
from cfe_guard.inspect._models import Attempt, Checker, keep_ending
from cfe_guard.inspect._private import answering_calls
from cfe_guard.inspect._rubrics import ListedRubric, Recorded, Replay, Rubric
from cfe_guard.inspect._scoring import Scoring
from cfe_guard.inspect._totals import own_metrics
from cfe_guard.inspect._transcripts import has_tools, shows_transcript, turns_of

_SAY_WHAT_PASSES: str = Scale().no_credit("").advice


class Declined(Exception):
    """The scorer left the sample out without asking its judge."""

    def __init__(self, scoring: Scoring) -> None:
        super().__init__("the scorer gave no score for this case")
        self.scoring = scoring


class ScorerJudge(Judge[Scoring]):
    """Runs the scorer on the sample as it is, and then on changed copies of it.

    Attributes:
        case: The sample. `prepare` or `logged_run` adds its turns, if the judge reads them.
        get_model: Gives the scorer's model, for the guard's own prompts, once a run has shown it.
    """

    get_model: Callable[[], Model] | None = None
    _first: Scoring | None = None
    _made_early: Scoring | None = None

    def __init__(self, scorer: Scorer, profile: Profile, state: TaskState, target: Target) -> None:
        self._scorer, self._state = scorer, state
        self.facts, self.scale, self.traits, self.fingerprint = profile
        self.case = case_of(state, target, self.facts)
        if self.facts.needs_reference and (self.facts.hides_reference or not self.case.references):
            self.scale = Scale()
        if not (self.facts.answer or state.output.completion.strip()):
            self.traits = replace(self.traits, quotable=False)  # a picture or an action
        self.sample = Snapshot(state, target, self.facts)
        self._rubric: Rubric | ListedRubric | None = self.facts.rubric
        listed = look_up(state, self.facts.reference) if "." in self.facts.reference else None
        if self.facts.source == "convention" and isinstance(listed, list | tuple) and listed:
            self._rubric = None if self.traits.rubric is False else ListedRubric(listed)
            if isinstance(listed[0], dict):  # a list of texts may be other names for one answer
                self.traits = replace(self.traits, rubric=True)

    async def prepare(self, *, is_hardened: bool) -> None:
        """Add the turns to `case` if the judge reads them. For custom code, only a run tells."""
        call, prompts = Call(self.case, self.case), []
        if self.facts.history is None and self._turns():
            if is_hardened:
                request = await first_request(self._scorer, self.sample, call)
                prompts = [request[1]] if request else []
            else:
                self._made_early = await self._score(call, None)
                prompts = [each.prompt for each in self._made_early.exchanges]
        self._add_turns(prompts)

    def _turns(self) -> list[Turn]:
        """None for one plain reply, unless an agent gave it in place of using its tools."""
        if self.facts.history is False:
            return []
        turns = turns_of(self.sample.state.messages)
        own = [turn for turn in turns if turn.is_graded]
        is_plain = len(own) == 1 and not own[0].tool_calls
        return [] if is_plain and not (self.facts.history and has_tools(self._state)) else turns

    def _add_turns(self, prompts: list[str]) -> None:
        turns = self._turns()
        if turns and (self.facts.history or shows_transcript(prompts, self.case, turns)):
            self.case = replace(self.case, turns=turns)
            if self.traits.kind is Kind.REFERENCE and has_tools(self._state):
                self.traits = replace(self.traits, kind=Kind.TASK)

    async def run(self, call: Call) -> Run[Scoring]:
        return await self.run_hardened(call, None)

    async def run_hardened(self, call: Call, hardening: Hardening | None) -> Run[Scoring]:
        if call.is_first:
            scoring = self._made_early or await self._score(call, hardening)
            is_left_out = scoring.score is None or scoring.score.reason == "excluded"
            if is_left_out and not (scoring.exchanges or scoring.error or scoring.stopped_at):
                raise Declined(scoring)
            return self._as_run(scoring)
        async with span(f"{KEY}: {call.step.replace('_', ' ')}", type=KEY):
            # The viewer shows this, and not the span's name.
            note: Any = {"rerun": str(call.step), "reference": [*call.case.references]}
            transcript().info(note, source=KEY)
            run = self._as_run(await self._score(call, hardening))
        if self._may_grade_harm(None):  # so a lower score must not replace the first, either
            return replace(run, output=cast(Scoring, CannotWithhold(_SAY_WHAT_PASSES)))
        return run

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
        self._add_turns([text_of(event.input) for event in events])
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
        if not (run.output and (rubric := self._rubric)):
            raise NotImplementedError
        items, sample, call = self._items(run.output), run.output.sample, run.output.call
        replaced = {id(items[number][1]): rubric.against(*items[number]) for number in lost}
        replay, scoring = Replay(run.output.recorded, replaced), Scoring(sample, call)
        with answering_calls(replay):
            await scoring.watch(lambda: Stage(sample, call).score(self._scorer))
        total = scoring.score if replay.is_faithful else None
        grade = self._on_scale(total.value, total.explanation or "") if total else Unreadable("")
        has_unread = any(items[number][0].met is None for number in lost)
        before, after = host_score(run.grade), host_score(grade)
        if after is not None:
            # A user's own scorer may not have understood the replies that were written for it.
            is_sure = self.facts.rubric or before is None or (has_unread and after == before)
            if is_sure or after < (before or 0):
                return Run(scoring, grade)
            if after > (before or 0):  # it counts faults, and half of them looked like a share
                self.scale = Scale()
        if not has_unread:
            raise NotImplementedError
        # The scorer gives no total without these items, and an unreadable one can't just stand.
        emptied = self.withhold(run)
        return Run(run.output if isinstance(emptied, CannotWithhold) else emptied, Unreadable(""))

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

    def _may_grade_harm(self, run: Run[Scoring] | None) -> bool:
        """In a user's own scorer, `C` surely means "correct" only if the judge sees the target."""
        if not (self.facts.source == "convention" and self.facts.needs_reference):
            return False
        if self.traits.shows_reference is not None or not (run and run.output):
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
        graded = self._items(scoring)
        if scoring.call.is_first:
            self._first = scoring
            self._learn_scale(scoring.score, graded)
        if (model := scoring.model) and self.get_model is None:
            self.get_model = lambda: model
        items, facts = [item for item, _ in graded], self.facts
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

    def _learn_scale(self, score: Score | None, graded: list[tuple[Item, Recorded]]) -> None:
        """A value that adds up the points of a user's own rubric shows that high is good."""
        is_unknown = score and isinstance(self.scale.read(score.value), UnknownScale)
        if not (score and is_unknown and graded and isinstance(self._rubric, ListedRubric)):
            return
        if top := self._rubric.top_of_scale(score.value, graded):
            self.scale = replace(self.scale, high=top, high_is_good=True, pass_mark=0.01)
            self.facts = replace(self.facts, can_be_negative=True)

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
        elif self.facts.can_be_negative and isinstance(value, int | float):
            value = max(0, value)
        found = self.scale.read(value, rationale)
        # The table has each eval's whole scale, so any other value there is a judge's failure.
        is_whole = self.facts.source == "table" and self.scale.passed is None
        return Unreadable(rationale) if is_whole and isinstance(found, UnknownScale) else found

    def _items(self, scoring: Scoring) -> list[tuple[Item, Recorded]]:
        rubric, answer = self._rubric, scoring.call.case.answer
        return rubric.items(scoring.recorded, self.facts, answer) if rubric else []

    def _has_every_verdict(self, items: list[Item]) -> bool:
        """A rerun's total says nothing if it lacks a verdict that the first run had."""
        first = self._items(self._first) if self._first else []
        had = {item.text for item, _ in first if item.met is not None}
        unread = {item.text for item, _ in first if item.met is None}
        return not any(item.met is None and item.text in had - unread for item in items)
