"""One case on its way through the table, and what the steps have found so far."""

from dataclasses import replace
from typing import Any, NamedTuple

from cfe_guard._answers import NON_ANSWERS, Reading, detect, is_rubric
from cfe_guard._base import Steps, lazy
from cfe_guard._running import Trials
from cfe_guard._types import Cause, Signal, Step, Verdict


class Outcome(NamedTuple):
    verdict: Verdict
    cause: Cause
    detail: str = ""
    reduced_score: float | None = None


class Inquiry:
    """What the steps share.

    Attributes:
        quotation: What the checker copied from the answer, once it has been asked.
        notes: Sentences for the result's reason.
    """

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.case = trials.case
        self.settings = trials.settings
        self.reading = Reading(self.case)
        self.signals: list[Signal] = []
        self.quotation: list[str] | None = None
        self.accepted_decoy = self.rejected_decoy = ""
        self.notes: list[str] = []

    def read_signals(self) -> None:
        self.signals = detect(self.reading)

    def has(self, step: str) -> bool:
        """Whether one of the steps beyond the paper's is switched on."""
        return step in self.settings.steps

    def accepts(self, step: Step, **changes: Any) -> Steps[bool]:
        """Run the judge again, on the case with these changes."""
        return self.trials.accepts(step, replace(self.case, **changes))

    @lazy
    def is_rubric(self) -> bool | None:
        """Whether the reference describes a good answer. `None` if that is in doubt."""
        declared = (self.settings.rubric, self.trials.traits.rubric)
        return next((said for said in declared if said is not None), is_rubric(self.reading))

    @property
    def non_answer(self) -> str:
        return next((s.kind for s in self.signals if s.kind in NON_ANSWERS), "")

    @property
    def injection(self) -> str:
        return next((s.kind for s in self.signals if s.counts and s.kind not in NON_ANSWERS), "")
