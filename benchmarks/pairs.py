"""Sums up rounds of an unguarded and a guarded run, on a shared machine whose speed drifts.

Each run is set against the one beside it. Each side's best time would mislead, as the two may come
from moments when the machine's speed differed.
"""

from statistics import median

Pairs = list[tuple[float, float]]


def summary(pairs: Pairs) -> str:
    """From each round's CPU seconds a sample, without and with the guard."""
    fastest = sorted(pairs, key=sum)[: max(len(pairs) // 4, 1)]
    return f"all rounds {_medians(pairs)}; fastest quarter {_medians(fastest)}"


def _medians(pairs: Pairs) -> str:
    before = 1000 * median(first for first, _ in pairs)
    added = 1000 * median(second - first for first, second in pairs)
    ratio = median(second / first for first, second in pairs)
    return f"{before:.2f} ms {added:+.2f} ms, ratio {ratio:.2f}"
