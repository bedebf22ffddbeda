"""Shares and means, with the uncertainty that a sample leaves."""

from collections.abc import Iterable, Sequence
from math import fsum, sqrt
from statistics import NormalDist
from typing import Self

from pydantic import BaseModel

_Z = NormalDist().inv_cdf(0.975)


def wilson(count: float, total: int) -> tuple[float, float]:
    """The 95% interval of a share. It errs wide if `count` holds partial credit."""
    if not total:
        return 0.0, 1.0
    spread = _Z * sqrt(max(0, count * (total - count)) / total + _Z**2 / 4)
    low, high = ((count + _Z**2 / 2 + side) / (total + _Z**2) for side in (-spread, spread))
    return round(low, 6) if count else 0.0, round(high, 6) if count < total else 1.0


def paired_p(differences: Sequence[float]) -> float:
    """The two-sided chance of so large a lead if each question could as well have gone either way.

    For passes and fails this is McNemar's test with the continuity correction.
    """
    lead = fsum(differences) - max(map(abs, differences), default=0)
    spread = sqrt(fsum(one * one for one in differences))
    return 2 * NormalDist().cdf(-lead / spread) if lead > 0 else 1.0


def percent(share: float) -> str:
    """To one decimal, and never rounded to none or to all."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def _whole_percent(share: float) -> str:
    return percent(share) if 0 < share < 0.0095 or 0.99 < share < 1 else f"{share:.0%}"


class Rate(BaseModel, frozen=True):
    """`count` out of `total`, with a 95% interval. `rate` is `None` if nothing was counted."""

    count: int
    total: int
    rate: float | None
    low: float
    high: float

    @classmethod
    def of(cls, outcomes: Iterable[object]) -> Self:
        truths = list(map(bool, outcomes))
        count, total = sum(truths), len(truths)
        low, high = wilson(count, total)
        return cls(
            count=count, total=total, rate=count / total if total else None, low=low, high=high
        )

    @property
    def percent(self) -> str:
        return "n/a" if self.rate is None else _whole_percent(self.rate)

    @property
    def interval(self) -> str:
        return f"{_whole_percent(self.low)[:-1]}–{_whole_percent(self.high)}" if self.total else ""

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,}" + (f" ({self.percent})" if self.total else "")


class Score(BaseModel, frozen=True):
    """The mean credit of `total` questions, with a 95% interval."""

    mean: float
    low: float
    high: float
    total: int

    @classmethod
    def of(cls, credits: Sequence[float]) -> Self:
        earned, total = fsum(credits), len(credits)
        low, high = wilson(earned, total)
        return cls(mean=round(earned / total, 9), low=low, high=high, total=total)

    @property
    def percent(self) -> str:
        return percent(self.mean)

    @property
    def interval(self) -> str:
        return f"{percent(self.low)[:-1]}–{percent(self.high)}"
