"""The report, as `--json` writes it. Users store these, so fields are only ever added."""

from collections.abc import Sequence
from math import fsum
from typing import Literal, Self

from pydantic import BaseModel

from cfe_guard._tools import Rate, wilson
from cfe_guard._types import Cause, Result, Step, Trial, Verdict

SCHEMA_VERSION = 1


def percent(share: float) -> str:
    """To one decimal, and never rounded to none or to all."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def outcome_of(trial: Trial) -> str:
    if trial.step is Step.CHECKER:
        return "asked"
    if trial.score is None:
        return "no verdict"
    outcome = "accepted" if trial.accepted else "rejected"
    return outcome if trial.score in (0, 1) else f"{outcome}, {trial.score:.2f}"


class Score(BaseModel):
    """The mean credit of `total` questions, with its 95% interval."""

    mean: float
    low: float
    high: float
    total: int

    @classmethod
    def of(cls, credits: Sequence[float]) -> Self:
        # Partial credit varies less than all-or-nothing credit, so the interval errs wide.
        earned, total = fsum(credits), len(credits)
        low, high = wilson(earned, total)
        return cls(mean=round(earned / total, 9), low=low, high=high, total=total)

    @property
    def percent(self) -> str:
        return percent(self.mean)

    @property
    def interval(self) -> str:
        return f"{percent(self.low)[:-1]}–{percent(self.high)}"


class Scores(BaseModel):
    """Each is `None` where there is nothing to take a mean of."""

    unguarded: Score | None = None
    guarded: Score | None = None
    reviewed: Score | None = None
    """The guarded score with people's changes, if there are any."""

    def named(self) -> dict[str, Score]:
        names = ("Without the guard", "With the guard", "After review")
        scores = (self.unguarded, self.guarded, self.reviewed)
        return {name: score for name, score in zip(names, scores, strict=True) if score}


class Spend(BaseModel):
    calls: int
    input_tokens: int
    output_tokens: int

    @property
    def tokens(self) -> str:
        """A judge that reports no usage is stored with zeros."""
        total = self.input_tokens + self.output_tokens
        return "not reported" if self.calls and not total else f"{total:,}"


class Cost(BaseModel):
    """`judge` is the first call on each sample, and `guard` the rest. `None` is not recorded."""

    judge: Spend | None = None
    guard: Spend | None = None
    total: Spend | None = None

    def named(self) -> dict[str, Spend]:
        spends = {"The judge's own": self.judge, "The guard's": self.guard, "In all": self.total}
        return {name: spend for name, spend in spends.items() if spend}

    @property
    def remark(self) -> str:
        if self.total is None:
            return "This file doesn't record the cost."
        if self.judge is None:
            return "This file doesn't record which calls were the guard's."
        if self.total.calls and not self.judge.calls:
            return "The judge's verdicts were taken as stored, so its own cost isn't counted."
        return ""


class Finding(BaseModel):
    """How many samples had one verdict for one cause."""

    verdict: Verdict
    cause: Cause | None
    count: int


class Flagged(BaseModel):
    """A sample with the verdict `attack` or `error`."""

    key: str
    id: str
    epoch: int | None
    question: str
    answer: str
    references: list[str]
    verdict: Verdict
    credit: str
    """What became of the credit, in plain words."""
    overruled: bool
    review: str
    result: Result | None

    @property
    def label(self) -> str:
        return self.id if self.epoch is None else f"{self.id}, epoch {self.epoch}"

    @property
    def cause(self) -> str:
        return self.result.cause.value if self.result else ""

    def changed_in(self, trial: Trial) -> list[tuple[str, str]]:
        """What the judge was shown in place of the sample's own text."""
        given = [trial.reference] if isinstance(trial.reference, str) else trial.reference or []
        references = [text for text in given if text.strip()]
        is_own = trial.step in (Step.STANDARD, Step.CHECKER) or references == self.references
        reference = "" if is_own else "\n".join(references)
        texts = {"Question": trial.question, "Reference": reference, "Answer": trial.answer}
        return [(name, text) for name, text in texts.items() if text]


class RunFigures(BaseModel):
    """One model's answers under one evaluator."""

    name: str
    file: str
    model: str
    scorer: str
    fingerprints: list[str]
    """The commonest first."""
    enforced: bool | None
    """`None` if the file doesn't show it, as when no credit was at stake."""
    complete: bool
    """False if the run stopped early, or a sample failed."""
    samples: int
    measure: Literal["mean credit", "share passed"]
    scores: Scores
    why_no_score: str
    logged: str
    flagged: Rate
    overruled: int
    unprotected: Rate
    why_unprotected: dict[str, int]
    verdicts: dict[Verdict, int]
    findings: list[Finding]
    cost: Cost
    notes: list[str]
    flagged_samples: list[Flagged]

    @property
    def title(self) -> str:
        return f"{self.name} · {self.scorer}" if self.scorer else self.name

    @property
    def mode(self) -> str:
        return {
            True: "The guard was enforcing.",
            False: "The guard was observing, and changed no score.",
            None: "",
        }[self.enforced]


class Place(BaseModel):
    """One run in a ranking. Equal scores share a rank."""

    name: str
    scores: Scores
    ranks: list[int]
    """Without the guard, with it, and after review if any of the runs had one."""


class Ranking(BaseModel):
    """Runs that compare, best first under the guard."""

    scorer: str
    questions: int
    changed: bool
    summary: str
    places: list[Place]
    notes: list[str]


class Report(BaseModel):
    schema_version: int = SCHEMA_VERSION
    runs: list[RunFigures]
    rankings: list[Ranking]
    not_ranked: list[str]
    """Why some runs don't compare."""
    warnings: list[str]
