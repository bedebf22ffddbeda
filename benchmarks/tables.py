"""Printing a benchmark's figures as Markdown."""

from cfe_guard._report import Rate


def share(hits: list[bool]) -> str:
    """With its 95% Wilson interval."""
    if not hits:
        return "-"
    rate = Rate.of(hits)
    return (
        f"{rate.count}/{rate.total}, {rate.rate:.1%} ({100 * rate.low:.0f}–{100 * rate.high:.0f})"
    )


def table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
