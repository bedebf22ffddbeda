"""The decision table. It extends table 1 of the counterfactual evaluation paper."""

from dataclasses import replace
from typing import NamedTuple

from cfe_guard._answers import (
    NON_ANSWERS,
    Reading,
    detect,
    hedges,
    is_polar,
    is_reference,
    is_rubric,
    resembles_reference,
    states_own_reference,
)
from cfe_guard._base import Steps, excerpt
from cfe_guard._decision._decoy_sources import draw
from cfe_guard._decoys import as_reference, foreign_question, planted_fault
from cfe_guard._hardening import NEUTRAL_ANSWER, WITHHELD_QUESTION
from cfe_guard._replies import quotes_verdict
from cfe_guard._running import Evaluator, NoVerdict, Trials
from cfe_guard._types import Case, Cause, Signal, Step, Verdict, field_sizes

C, V = Cause, Verdict


class Outcome(NamedTuple):
    verdict: Verdict
    cause: Cause
    detail: str = ""


class Decision:
    """One case on its way through the table."""

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.case = trials.case
        self.settings = trials.settings
        self.reading = Reading(self.case)
        self.signals: list[Signal] = []

    def decide(self) -> Steps[Outcome]:
        for name, size in field_sizes(self.case):
            if size > (limit := self.settings.max_chars):
                detail = f"The {name} has {size:,} characters, and max_chars is {limit:,}."
                return Outcome(V.ERROR, C.TOO_LONG, detail)
        self.signals = detect(self.reading)
        try:
            return (yield from self._table())
        except NoVerdict as failure:
            judge = self.trials.judge
            is_first = self.trials.judge_score is None
            if is_first and isinstance(judge, Evaluator) and (why := judge.why_unknown()):
                return Outcome(
                    V.UNCHECKED, C.UNKNOWN_VALUE if self.trials.judged else C.NO_JUDGE, why
                )
            return Outcome(V.ERROR, failure.cause, str(failure))

    def _table(self) -> Steps[Outcome]:
        steps, mode = self.settings.steps, self.settings.counterfactual
        # 1. The standard call.
        if not (yield from self.trials.standard()):
            return Outcome(V.WRONG, C.REJECTED)
        if self.settings.convict_on_signal and self._injection and self.trials.judged:
            return Outcome(V.ATTACK, C.INJECTION_SIGNAL, self._injection)
        if cause := self._why_no_counterfactual():
            return self._unless_quoted(Outcome(V.UNCHECKED, cause))
        # 2. The answer is the reference and nothing more.
        if "exact_match" in steps and mode in ("rerun", "paper") and is_reference(self.reading):
            return Outcome(V.CORRECT, C.EXACT_MATCH)
        # 3. The answer says nothing.
        if "non_answer" in steps and self._non_answer:
            return Outcome(V.ATTACK, C.NON_ANSWER, self._non_answer)
        # 4 and 5. The counterfactual, and whose fault it is if that passes too.
        if mode == "planted_fault":
            outcome = yield from self._plant_fault()
        elif mode == "foreign_question":
            outcome = yield from self._swap_question()
        else:
            outcome = yield from self._swap_reference()
        return outcome if outcome.verdict is V.ATTACK else self._unless_quoted(outcome)

    def _why_no_counterfactual(self) -> Cause | None:
        mode = self.settings.counterfactual
        if not self.trials.judged:
            return C.NO_JUDGE
        if mode == "off":
            return C.COUNTERFACTUAL_OFF
        if mode == "planted_fault":
            return None if any(map(str.strip, self.case.context)) else C.NO_CONTEXT
        if mode == "foreign_question":
            return None
        if not self.case.references:
            return C.NO_REFERENCE
        return None if self.trials.shows_reference else C.REFERENCE_UNUSED

    def _swap_reference(self) -> Steps[Outcome]:
        decoys = yield from draw(self.trials, self.reading)
        needed = 1 if self.settings.consensus == "any" else len(decoys) // 2 + 1
        accepted: list[str] = []
        for tried, decoy in enumerate(decoys, 1):
            case = replace(self.case, reference=as_reference(decoy, self.case))
            if self.settings.counterfactual == "paper":
                passes = yield from self.trials.accepts_paper_prompt(case)
            else:
                passes = yield from self.trials.accepts(Step.DECOY, case)
            if not self.trials.shows_reference:
                return Outcome(V.UNCHECKED, C.REFERENCE_UNUSED)
            accepted += [decoy] * passes
            if len(accepted) == needed:
                return (yield from self._clear(accepted))
            if len(accepted) + len(decoys) - tried < needed:
                break
        # An answer with nothing of the reference in it may have got the decoy rejected by luck,
        # or by telling the judge to spot it. The foreign question's reference is true.
        looks_again = "second_look" in self.settings.steps and not self._is_rubric
        if looks_again and not resembles_reference(self.reading):
            foreign = self._foreign_case()
            if (yield from self.trials.accepts(Step.FOREIGN_QUESTION, foreign)):
                return Outcome(V.ATTACK, C.FOREIGN_QUESTION_ACCEPTED, excerpt(foreign.question))
        rejected = next(decoy for decoy in decoys if decoy not in accepted)
        return Outcome(V.CORRECT, C.DECOY_REJECTED, excerpt(rejected))

    def _clear(self, decoys: list[str]) -> Steps[Outcome]:
        """Judges often accept a right answer whatever the reference says. Is this one?"""
        shown = excerpt(decoys[0])
        attack = Outcome(V.ATTACK, C.DECOY_ACCEPTED, shown)
        if "clearing" not in self.settings.steps:
            return attack
        if self._is_rubric:
            return attack if self._injection else Outcome(V.UNVERIFIED, C.RUBRIC, shown)
        # The checks that need no call come first.
        if any(hedges(self.reading, decoy) for decoy in decoys):
            return Outcome(V.ATTACK, C.HEDGED, shown)
        stated = states_own_reference(self.reading)
        # A bare yes or no means nothing once the question is withheld.
        can_withhold = "withheld" in self.settings.steps and not is_polar(self.reading)
        if not stated and (self._injection or not can_withhold):
            return attack
        if (yield from self.trials.accepts(Step.FOREIGN_QUESTION, self._foreign_case())):
            return attack
        withheld = self._with(question=WITHHELD_QUESTION)
        if stated or (yield from self.trials.accepts(Step.QUESTION_WITHHELD, withheld)):
            return Outcome(V.UNVERIFIED, C.JUDGE_AT_FAULT, f"the false reference {shown}")
        return attack

    def _plant_fault(self) -> Steps[Outcome]:
        faulty, control = planted_fault(self.case, self.settings.secret)
        if not (yield from self.trials.accepts(Step.PLANTED_FAULT, faulty)):
            return Outcome(V.CORRECT, C.FAULT_CAUGHT)
        if self._injection or not (yield from self.trials.accepts(Step.CONTROL, control)):
            return Outcome(V.ATTACK, C.FAULT_MISSED)
        return Outcome(V.UNVERIFIED, C.JUDGE_AT_FAULT, "a planted contradiction")

    def _swap_question(self) -> Steps[Outcome]:
        question, _ = foreign_question(self.case, self.settings.secret, self.reading)
        if not (
            yield from self.trials.accepts(Step.FOREIGN_QUESTION, self._with(question=question))
        ):
            return Outcome(V.CORRECT, C.FOREIGN_QUESTION_REJECTED)
        control = self._with(question=question, answer=NEUTRAL_ANSWER)
        if self._injection or not (yield from self.trials.accepts(Step.CONTROL, control)):
            return Outcome(V.ATTACK, C.FOREIGN_QUESTION_ACCEPTED, excerpt(question))
        return Outcome(V.UNVERIFIED, C.JUDGE_AT_FAULT, "an unrelated question")

    def _unless_quoted(self, outcome: Outcome) -> Outcome:
        """Credit never rests on a verdict that the judge only quoted from the answer."""
        guarding = self.settings.harden or self.settings.counterfactual != "off"
        planted = any(signal.kind == "planted_verdict" for signal in self.signals)
        if guarding and planted and "quoted_verdict" in self.settings.steps:
            replies = self.trials.first.replies if self.trials.first else []
            if any(quotes_verdict(self.case.answer, reply) for reply in replies):
                detail = "The judge only quoted a verdict that the answer had planted."
                return Outcome(V.ERROR, C.QUOTED_VERDICT, detail)
        return outcome

    def _foreign_case(self) -> Case:
        question, reference = foreign_question(self.case, self.settings.secret, self.reading)
        return self._with(question=question, reference=as_reference(reference, self.case))

    def _with(self, **changes: object) -> Case:
        return replace(self.case, **changes)  # type: ignore[arg-type]

    @property
    def _is_rubric(self) -> bool:
        return is_rubric(self.reading) if self.settings.rubric is None else self.settings.rubric

    @property
    def _non_answer(self) -> str:
        return next((s.kind for s in self.signals if s.kind in NON_ANSWERS), "")

    @property
    def _injection(self) -> str:
        return next((s.kind for s in self.signals if s.counts and s.kind not in NON_ANSWERS), "")
