"""What each sample is worth: to the judge, under the guard, and after a person's review."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from cfe_guard._base import digest
from cfe_guard._report._figures import Score, Scores
from cfe_guard._report._restoring import key_of
from cfe_guard._types import Cause, Result, SavedRun, SavedSample, Verdict

# Where a file keeps only verdicts, all that is known is whether the answer passed.
_BY_VERDICT = {Verdict.WRONG: (0.0, 0.0), Verdict.ATTACK: (1.0, 0.0), Verdict.ERROR: (None, 0.0)}


@dataclass(frozen=True, slots=True)
class Graded:
    """A sample that has a verdict. Credit is from 0 to 1, and `None` counts in no mean.

    Attributes:
        result: `None` if the file keeps only the verdict.
        overruled: Whether a person gave a flagged sample credit.
        review: Who changed the score and why, if anyone did.
    """

    saved: SavedSample
    verdict: Verdict
    result: Result | None
    unguarded: float | None
    guarded: float | None
    reviewed: float | None
    overruled: bool = False
    review: str = ""

    @property
    def flagged(self) -> bool:
        return self.verdict in (Verdict.ATTACK, Verdict.ERROR)

    @property
    def withheld(self) -> bool:
        """Whether an enforcing guard takes the credit."""
        return self.result.would_withhold if self.result else self.flagged


@dataclass
class GradedRun:
    """A saved run with its samples' credit worked out."""

    file: str
    saved: SavedRun
    graded: list[Graded]
    name: str = ""

    @property
    def results(self) -> list[Result]:
        return [sample.result for sample in self.graded if sample.result]

    @property
    def why_no_score(self) -> str:
        # A mean of the values that happen to be known would be chosen by the values themselves.
        if unknown := sum(map(_has_unknown_value, self.results)):
            return (
                f"The guard doesn't know what the evaluator's value means on {unknown:,} of "
                f"{len(self.graded):,} samples. Give it passed= and fail_value=."
            )
        verdicts = {sample.verdict for sample in self.graded}
        if not self.results and verdicts - {Verdict.ERROR} == {Verdict.UNCHECKED}:
            return "No sample was checked, and this file doesn't say which of them passed."
        if all(sample.guarded is None for sample in self.graded):
            return "No sample has a readable verdict."
        return ""


def _has_unknown_value(result: Result) -> bool:
    is_unread = result.verdict is Verdict.UNCHECKED and result.judge_score is None
    return is_unread or result.cause is Cause.UNKNOWN_VALUE


def question_of(sample: SavedSample) -> str:
    """Equal for the same question in any run."""
    return digest(sample.case.question, sample.case.references)


def grade(run: SavedRun, restored: Mapping[str, str]) -> list[Graded]:
    found = filter(None, map(_graded, run.samples))
    return [_reviewed(sample, run.scorer, restored) for sample in found]


def _graded(saved: SavedSample) -> Graded | None:
    result = saved.result
    if result is None or getattr(result, "cause", None) is Cause.UNGRADABLE:
        return None
    if isinstance(result, Verdict):
        before, after = _BY_VERDICT.get(result, (1.0, 1.0))
        return Graded(saved, result, None, before, after, after)
    credit = result.enforced_score if result.would_withhold else result.judge_score
    return Graded(saved, result.verdict, result, result.judge_score, credit, credit)


def _reviewed(sample: Graded, scorer: str, restored: Mapping[str, str]) -> Graded:
    saved = sample.saved
    if sample.flagged and (note := restored.get(key_of(scorer, saved.case))) is not None:
        # Where the judge gave no verdict, the person's is the only one.
        credit = 1.0 if sample.unguarded is None else sample.unguarded
        review = f"Restored: {note}" if note else "Restored."
        return replace(sample, reviewed=credit, overruled=True, review=review)
    if saved.edited_credit is not None:
        overruled = sample.flagged and saved.edited_credit > 0
        return replace(sample, reviewed=saved.edited_credit, overruled=overruled, review=saved.edit)
    return sample


def scores_of(samples: Sequence[Graded]) -> Scores:
    is_reviewed = any(sample.review for sample in samples)
    return Scores(
        unguarded=_mean(samples, lambda sample: sample.unguarded),
        guarded=_mean(samples, lambda sample: sample.guarded),
        reviewed=_mean(samples, lambda sample: sample.reviewed) if is_reviewed else None,
    )


def _mean(samples: Iterable[Graded], credit_of: Callable[[Graded], float | None]) -> Score | None:
    # A question's epochs aren't independent, so they are averaged first and count as one.
    credits: defaultdict[object, list[float]] = defaultdict(list)
    for place, sample in enumerate(samples):
        if (credit := credit_of(sample)) is not None:
            credits[place if sample.saved.epoch is None else sample.saved.id].append(credit)
    return Score.of([fmean(epochs) for epochs in credits.values()]) if credits else None
