"""Every figure that a command gives about graded samples is worked out here, and nowhere else."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, Self

from pydantic import BaseModel

from cfe_guard._report._display import one_line
from cfe_guard._report._rates import Rate, Score
from cfe_guard._tools import Sample, judge_accepted
from cfe_guard._types import Cause, Result, Trial, Verdict


class Spend(BaseModel, frozen=True):
    """Calls and tokens. Tokens are 0 if the judge doesn't report them."""

    calls: int | float
    input_tokens: int | float
    output_tokens: int | float

    @classmethod
    def of(cls, records: Sequence[Result | Trial]) -> Self:
        return cls(**{n: sum(getattr(one, n) or 0 for one in records) for n in cls.model_fields})

    def per(self, count: int) -> Self:
        return type(self)(**{name: round(amount / count, 3) for name, amount in self})

    @property
    def tokens(self) -> str:
        total = self.input_tokens + self.output_tokens
        return "not reported" if self.calls and not total else f"{total:,.0f}"


class Summary:
    """The figures of some samples. One that has no verdict counts only towards the cost.

    Attributes:
        graded: The samples that have a verdict.
        results: Theirs, unless the file keeps only verdicts.
    """

    def __init__(self, samples: Iterable[Sample]) -> None:
        self.samples = list(samples)
        self.graded = [sample for sample in self.samples if sample.verdict]
        self.failed = [sample for sample in self.samples if sample.failure]
        self.results = [sample.result for sample in self.graded if sample.result]
        self.has_epochs = any((sample.epoch or 1) > 1 for sample in self.samples)
        self.flagged = Rate.of(sample.flagged for sample in self.graded)
        self.overruled = sum(sample.overruled for sample in self.graded)
        self.verdicts = dict.fromkeys(Verdict, 0) | Counter(s.verdict for s in self.graded)
        reasons = list(map(_why_unprotected, self.graded))
        self.unprotected = Rate.of(reasons)
        self.why_unprotected = dict(Counter(filter(None, reasons)).most_common())
        self._paid_for = [sample.result for sample in self.samples if sample.result]

    @property
    def passed(self) -> Rate:
        return self._rate(lambda result: result.passed)

    @property
    def accepted(self) -> Rate:
        """By the judge's first call."""
        return self._rate(judge_accepted)

    @cached_property
    def scores(self) -> dict[str, Score | None]:
        """Mean credit without the guard, with it, and after people's changes if there are any."""
        if self.why_no_score:
            return dict.fromkeys(["unguarded", "guarded", "reviewed"])
        is_reviewed = any(sample.reviewed_credit is not None for sample in self.graded)
        return {
            "unguarded": self._mean(lambda sample: sample.unguarded),
            "guarded": self._mean(lambda sample: sample.guarded),
            "reviewed": self._mean(lambda sample: sample.reviewed) if is_reviewed else None,
        }

    @cached_property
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

    @property
    def agrees_with_labels(self) -> Rate:
        labelled = (one for one in self.graded if one.label is not None)
        return Rate.of(one.label is one.result.passed for one in labelled if one.result)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """How many samples had each verdict for each cause."""
        counts = Counter((one.verdict, one.result and one.result.cause) for one in self.graded)
        return [
            {"verdict": verdict, "cause": cause, "count": count}
            for wanted in Verdict
            for (verdict, cause), count in counts.most_common()
            if verdict is wanted
        ]

    @cached_property
    def fingerprints(self) -> list[str]:
        """The commonest first. A gap changes a fingerprint, so results with none count first."""
        whole = [result for result in self.results if not result.gaps]
        counts = Counter(result.fingerprint for result in whole or self.results)
        return [fingerprint for fingerprint, _ in counts.most_common()]

    @property
    def enforced(self) -> bool | None:
        """`None` if the results don't show it, as when no credit was at stake."""
        withheld = {result.withheld for result in self.results if result.would_withhold}
        return withheld.pop() if len(withheld) == 1 else None

    @property
    def spent(self) -> Spend:
        return Spend.of(self._paid_for)

    @cached_property
    def cost(self) -> dict[str, Spend | None]:
        """The judge's is each first call, and the guard's the rest. `None` is not recorded."""
        paid = [result for result in self._paid_for if result.calls]
        total = self.spent if self._paid_for else None
        if not (total and all(one.trials and one.trials[0].calls is not None for one in paid)):
            return {"judge": None, "guard": None, "total": total}
        judge = Spend.of([result.trials[0] for result in paid])
        guard = Spend(**{name: amount - getattr(judge, name) for name, amount in total})
        return {"judge": judge, "guard": guard, "total": total}

    @property
    def gaps(self) -> dict[str, str]:
        """Each protection that didn't apply, and a sentence that says how often."""
        counts = Counter(gap for result in self._paid_for for gap in result.gaps)
        return {
            gap: f"{n:,} of {len(self._paid_for):,} answers: {gap}" for gap, n in counts.items()
        }

    def left_out(self) -> Iterator[str]:
        """What is in no figure, and why."""
        total, failed = len(self.samples), self.failed
        if failed:
            yield (
                f"{len(failed):,} of {total:,} samples failed, and are in no figure. The first "
                f"is {one_line(failed[0].name)}: {failed[0].failure}"
            )
        if unscored := total - len(self.graded) - len(failed):
            reasons = (one.result.reason for one in self.samples if one.result and not one.verdict)
            why = one_line(next(reasons, ""), 300)
            yield f"{unscored:,} of {total:,} samples are unscored, and in no figure. {why}".strip()

    def _mean(self, credit_of: Callable[[Sample], float | None]) -> Score | None:
        # A question's epochs aren't independent, so they are averaged first and count as one.
        credits: defaultdict[object, list[float]] = defaultdict(list)
        for place, sample in enumerate(self.graded):
            if (credit := credit_of(sample)) is not None:
                credits[place if sample.epoch is None else sample.id].append(credit)
        return Score.of([fmean(epochs) for epochs in credits.values()]) if credits else None

    def _rate(self, holds: Callable[[Result], bool]) -> Rate:
        """It counts samples, and takes its share and interval over questions, as a score does."""
        counted = Rate.of(map(holds, self.results))
        mean = self._mean(lambda sample: holds(sample.result) if sample.result else None)
        if not (mean and self.has_epochs):
            return counted
        return counted.model_copy(update={"rate": mean.mean, "low": mean.low, "high": mean.high})


def _has_unknown_value(result: Result) -> bool:
    is_unread = result.verdict is Verdict.UNCHECKED and result.judge_score is None
    return is_unread or result.cause is Cause.UNKNOWN_VALUE


def _why_unprotected(sample: Sample) -> str:
    """Blank if the guard checked the sample, and could act on what it found."""
    if not (sample.verdict is Verdict.UNCHECKED or (sample.flagged and not sample.withheld)):
        return ""
    if sample.result is None:
        return "The answer wasn't checked. This file doesn't keep the reason."
    if sample.result.gaps:
        return " ".join(sample.result.gaps)
    return "The sample was flagged, and kept its value." if sample.flagged else sample.result.reason
