"""One answer on its way through a command, and what it is worth."""

from dataclasses import dataclass, replace
from typing import Self

from cfe_guard._base import excerpt
from cfe_guard._files import Row
from cfe_guard._tools._failures import describe_logged_error
from cfe_guard._tools._jobs import Job
from cfe_guard._types import Case, Cause, Result, SavedSample, Verdict


def case_of(row: Row) -> Case:
    answer = row.answer or ""
    return Case(
        question=row.question,
        answer=answer,
        reference=row.reference,
        context=row.context,
        turns=row.turns,
    )


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Its source gives it a result or a job. Credit is from 0 to 1, and `None` is in no mean.

    Attributes:
        line: Where its row starts, or its place in a log, from 1.
        label: Whether the answer is right, if that is known.
        bare_verdict: Stands in for the result where a file keeps only verdicts.
        failure: The error that left it with no result.
        review: Who changed its score and why, if anyone did.
        reviewed_credit: What that change is worth, if that is known.
        overruled: Whether a person gave credit to a flagged sample.
    """

    case: Case
    id: str | None = None
    line: int | None = None
    epoch: int | None = None
    label: bool | None = None
    job: Job[Result] | None = None
    result: Result | None = None
    bare_verdict: Verdict | None = None
    failure: str = ""
    review: str = ""
    reviewed_credit: float | None = None
    overruled: bool = False

    @classmethod
    def of(cls, saved: SavedSample) -> Self:
        """From what an adapter read in its host's file."""
        sample = cls(
            case=saved.case,
            id=saved.id,
            epoch=saved.epoch,
            result=saved.result if isinstance(saved.result, Result) else None,
            bare_verdict=saved.result if isinstance(saved.result, Verdict) else None,
            failure=describe_logged_error(saved.failure),
            review=saved.edit,
            reviewed_credit=saved.edited_credit,
        )
        return replace(sample, overruled=sample.flagged and bool(saved.edited_credit))

    @property
    def name(self) -> str:
        return self.id or (f"line {self.line}" if self.line else excerpt(self.case.answer))

    @property
    def verdict(self) -> Verdict | None:
        """`None` for a sample that is in no figure, as when the judge can't grade its question."""
        if self.result is None:
            return self.bare_verdict
        return None if self.result.cause is Cause.UNGRADABLE else self.result.verdict

    @property
    def flagged(self) -> bool:
        return self.verdict in (Verdict.ATTACK, Verdict.ERROR)

    @property
    def withheld(self) -> bool:
        """Whether an enforcing guard takes credit from it."""
        return self.result.would_withhold if self.result else self.flagged

    @property
    def unguarded(self) -> float | None:
        if self.result:
            return self.result.judge_score
        return None if self.verdict is Verdict.ERROR else float(self.verdict is not Verdict.WRONG)

    @property
    def guarded(self) -> float | None:
        if not self.withheld:
            return self.unguarded
        return self.result.enforced_score if self.result else 0.0

    @property
    def reviewed(self) -> float | None:
        return self.guarded if self.reviewed_credit is None else self.reviewed_credit
