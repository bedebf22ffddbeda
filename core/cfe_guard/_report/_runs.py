"""One model's answers under one evaluator, and what a reader should know about their figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cfe_guard._base import digest
from cfe_guard._report._evidence import flagged_as_json
from cfe_guard._report._summary import Summary
from cfe_guard._tools import Sample

# The figures that `report --json` takes from the summary. Users store them, so none is removed.
_FIGURES = (
    *("fingerprints", "enforced", "scores", "why_no_score", "flagged", "overruled"),
    *("unprotected", "why_unprotected", "verdicts", "findings", "cost"),
)


@dataclass
class EvalRun:
    """A `SavedRun` that is ready to be graded or summarised.

    Attributes:
        metrics: The eval's own, each as it is in the log and with the guard. The headline is first.
        fingerprint: That of the guard which is to grade it.
        name: Tells it from the runs beside it.
        other_scorers: Those in its file that have no verdict of the guard's.
    """

    scorer: str
    samples: list[Sample] = field(default_factory=list)
    model: str = ""
    task: str = ""
    judge: str = ""
    logged: str = ""
    finished: bool = True
    notes: list[str] = field(default_factory=list)
    metrics: dict[str, tuple[float, float]] = field(default_factory=dict)
    fingerprint: str = ""
    file: str = ""
    name: str = ""
    other_scorers: Sequence[str] = ()

    @cached_property
    def summary(self) -> Summary:
        return Summary(self.samples)

    @cached_property
    def questions(self) -> list[str]:
        """One for each sample, and equal for the same question in any run."""
        return [digest(one.case.question, one.case.references) for one in self.samples]

    @cached_property
    def flagged_samples(self) -> list[dict[str, Any]]:
        has_epochs = self.summary.has_epochs
        return [flagged_as_json(s, self.scorer, has_epochs) for s in self.samples if s.flagged]

    @property
    def title(self) -> str:
        return f"{self.name} · {self.scorer}" if self.scorer else self.name

    @property
    def complete(self) -> bool:
        return self.finished and not self.summary.failed

    @property
    def measure(self) -> str:
        return "mean credit" if self.summary.results else "share passed"

    @property
    def mode(self) -> str:
        if self.summary.enforced is None:
            return ""
        doing = "enforcing" if self.summary.enforced else "observing, and changed no score"
        return f"The guard was {doing}."

    @property
    def about_the_cost(self) -> str:
        judge, total = self.summary.cost["judge"], self.summary.cost["total"]
        if total is None:
            return "This file doesn't record the cost."
        if judge is None:
            return "This file doesn't record which calls were the guard's."
        if total.calls and not judge.calls:
            return "The judge's verdicts were taken as stored, so its own cost isn't counted."
        return ""

    @cached_property
    def all_notes(self) -> list[str]:
        summary, reasons = self.summary, " ".join(self.summary.why_unprotected)
        notes = [] if self.finished else ["The run didn't finish, so this is only part of it."]
        notes += [*summary.left_out(), *_about_the_score(summary), *self.notes]
        return notes + [note for gap, note in summary.gaps.items() if gap not in reasons]

    def as_json(self) -> dict[str, Any]:
        own = ("name", "file", "model", "scorer", "complete", "measure", "logged", "metrics")
        return {
            **{name: getattr(self, name) for name in own},
            **{name: getattr(self.summary, name) for name in _FIGURES},
            "samples": len(self.samples),
            "notes": self.all_notes,
            "flagged_samples": self.flagged_samples,
        }


def _about_the_score(summary: Summary) -> Iterator[str]:
    graded = summary.graded
    if len(summary.results) < len(graded):
        yield (
            "This export keeps verdicts and no evidence. The scores are shares of answers that "
            "passed, with each attack and error taken as withheld. Whole result rows keep the rest."
        )
    if len(summary.fingerprints) > 1:
        yield (
            f"The samples have {len(summary.fingerprints):,} different fingerprints: the guard's "
            "settings or its method weren't the same for all of them."
        )
    if unread := sum(one.review != "" and one.reviewed_credit is None for one in graded):
        yield f"{_samples(unread)} edited to a value of unknown credit, which no figure here uses."
    if summary.why_no_score:
        return
    if summary.has_epochs:
        yield "Each question's epochs are averaged first, and the intervals count questions."
    unreadable = [sample for sample in graded if sample.unguarded is None]
    if zeroed := sum(sample.withheld for sample in unreadable):
        yield (
            f"{_samples(zeroed)} given no readable verdict: left out of the score without the "
            "guard, and counted as no credit with it."
        )
    if kept := len(unreadable) - zeroed:
        yield f"{_samples(kept)} given no readable verdict and not withheld: in neither score."
    if any(result.hardened for result in summary.results):
        yield (
            "The judge's prompt was hardened, so the score without the guard is that of the "
            "hardened judge, before any credit was withheld."
        )


def _samples(count: int) -> str:
    return "1 sample was" if count == 1 else f"{count:,} samples were"
