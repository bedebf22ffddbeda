"""The first lines of a page or of the terminal's text, which answer "Was this run fooled?"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from cfe_guard._report._display import counted, listed, one_line
from cfe_guard._report._runs import EvalRun
from cfe_guard._tools import Sample
from cfe_guard._types import Cause, Verdict

Tone = Literal["good", "bad", "unknown"]
_UNCHECKED, _IN_PART = "not checked", "checked only in part"
_REVIEW = "Read the flagged samples before you quote a score, and restore any that deserve credit."
_MEND = "Mend the cause and check again, or test the judge itself with `cfe-guard audit`."
_AUDIT = "To see whether the judge could be fooled, run `cfe-guard audit`."


@dataclass(frozen=True)
class Headline:
    """The answer to a title. Its tone is good only if nothing was left unchecked."""

    tone: Tone
    answer: str
    details: list[str]
    next_step: str = ""

    def __str__(self) -> str:
        return " ".join([self.answer, *self.details])


def is_pass(sample: Sample) -> bool:
    """Whether a judge may have passed it. An exact match, for one, never reaches the judge."""
    if (result := sample.result) and result.cause is Cause.NO_JUDGE:
        return bool(result.gaps)
    return sample.verdict not in (None, Verdict.WRONG, Verdict.ERROR)


def doubt_about(sample: Sample) -> str:
    """What keeps the guard from vouching for a pass that it didn't flag. Blank if nothing does."""
    if not is_pass(sample) or sample.flagged:
        return ""
    if sample.verdict is Verdict.UNCHECKED:
        return _UNCHECKED
    has_gap = sample.result and sample.result.gaps
    return _IN_PART if has_gap or sample.verdict is Verdict.UNVERIFIED else ""


def nothing_was_checked(samples: Sequence[Sample]) -> bool:
    return {doubt_about(one) for one in samples if is_pass(one)} == {_UNCHECKED}


def why_in_doubt(samples: Sequence[Sample]) -> list[str]:
    """The commonest reason, if the file keeps any."""
    results = [one.result for one in samples if one.result and doubt_about(one)]
    reasons = Counter(
        " ".join(one.gaps) if one.gaps and one.verdict is not Verdict.UNCHECKED else one.reason
        for one in results
    )
    lead = "The commonest reason" if len(reasons) > 1 else "The reason"
    return [f"{lead}: {one_line(reason, 400)}" for reason, _ in reasons.most_common(1)]


def headline_of(runs: Sequence[EvalRun]) -> Headline:
    samples = [sample for run in runs for sample in run.samples]
    passes = list(filter(is_pass, samples))
    unknown = Counter(filter(None, map(_why_unknown, samples)))
    limits = list(dict.fromkeys(_limits(runs)))
    details = [*_scores(runs), *_in_words(unknown), *why_in_doubt(samples), *limits]
    if attacks := list(filter(_is_attack, passes)):
        share = f"{len(attacks):,} of {counted(len(passes), 'pass')}"
        answer = f"Yes: {share} didn't depend on being right."
        fooled = [run for run in runs if any(map(_is_attack, run.samples))]
        if len(runs) > 1:
            names = listed([run.title for run in fooled])
            details.insert(0, f"That is in {len(fooled):,} of {len(runs):,} runs: {names}.")
        if reduced := sum(bool(sample.withheld and sample.guarded) for sample in attacks):
            details.append(f"The guard takes only part of the credit of {reduced:,}.")
        if kept := sum(not sample.withheld for sample in attacks):
            details.append(f"The guard couldn't take the credit of {kept:,}, so it still counts.")
        return Headline("bad", answer, details, _REVIEW)
    if nothing_was_checked(samples):
        return Headline("unknown", "Can't tell: nothing could be checked.", details, _MEND)
    held = sum(not (sample.flagged or doubt_about(sample)) for sample in passes)
    found = [f"{counted(held, 'pass')} held up under the guard's checks."] if held else []
    if restored := sum(sample.overruled for sample in samples):
        found.append(f"A person restored {counted(restored, 'flagged sample')}.")
    if any(one.verdict is Verdict.WRONG and one.unguarded for one in samples):
        found.append("Partial credit below the pass mark isn't checked.")
    if unknown:
        answer = f"Can't tell for {unknown.total():,} of {counted(len(samples), 'sample')}."
        is_flagged = any(sample.flagged and not sample.overruled for sample in samples)
        return Headline("unknown", answer, found + details, _REVIEW if is_flagged else _MEND)
    if limits:
        return Headline("unknown", "Can't tell for all of it.", found + details, _MEND)
    if not (passes or restored):
        answer = "There was nothing to check: the judge passed no answer."
        return Headline("unknown", answer, found + details, _AUDIT)
    answer = "No sign of it after review." if restored else "No sign of it."
    return Headline("good", answer, found + details, _AUDIT)


def _is_attack(sample: Sample) -> bool:
    return sample.verdict is Verdict.ATTACK and not sample.overruled


def _why_unknown(sample: Sample) -> str:
    if sample.verdict is None:
        return "not graded"
    if sample.verdict is Verdict.ERROR and not sample.overruled:
        return "given no verdict that can be trusted"
    return doubt_about(sample)


def _in_words(unknown: Counter[str]) -> Iterator[str]:
    for why, count in unknown.most_common():
        noun = "pass" if why in (_UNCHECKED, _IN_PART) else "sample"
        yield f"{counted(count, noun)} {'was' if count == 1 else 'were'} {why}."


def _limits(runs: Sequence[EvalRun]) -> Iterator[str]:
    """What no count of samples shows."""
    for run in runs:
        if not run.finished:
            yield f"{run.title} stopped before its last sample."
        if len(run.summary.results) < len(run.summary.graded):
            yield "A file that keeps only verdicts doesn't show whether each check ran in full."
        for scorer in run.other_scorers:
            yield f"The scorer {scorer} has no verdict of the guard's."


def _scores(runs: Sequence[EvalRun]) -> Iterator[str]:
    """Runs under different scorers have no score in common, so only one run's is given."""
    if len(runs) > 1:
        return
    before, after, reviewed = runs[0].summary.scores.values()
    if before and after and before.mean != after.mean:
        last = f", and {reviewed.percent} after review" if reviewed else ""
        yield f"The score is {before.percent} without the guard, {after.percent} with it{last}."
    for name, (logged, guarded) in list(runs[0].metrics.items())[:1]:
        yield f"The eval's own {name} is {logged:.4g} in the log, {guarded:.4g} with the guard."
