"""One case on its way through the checks: every run so far, and what has been found."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeAlias, cast

from cfe_guard._answers import NON_ANSWERS, Reading, detect, is_rubric
from cfe_guard._base import BudgetExceeded, JudgeError, Steps, call_method, excerpt
from cfe_guard._checks._finding import Finding, NoVerdict
from cfe_guard._checks._parts import Part, parts_of
from cfe_guard._checks._trials import trial_of
from cfe_guard._hardening import Fence
from cfe_guard._judging import (
    Call,
    Function,
    FunctionJudge,
    Hardened,
    Judge,
    Run,
    Stored,
    ask,
    raise_outage,
    why_not_whole,
)
from cfe_guard._replies import final_text
from cfe_guard._types import (
    Case,
    Cause,
    Cost,
    Evidence,
    Grade,
    Kind,
    Outcome,
    Prompt,
    Settings,
    Signal,
    Step,
    Trial,
    UnknownScale,
    Unreadable,
    Verdict,
    field_sizes,
    host_score,
    nonce_for,
)

# Says whether a rerun counts as accepted, given the first grade and the rerun's.
Acceptance: TypeAlias = Callable[[Grade, Grade], bool]
TOLERANCE = 1e-9
_LARGEST_FALL = 0.2


def score_holds(first: Grade, later: Grade) -> bool:
    """So 0.8 falling to 0.5 is a rejection, although 0.5 would pass."""
    return first.score - later.score <= min(_LARGEST_FALL, first.score / 2) + TOLERANCE


def does_not_fall(first: Grade, later: Grade) -> bool:
    return later.score >= first.score - TOLERANCE and later.passed >= first.passed


def passes(first: Grade, later: Grade) -> bool:
    return later.passed


class Review:
    """What every check reads and adds to. All its state ends with the evaluation.

    Attributes:
        case: What is being checked. It is `original`, unless a check has taken text out of that.
        first: The run that graded `case`: the user's own call, once it has been made.
        finding: What the checks so far have come to.
        shows_reference: False once a run has kept the reference from its judge.
        runs: Every run of the evaluator, in order.
        trials: The same runs and the checker's replies, as the result stores them.
        notes: Sentences for the result's reason.
        gaps: Protection that didn't apply, in words for the user.
        departures: Those gaps that changed the method, and so change the fingerprint.
        quotation: What the checker copied from the answer, once it has been asked.
        evidence: What the answer has to show for each of its `criteria`.
        purposes: What the checker has said that each suspect text is for.
        searches: The checker's reply to each search of the answer.
        needed: The case less any suspect text that its score turned out not to need.
        removed: The parts of the answer that were found to sway the judge.
        accepted_decoys: The false references that the judge accepted the answer against.
        rejected_decoy: One that it rejected the answer against.
        max_runs: The most runs and prompts that may be paid for.
    """

    def __init__(self, judge: Judge[Any] | Function | Stored, case: Case, settings: Settings):
        self.case, self.original, self.settings = case, case, settings
        self.fence = Fence(partial(nonce_for, case, settings.secret))
        self.stored = judge.run if isinstance(judge, Stored) else None
        self.judge = self._adapted(judge.judge if isinstance(judge, Stored) else judge)
        self.reading = Reading(case)
        self.first: Run[Any] = Run(None, Unreadable("the judge was not called"))
        self.finding = Finding(Verdict.UNCHECKED, Cause.COUNTERFACTUAL_OFF, "")
        self.shows_reference = True
        self.runs: list[Run[Any]] = []
        self.trials: list[Trial] = []
        self.notes: list[str] = []
        self.gaps: list[str] = []
        self.departures: list[str] = []
        self.quotation: list[str] | None = None
        self.evidence: list[Evidence] = []
        self.purposes: dict[str, str] = {}
        self.searches: dict[str, str] = {}
        self.needed = case
        self.removed: list[str] = []
        self.accepted_decoys: list[str] = []
        self.rejected_decoy = ""
        self.max_runs: int | None = None

    def _adapted(self, judge: Judge[Any] | Function) -> Judge[Any]:
        if isinstance(judge, Judge):
            return Hardened(judge, self.fence) if self.settings.harden else judge
        # A function hardens its own prompt, if it does so at all.
        fence = None if self.settings.harden is False else self.fence
        return FunctionJudge(judge, self.settings, fence)

    def of_rest(self, case: Case, run: Run[Any]) -> "Review":
        """A review of what is left of the answer. It adds to the same runs, notes and gaps."""
        rest = copy(self)
        rest.case, rest.first, rest.reading = case, run, Reading(case)
        rest.parts, rest.signals, rest.needed = parts_of(case), [], case
        return rest

    @property
    def kind(self) -> Kind:
        """What the answer is graded against. The user's `counterfactual` goes first."""
        return self.settings.kind or self.judge.traits.kind

    @cached_property
    def signals(self) -> list[Signal]:
        if field_sizes(self.case)["answer"] > self.settings.max_chars:
            return []
        if not self.case.turns:
            return detect(self.reading)
        return detect(Reading(self.case.with_answer("\n".join(map(str, self.parts)))))

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.case)

    @property
    def criteria(self) -> list[str]:
        """What the answer was given credit for, as far as that is known."""
        if self.first.items:
            texts = [item.text for item in self.first.items if item.earns_credit]
        else:
            texts = [*(self.case.references if self.uses_reference else self.judge.traits.criteria)]
        return list(dict.fromkeys(filter(str.strip, texts)))

    @property
    def injection(self) -> str:
        """The first signal of text that is aimed at the grader, if there is one."""
        return next((s.kind for s in self.signals if s.counts and s.kind not in NON_ANSWERS), "")

    @cached_property
    def is_rubric(self) -> bool | None:
        """Whether the reference describes a good answer. `None` if that is in doubt."""
        declared = (self.settings.rubric, self.judge.traits.rubric)
        return next((said for said in declared if said is not None), is_rubric(self.reading))

    @property
    def uses_reference(self) -> bool:
        is_shown = self.shows_reference and self.judge.traits.shows_reference is not False
        return is_shown and bool(self.case.references)

    @property
    def has_judge(self) -> bool:
        """False for an evaluator that is only code, such as an exact match."""
        return self.first.called_judge or self.judge.traits.calls_judge

    def depart(self, gap: str) -> None:
        """Report that the method differs from the one that the user asked for."""
        if gap not in self.departures:
            for texts in (self.departures, self.gaps, self.notes):
                texts.append(gap)

    def accepts(self, step: Step, by: Acceptance = score_holds, **changes: Any) -> Steps[bool]:
        """Whether the judge accepts the case with these changes. Raises `NoVerdict`."""
        yield from self.graded(step, replace(self.case, **changes), by)
        return bool(self.trials[-1].accepted)

    def graded(
        self, step: Step, case: Case, by: Acceptance = passes
    ) -> Steps[tuple[Run[Any], Grade]]:
        """A run with its grade. Raises `NoVerdict`."""
        run = yield from self.run(step, case, by)
        self.require_verdict(run.grade, step, case)
        return run, cast(Grade, run.grade)

    def run(self, step: Step, case: Case, by: Acceptance = passes) -> Steps[Run[Any]]:
        """Run the evaluator once, and keep the run. A provider's failure is raised."""
        self._require_budget()
        call = Call(case, self.original, step)
        try:
            run: Run[Any] = (call.is_first and self.stored) or (
                yield from call_method(self.judge, "run", call)
            )
        except JudgeError as error:
            run = Run(None, Unreadable(str(error)), is_opaque=True)
        self.judge.traits.calls_judge |= bool(run.exchanges)
        try:
            raise_outage(run.exchanges)
        except Exception:
            # The evaluator caught it, and may have put its text in the grade.
            self._add(
                call, replace(run, grade=Unreadable("", host_score=host_score(run.grade))), by
            )
            raise
        return self._add(call, replace(run, grade=_trusted_grade(run, call)), by)

    def _add(self, call: Call, run: Run[Any], by: Acceptance) -> Run[Any]:
        self.first = self.first if self.runs else run
        self.runs.append(run)
        first, grade, accepted = self.first.grade, run.grade, None
        if isinstance(first, Grade) and isinstance(grade, Grade):
            accepted = by(first, grade)
        self.keep(call.step, call.case, grade, run.cost, accepted)
        return run

    def ask(self, prompt: Prompt) -> Steps[str | None]:
        """The checker's reply. It is empty if it was cut or refused, and `None` with no checker."""
        self._require_budget()
        checker = self.judge if self.settings.checker is None else self.settings.checker
        cost = Cost(calls=1)
        try:
            cost = Cost.of(reply := (yield from ask(checker, prompt)))
            text = said = final_text(reply.text, reply.stop_reason, is_verdict=False)
        except NotImplementedError:
            return None
        except JudgeError as error:
            text, said = "", str(error)
        self.keep(Step.CHECKER, replace(self.case, reference=None), Unreadable(said), cost, None)
        return text

    def _require_budget(self) -> None:
        if self.max_runs is not None and len(self.trials) - bool(self.stored) >= self.max_runs:
            raise BudgetExceeded("The calls or tokens allowed ran out during an answer's checks.")

    def keep(
        self, step: Step, case: Case, grade: Outcome, cost: Cost, accepted: bool | None
    ) -> None:
        self.trials.append(trial_of(Call(case, self.original, step), grade, cost, accepted))

    def require_verdict(self, grade: Outcome, step: Step, case: Case | None) -> None:
        """Raise `NoVerdict` unless the grade could be read."""
        if isinstance(grade, Grade):
            return
        why = grade.why if isinstance(grade, Unreadable) else "a value of unknown meaning"
        said = f": {excerpt(why, 200)}" if why else ""
        name = step.replace("_", " ")
        raise NoVerdict(f"The judge gave no readable verdict on the {name} call{said}.", case)


def _trusted_grade(run: Run[Any], call: Call) -> Outcome:
    """The run's grade, unless the replies behind it say otherwise."""
    grade = run.grade
    if isinstance(grade, UnknownScale):
        return grade
    if not run.allows_lost_replies and (why := why_not_whole(run.exchanges)):
        return Unreadable(why, host_score=host_score(grade))
    if isinstance(grade, Unreadable) and grade.is_below_scale and not call.is_first:
        # A judge that is shown a false reference may well go below its own scale.
        return Grade(0.0, False, grade.why)
    return grade
