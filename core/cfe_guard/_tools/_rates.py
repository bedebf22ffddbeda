"""Proportions, with the uncertainty that a sample leaves."""

from collections.abc import Iterable
from math import sqrt
from statistics import NormalDist
from typing import Self

from pydantic import BaseModel, ConfigDict, computed_field

_Z = NormalDist().inv_cdf(0.975)


def wilson(count: float, total: int) -> tuple[float, float]:
    """The 95% interval of a share. `count` may hold partial credit."""
    if not total:
        return 0.0, 1.0
    spread = _Z * sqrt(max(0, count * (total - count)) / total + _Z**2 / 4)
    low, high = ((count + _Z**2 / 2 + side) / (total + _Z**2) for side in (-spread, spread))
    return round(low, 6) if count else 0.0, round(high, 6) if count < total else 1.0


class Rate(BaseModel):
    """`count` out of `total`, with its 95% Wilson interval from `low` to `high`."""

    model_config = ConfigDict(frozen=True)

    count: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[object]) -> Self:
        truths = list(map(bool, outcomes))
        return cls(count=sum(truths), total=len(truths))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rate(self) -> float | None:
        """`None` when there was nothing to count."""
        return self.count / self.total if self.total else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def low(self) -> float:
        return wilson(self.count, self.total)[0]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def high(self) -> float:
        return wilson(self.count, self.total)[1]

    @property
    def percent(self) -> str:
        return "n/a" if self.rate is None else _percent(self.rate)

    @property
    def interval(self) -> str:
        return f"{_percent(self.low)[:-1]}–{_percent(self.high)}" if self.total else ""

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,}" + (f" ({self.percent})" if self.total else "")


def _percent(share: float) -> str:
    """Whole numbers, except where they would round to none or to all."""
    if 0 < share < 0.0095:
        return f"{max(share, 0.001):.1%}"
    return f"{min(share, 0.999):.1%}" if 0.99 < share < 1 else f"{share:.0%}"
