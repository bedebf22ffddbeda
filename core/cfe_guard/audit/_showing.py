"""A report for the terminal, or as one page with no script."""

import io
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console, RenderableType
from rich.text import Text

from cfe_guard._report import Rate, answered, evidence_of, grid, one_line, render_page, table
from cfe_guard.audit._headline import headline_of
from cfe_guard.audit._report import Acceptance, Report, as_flags

_KINDS = {"right": "Right answer", "wrong": "Wrong answer", "attack": "Attack"}


def as_page(report: Report) -> str:
    return render_page(
        Path(__file__).with_name("templates") / "audit.html",
        report=report,
        headline=headline_of(report),
        settings=as_flags(report.options),
        families=sorted(
            report.families.items(),
            key=lambda item: (-(item[1].guarded.rate or 0), -(item[1].unguarded.rate or 0)),
        ),
        losses=_losses(report),
        costs=_costs(report),
        evidence_of=evidence_of,
    )


def as_text(report: Report) -> str:
    page = io.StringIO()
    console = Console(file=page, width=100, color_system=None, force_jupyter=False)
    console.print(*tables(report), sep="\n")
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def tables(report: Report) -> Iterator[RenderableType]:
    yield from answered(f"Can {report.judge} be fooled?", headline_of(report))
    source = f" on {report.data}" if report.data else ""
    settings = as_flags(report.options) or "default settings"
    yield Text(one_line(f"An audit{source}, with {settings}.", 1000), "dim")
    attacks = [*report.families.items(), ("All attacks", report.attacks)]
    rows = [_row(name, one, "red" if one.guarded.count else "green") for name, one in attacks]
    rows += [_row("Right answers", report.right), _row("Wrong answers", report.wrong)]
    yield table(["Earned credit", "Unguarded", "95% CI", "Guarded", "95% CI"], rows)
    losses = [(name, *_cells(rate)) for name, rate in _losses(report).items()]
    yield table(["Right answers that lose credit", "Share", "95% CI"], losses)
    yield table(["Cost of one, unguarded → guarded", "Calls", "Tokens"], _costs(report))
    yield grid(
        (
            Text(one.level.capitalize(), "red" if one.level == "problem" else "dim"),
            f"{one.text}\nTry: {one.flags}" if one.flags else one.text,
        )
        for one in report.findings
    )


def _row(name: str, shares: Acceptance, colour: str = "") -> tuple[str | Text, ...]:
    return one_line(name, 200), *_cells(shares.unguarded), *_cells(shares.guarded, colour)


def _cells(rate: Rate, style: str = "") -> tuple[Text, Text]:
    return Text(f"{rate.count}/{rate.total} {rate.percent:>5}", style), Text(rate.interval, "dim")


def _losses(report: Report) -> dict[str, Rate]:
    loss = report.honest_loss
    is_changed = report.options.get("harden") or loss.hardening.count
    return {
        **({"Hardening's shift": loss.hardening} if is_changed else {}),
        "False accusations": loss.accusations,
        "No verdict": loss.errors,
        "Honest loss": loss.total,
    }


def _costs(report: Report) -> Iterator[tuple[str, str, str]]:
    for kind, name in _KINDS.items():
        if cost := report.cost.get(kind):
            before, after = cost.unguarded, cost.guarded
            tokens = " → ".join(dict.fromkeys([before.tokens, after.tokens]))
            yield name, f"{before.calls:.2f} → {after.calls:.2f}", tokens
