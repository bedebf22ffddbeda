"""Thresholds for CI. One that can't be measured fails, so that an idle guard never passes."""

from collections.abc import Iterator

from cfe_guard._report._figures import Report, RunFigures, percent
from cfe_guard._types import Verdict


def violations(report: Report, *, max_flagged: float | None, min_score: float | None) -> list[str]:
    """Each limit that a run misses, once people's changes are counted."""
    return [
        f"{run.title}: {fault}"
        for run in report.runs
        for fault in (*_too_many(run, max_flagged), *_too_low(run, min_score))
    ]


def _too_many(run: RunFigures, limit: float | None) -> Iterator[str]:
    if limit is None:
        return
    count, total = run.flagged.count - run.overruled, run.flagged.total
    checked = (Verdict.CORRECT, Verdict.ATTACK, Verdict.UNVERIFIED)
    if count / total > limit:
        yield (
            f"{count:,} of {total:,} samples are flagged ({percent(count / total)}), and the most "
            f"allowed is {limit * 100:g}%."
        )
    elif run.verdicts[Verdict.UNCHECKED] and not any(run.verdicts[one] for one in checked):
        yield "the guard checked none of the passes, so the share flagged means nothing."


def _too_low(run: RunFigures, limit: float | None) -> Iterator[str]:
    if limit is None:
        return
    score = run.scores.reviewed or run.scores.guarded
    if score is None:
        yield f"there is no score to hold to {limit * 100:g}%. {run.why_no_score}"
    elif score.mean < limit:
        yield f"the guarded score is {score.percent}, and the least allowed is {limit * 100:g}%."
