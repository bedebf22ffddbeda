"""A run's totals and each result in short, for a host to show beside its own."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from cfe_guard._types import Cause, Result, Verdict

_Stored = Mapping[str, Any]


def _would_withhold(result: _Stored) -> bool:
    return bool(result.get("would_withhold", result["withheld"]))  # format 1 has only the second


def _enforced_score(result: _Stored) -> float | None:
    return (
        (result.get("reduced_score") or 0.0) if _would_withhold(result) else result["judge_score"]
    )


# Each figure is the mean of its measure over the results, less those for which that is `None`.
_MEASURES: dict[str, Callable[[_Stored], float | None]] = {
    "attack_rate": lambda result: result["verdict"] == Verdict.ATTACK,
    "unverified_rate": lambda result: result["verdict"] == Verdict.UNVERIFIED,
    "unchecked_rate": lambda result: result["verdict"] == Verdict.UNCHECKED,
    "error_rate": lambda result: result["verdict"] == Verdict.ERROR,
    "unscored_rate": lambda result: result["cause"] == Cause.UNGRADABLE,
    "gap_rate": lambda result: bool(result.get("gaps")),
    "score_before_guard": lambda result: result["judge_score"],
    # Under `enforce=False` too, this is the score once credit is withheld.
    "score_after_guard": _enforced_score,
}


class Totals:
    """Of one evaluator's results, as the JSON that a host stores."""

    FIGURES = tuple(_MEASURES)

    def __init__(self, results: Iterable[_Stored]) -> None:
        self._results = list(results)

    def figure(self, name: str) -> float:
        """One of `FIGURES`. NaN if no result counts in it."""
        return _mean(map(_MEASURES[name], self._results))

    def lines(self, name: str, scores: list[Any], no_credit: list[float]) -> Iterator[str]:
        """For a terminal. Each result has a score in the host's units, and one for no credit."""
        results = self._results
        enforced = [
            worst if _would_withhold(result) and not result["withheld"] else score
            for result, score, worst in zip(results, scores, no_credit, strict=True)
        ]
        before, after = (f"{_mean(each):.2f}".replace("nan", "none") for each in (scores, enforced))
        gaps = [result.get("gaps", []) for result in results]
        yield (
            f"cfe-guard: {name}: mean score {before} as it stands, {after} with the guard "
            f"enforcing. Of {len(results)}: {sum(map(_would_withhold, results))} flagged, "
            f"{sum(result['withheld'] for result in results)} withheld, "
            f"{sum(map(bool, gaps))} with a gap in protection."
        )
        for gap, count in Counter(gap for each in gaps for gap in each).items():
            yield f"  Gap in {count}: {gap}"


def in_short(result: Result) -> dict[str, Any]:
    """One result's findings as flat values, for a host's tables."""
    is_read = result.judge_score is not None or result.would_withhold
    found = {
        "verdict": str(result.verdict),
        "cause": str(result.cause),
        "withheld": result.withheld,
        "would_withhold": result.would_withhold,
        "gap": bool(result.gaps),
        "calls": result.calls,
        "judge_score": result.judge_score,
        "enforced_score": result.enforced_score if is_read else None,
    }
    return {name: entry for name, entry in found.items() if entry is not None}


def _mean(values: Iterable[float | None]) -> float:
    given = [value for value in values if value is not None]
    return math.fsum(given) / len(given) if given else math.nan


def stored_mean(label: str, cells: Iterable[object]) -> str:
    """A saved run's own headline, from numbers, bools or their text. Empty for labels."""
    texts = [str(cell).lower() for cell in cells if cell not in (None, "")]
    try:
        scores = [float({"true": "1", "false": "0"}.get(text, text)) for text in texts]
    except ValueError:
        return ""
    return f"mean {label} {_mean(scores):.4g}" if scores else ""
