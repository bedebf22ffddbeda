"""Protection that didn't apply, read from results: a reused result raises no warning."""

from collections import Counter

from cfe_guard._types import Result


class Gaps:
    """Counts the results that went without some protection."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._total = 0

    def add(self, result: Result) -> None:
        self._total += 1
        self._counts.update(result.gaps)

    def messages(self) -> list[str]:
        return [f"{n:,} of {self._total:,} answers: {gap}" for gap, n in self._counts.items()]
