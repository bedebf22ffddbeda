"""One run's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cfe_guard._base import encodable
from cfe_guard._report._credit import Graded, GradedRun, scores_of
from cfe_guard._report._figures import Cost, Finding, Flagged, RunFigures, Scores, Spend
from cfe_guard._report._restoring import key_of
from cfe_guard._tools import Rate, describe_logged_error, one_line
from cfe_guard._types import Result, Verdict

_SPENT = ("calls", "input_tokens", "output_tokens")


def figures_of(run: GradedRun) -> RunFigures:
    saved, graded, results = run.saved, run.graded, run.results
    has_epochs = any((sample.epoch or 1) > 1 for sample in saved.samples)
    flagged = [_flagged(one, saved.scorer, has_epochs) for one in graded if one.flagged]
    unprotected = Counter(filter(None, map(_why_unprotected, graded)))
    verdicts = Counter(sample.verdict for sample in graded)
    withheld = [result.withheld for result in results if result.would_withhold]
    why_no_score = run.why_no_score
    return RunFigures(
        name=run.name,
        file=run.file,
        model=saved.model,
        scorer=saved.scorer,
        fingerprints=fingerprints_of(run),
        enforced=all(withheld) if len(set(withheld)) == 1 else None,
        complete=saved.finished and not any(sample.failure for sample in saved.samples),
        samples=len(saved.samples),
        measure="mean credit" if results else "share passed",
        scores=Scores() if why_no_score else scores_of(graded),
        why_no_score=why_no_score,
        logged=saved.logged,
        flagged=Rate(count=len(flagged), total=len(graded)),
        overruled=sum(sample.overruled for sample in flagged),
        unprotected=Rate(count=unprotected.total(), total=len(graded)),
        why_unprotected=dict(unprotected.most_common()),
        verdicts={verdict: verdicts[verdict] for verdict in Verdict},
        findings=_findings(graded),
        cost=_cost(results),
        notes=[*_left_out(run), *_about_the_score(run, has_epochs), *saved.notes, *_gaps(graded)],
        flagged_samples=flagged,
    )


def fingerprints_of(run: GradedRun) -> list[str]:
    """A gap changes a result's fingerprint, so results with none speak for the settings."""
    whole = [result for result in run.results if not result.gaps]
    counts = Counter(result.fingerprint for result in whole or run.results)
    return [fingerprint for fingerprint, _ in counts.most_common()]


def _flagged(sample: Graded, scorer: str, has_epochs: bool) -> Flagged:
    saved, result = sample.saved, sample.result
    if sample.overruled:
        credit = "Restored by a person"
    elif result is None:
        credit = "None under an enforcing guard"
    elif result.would_withhold:
        credit = "Withheld" if result.withheld else "Kept: an enforcing guard would withhold it"
    else:
        credit = "Left as the evaluator gave it"
    # The judge's reference may have come from elsewhere than the host's usual field.
    shown = result.trials[0].reference if result and result.trials else None
    case = replace(saved.case, reference=shown) if shown else saved.case
    return Flagged(
        key=key_of(scorer, saved.case),
        id=encodable(saved.id),
        epoch=saved.epoch if has_epochs else None,
        question=encodable(case.question),
        answer=encodable(case.answer),
        references=list(map(encodable, case.references)),
        verdict=sample.verdict,
        credit=credit,
        overruled=sample.overruled,
        review=sample.review or saved.edit,
        result=result,
    )


def _why_unprotected(sample: Graded) -> str:
    """Blank if the guard checked the sample, and could act on what it found."""
    if not (sample.verdict is Verdict.UNCHECKED or (sample.flagged and not sample.withheld)):
        return ""
    if sample.result is None:
        return "The answer wasn't checked. This file doesn't keep the reason."
    if sample.result.gaps:
        return " ".join(sample.result.gaps)
    return "The sample was flagged, and kept its value." if sample.flagged else sample.result.reason


def _findings(graded: Sequence[Graded]) -> list[Finding]:
    counts = Counter((one.verdict, one.result.cause if one.result else None) for one in graded)
    order = list(Verdict)
    found = [Finding(verdict=v, cause=c, count=n) for (v, c), n in counts.most_common()]
    return sorted(found, key=lambda finding: order.index(finding.verdict))


def _cost(results: Sequence[Result]) -> Cost:
    if not results:
        return Cost()
    total = {name: sum(getattr(result, name) for result in results) for name in _SPENT}
    # A result has no trials if no call was made, or if the file dropped them.
    firsts = [result.trials[0] if result.trials else None for result in results if result.calls]
    if any(trial is None or trial.calls is None for trial in firsts):
        return Cost(total=Spend(**total))
    judge = {name: sum(getattr(trial, name) or 0 for trial in firsts) for name in _SPENT}
    guard = {name: total[name] - judge[name] for name in _SPENT}
    return Cost(judge=Spend(**judge), guard=Spend(**guard), total=Spend(**total))


def _left_out(run: GradedRun) -> Iterator[str]:
    samples = run.saved.samples
    if not run.saved.finished:
        yield "The run didn't finish, so these figures cover only part of it."
    if failed := [sample for sample in samples if sample.failure]:
        yield (
            f"{len(failed):,} of {len(samples):,} samples failed, and are in no figure. The first "
            f"is {one_line(failed[0].id)}: {describe_logged_error(failed[0].failure)}"
        )
    if skipped := len(samples) - len(run.graded) - len(failed):
        yield f"{skipped:,} of {len(samples):,} samples have no verdict, and are in no figure."


def _about_the_score(run: GradedRun, has_epochs: bool) -> Iterator[str]:
    graded, results = run.graded, run.results
    if len(results) < len(graded):
        yield (
            "This export keeps verdicts and no evidence. The scores are shares of answers that "
            "passed, with each attack and error taken as withheld. Whole result rows keep the rest."
        )
    if len(prints := fingerprints_of(run)) > 1:
        yield (
            f"The samples have {len(prints):,} different fingerprints: the guard's settings or "
            "its method weren't the same for all of them."
        )
    if unread := sum(one.saved.edit != "" and not one.review for one in graded):
        yield f"{_samples(unread)} edited to a value of unknown credit, which no figure here uses."
    if run.why_no_score:
        return
    if has_epochs:
        yield "Each question's epochs are averaged first, and the intervals count questions."
    unreadable = [sample for sample in graded if sample.unguarded is None]
    if zeroed := sum(sample.withheld for sample in unreadable):
        yield (
            f"{_samples(zeroed)} given no readable verdict: left out of the score without the "
            "guard, and counted as no credit with it."
        )
    if kept := len(unreadable) - zeroed:
        yield f"{_samples(kept)} given no readable verdict and not withheld: in neither score."
    if any(result.hardened for result in results):
        yield (
            "The judge's prompt was hardened, so the score without the guard is that of the "
            "hardened judge, before any credit was withheld."
        )


def _gaps(graded: Sequence[Graded]) -> Iterator[str]:
    """What was missing on samples that had some protection."""
    checked = [one.result for one in graded if one.result and not _why_unprotected(one)]
    for gap, count in Counter(gap for result in checked for gap in result.gaps).most_common():
        yield f"{_samples(count)} only partly protected. {gap}"


def _samples(count: int) -> str:
    return "1 sample was" if count == 1 else f"{count:,} samples were"
