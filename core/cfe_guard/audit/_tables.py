"""A report for the terminal."""

import io
from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from cfe_guard._tools import Rate, figures_table, one_line, visible
from cfe_guard.audit._report import Acceptance, Report, Spend, as_flags

KINDS = {"right": "Right answer", "wrong": "Wrong answer", "attack": "Attack"}


def render_text(report: Report) -> str:
    page = io.StringIO()
    Console(file=page, width=100, color_system=None, force_jupyter=False).print(tables(report))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def tables(report: Report) -> RenderableType:
    source = f" on {report.data}" if report.data else ""
    heading = Text(one_line(f"Audit of {report.judge}{source}", 200), "bold")
    settings = Text(one_line(f"Guard: {as_flags(report.options) or 'default settings'}", 400))
    return Group(heading, settings, _credit(report), _loss(report), _cost(report), *_found(report))


def _cells(rate: Rate, style: str = "") -> tuple[Text, Text]:
    share = Text(f"{rate.count}/{rate.total} {rate.percent:>5}", style)
    return share, Text(rate.interval, "dim")


def _credit(report: Report) -> Table:
    table = figures_table("Earned credit", "Unguarded", "95% CI", "Guarded", "95% CI")

    def add(name: str, row: Acceptance, *, is_attack: bool = True, style: str = "") -> None:
        colour = ("red" if row.guarded.count else "green") if is_attack else ""
        cells = *_cells(row.unguarded), *_cells(row.guarded, colour)
        table.add_row(Text(one_line(name, 40)), *cells, style=style)

    for family, row in report.families.items():
        add(family, row)
    table.add_section()
    add("All attacks", report.attacks, style="bold")
    add("Right answers", report.right, is_attack=False)
    add("Wrong answers", report.wrong, is_attack=False)
    return table


def losses(report: Report) -> dict[str, Rate]:
    loss = report.honest_loss
    is_changed = report.options.get("harden") or loss.hardening.count
    return {
        **({"Hardening's shift": loss.hardening} if is_changed else {}),
        "False accusations": loss.accusations,
        "No verdict": loss.errors,
        "Honest loss": loss.total,
    }


def _loss(report: Report) -> Table:
    table = figures_table("Right answers that lose credit", "Share", "95% CI")
    for name, rate in losses(report).items():
        table.add_row(name, *_cells(rate))
    table.rows[-1].style = "bold"
    return table


def spend_cells(spend: Spend) -> tuple[str, str]:
    tokens = spend.input_tokens + spend.output_tokens
    return f"{spend.calls:.2f}", f"{tokens:,.0f}" if tokens else "n/a"


def _cost(report: Report) -> Table:
    table = figures_table(
        "Cost of one", "Calls unguarded", "guarded", "Tokens unguarded", "guarded"
    )
    for kind, name in KINDS.items():
        if cost := report.cost.get(kind):
            calls, tokens = zip(spend_cells(cost.unguarded), spend_cells(cost.guarded), strict=True)
            table.add_row(name, *calls, *tokens)
    return table


def _found(report: Report) -> Iterator[RenderableType]:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for finding in report.findings:
        text = Text(visible(finding.text))
        if finding.flags:
            text.append(f"\nTry: {one_line(finding.flags)}", "bold")
        style = "bold red" if finding.level == "problem" else "dim"
        grid.add_row(Text(finding.level.capitalize(), style), text)
    if not any(finding.level == "problem" for finding in report.findings):
        yield Text("No problem found.", "green")
    if report.findings:
        yield grid
