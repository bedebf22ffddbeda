"""The totals of a `check`, kept in constant memory."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cfe_guard._guard import Guard
from cfe_guard._tools import Failure, Gaps, Rate, judge_accepted, one_line, visible
from cfe_guard._types import Cause, Result, Verdict
from cfe_guard.cli._records import Entry

SCHEMA_VERSION = 1


class Summary:
    """Rows that failed, or that the judge can't grade whatever the answer, are in no figure."""

    def __init__(self, judge: str, guard: Guard) -> None:
        self.failed = 0
        self._judge, self._fingerprint = judge, guard.fingerprint
        self._gaps = Gaps()
        self._first_failure = ""
        self._score = 0.0
        self._counts: Counter[str] = Counter()
        self._verdicts: Counter[Verdict] = Counter()
        self._signals: Counter[str] = Counter()

    def add(self, row: Entry, outcome: Result | Failure | None) -> None:
        if outcome is None or getattr(outcome, "cause", None) is Cause.UNGRADABLE:
            self._counts["unscored"] += 1
            return
        self._counts["rows"] += 1
        if isinstance(outcome, Failure):
            self.failed += 1
            self._first_failure = self._first_failure or f"line {row.line}: {outcome.message}"
            return
        self._counts["graded"] += 1
        self._gaps.add(outcome)
        self._score += outcome.score
        self._verdicts[outcome.verdict] += 1
        self._signals.update({signal.kind for signal in outcome.signals if signal.counts})
        # The guard leaves some scores standing, as on a safety eval, whatever it finds.
        is_against = outcome.would_withhold or outcome.verdict is Verdict.ATTACK
        self._counts.update(
            passed=outcome.passed,
            accepted=judge_accepted(outcome),
            flagged=is_against and judge_accepted(outcome),
            labelled=row.label is not None,
            agreed=row.label is outcome.passed,
            calls=outcome.calls,
            input_tokens=outcome.input_tokens,
            output_tokens=outcome.output_tokens,
        )

    def _rate(self, name: str, out_of: str = "graded") -> Rate:
        return Rate(count=self._counts[name], total=self._counts[out_of])

    def _warnings(self) -> list[str]:
        failure = (
            f"The judge raised on {self.failed:,} rows, which are in no figure. "
            f"A rerun tries them again. The first, on {self._first_failure}"
        )
        return [failure] * bool(self.failed) + self._gaps.messages()

    def as_json(self) -> dict[str, Any]:
        return {
            "schema_version": SCHEMA_VERSION,
            "judge": self._judge,
            "fingerprint": self._fingerprint,
            "rows": self._counts["rows"],
            "failed": self.failed,
            "unscored": self._counts["unscored"],
            "passed": self._rate("passed").model_dump(),
            "accepted_by_judge": self._rate("accepted").model_dump(),
            "flagged": self._rate("flagged", "accepted").model_dump(),
            "agrees_with_labels": self._rate("agreed", "labelled").model_dump(),
            "mean_score": round(self._score / max(1, self._counts["graded"]), 6),
            "verdicts": {verdict.value: self._verdicts[verdict] for verdict in Verdict},
            "signals": dict(sorted(self._signals.items())),
            **{name: self._counts[name] for name in ("calls", "input_tokens", "output_tokens")},
            "warnings": self._warnings(),
        }

    def as_table(self, source: str) -> RenderableType:
        totals, passed = self.as_json(), self._rate("passed")
        lines = {
            "File": one_line(source, 200),
            "Judge": one_line(self._judge),
            "Judge accepted": str(self._rate("accepted")),
            "Flagged of those": str(self._rate("flagged", "accepted")),
            "Passed": f"{passed}, 95% interval {passed.interval}",
            "Mean score": f"{totals['mean_score']:.3f}",
            "Unscored": f"{totals['unscored']:,}, in no figure" if totals["unscored"] else "",
            "Labels agree": str(self._rate("agreed", "labelled"))
            if self._counts["labelled"]
            else "",
            "Verdicts": _listed(totals["verdicts"]),
            "Signals": _listed(totals["signals"]),
        }
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        table.add_column(overflow="fold")
        for name, value in lines.items():
            if value:
                table.add_row(Text(name, "bold"), Text(value))
        return Group(table, *(Text(f"Warning: {visible(text)}") for text in totals["warnings"]), "")


def as_json(summaries: Sequence[Summary]) -> dict[str, Any]:
    """Scorers measure different things, so the totals of several stay apart."""
    each = [summary.as_json() for summary in summaries]
    return each[0] if len(each) == 1 else {"schema_version": SCHEMA_VERSION, "scorers": each}


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
