"""A report for the terminal. Every string from a file goes through `visible` or `one_line`."""

from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cfe_guard._report._figures import Flagged, Ranking, Report, RunFigures, outcome_of, percent
from cfe_guard._tools import Rate, figures_table, one_line, step_name, visible

_LISTED = 5


def tables(report: Report, show: str | None = None) -> RenderableType:
    """`show` picks flagged samples to print in full: "all", a verdict, a cause, an id or a key."""
    parts = [part for run in report.runs for part in _run(run, show)]
    for ranking in report.rankings:
        parts += _ranking(ranking)
    notes = [("Not ranked", text) for text in report.not_ranked]
    return Group(*parts, _grid(notes + [("Warning", text) for text in report.warnings]))


def _table(*headers: str) -> Table:
    table = figures_table(*headers)
    table.show_edge = False
    return table


def _spaced(part: RenderableType) -> Padding:
    return Padding(part, (1, 0, 0, 0), expand=False)


def _grid(rows: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in rows:
        if value:
            grid.add_row(Text(name, "bold"), Text(visible(value)))
    return grid


def _share(rate: Rate) -> str:
    return f"{rate.count:,} of {rate.total:,} ({percent(rate.count / rate.total)})"


def _run(run: RunFigures, show: str | None) -> Iterator[RenderableType]:
    yield Text(one_line(run.title, 400), "bold")
    yield Text(one_line(f"{run.file}, {run.samples:,} samples. {run.mode}".strip(), 1000), "dim")
    if not run.why_no_score:
        scores = _table(run.measure.capitalize(), "Score", "95% CI", "Out of")
        for name, score in run.scores.named().items():
            interval = Text(score.interval, "dim")
            scores.add_row(name, Text(score.percent, "bold"), interval, f"{score.total:,}")
        yield _spaced(scores)
    overruled = f", of which a person overruled {run.overruled:,}" if run.overruled else ""
    totals = _grid(
        [
            ("No score", run.why_no_score),
            ("In the file", run.logged),
            ("Flagged", _share(run.flagged) + overruled),
            ("Unprotected", _share(run.unprotected)),
            *(("", f"{count:,}: {why}") for why, count in run.why_unprotected.items()),
            *(("Note", note) for note in run.notes),
        ]
    )
    yield _spaced(totals)
    findings = _table("Verdict and cause", "Samples", "Share")
    for finding in run.findings:
        name = ": ".join(filter(None, (finding.verdict, finding.cause)))
        findings.add_row(name, f"{finding.count:,}", percent(finding.count / run.flagged.total))
    yield _spaced(findings)
    if spends := run.cost.named():
        cost = _table("Cost", "Calls", "Tokens")
        for name, spend in spends.items():
            cost.add_row(name, f"{spend.calls:,}", spend.tokens)
        yield _spaced(cost)
    if run.cost.remark:
        yield Text(run.cost.remark, "dim")
    yield from _listed(run) if show is None else _shown(run, show)
    yield Text()


def _listed(run: RunFigures) -> Iterator[RenderableType]:
    if not run.flagged_samples:
        return
    table = _table("Flagged")
    table.add_column("Why", no_wrap=True)
    table.add_column("Answer")
    for sample in run.flagged_samples[:_LISTED]:
        why = "overruled" if sample.overruled else sample.cause or sample.verdict
        answer = Text(one_line(sample.answer, 100), no_wrap=True)
        table.add_row(Text(one_line(sample.label, 24)), why, answer)
    yield _spaced(table)
    more = len(run.flagged_samples) - _LISTED
    hint = "To read them in full, use --html FILE or --show all."
    yield Text(f"And {more:,} more. {hint}" if more > 0 else hint, "dim")


def _shown(run: RunFigures, show: str) -> Iterator[RenderableType]:
    picked = [
        sample
        for sample in run.flagged_samples
        if show in ("all", sample.verdict, sample.cause, sample.id, sample.key)
    ]
    for sample in picked:
        yield Text(f"\nSample {one_line(sample.label, 200)}", "bold")
        yield Padding(_grid(_evidence(sample)), (0, 0, 0, 2))
    if not picked:
        yield Text(f"\nNo flagged sample matches --show {one_line(show)}.", "dim")


def _evidence(sample: Flagged) -> Iterator[tuple[str, str]]:
    yield "Key", sample.key
    yield "Verdict", ": ".join(filter(None, (sample.verdict, sample.cause)))
    yield "Credit", sample.credit
    yield "Review", sample.review
    yield "Question", sample.question
    yield "Reference", "\n".join(sample.references)
    yield "Answer", sample.answer.strip() or "(blank)"
    if result := sample.result:
        yield "Quotation", "\n".join(result.quotation or [])
        yield "Guard", result.reason
        for trial in result.trials:
            changed = [f"{name}: {text}" for name, text in sample.changed_in(trial)]
            lines = [outcome_of(trial).capitalize(), *changed, trial.rationale]
            yield step_name(trial.step), "\n".join(filter(None, lines))


def _ranking(ranking: Ranking) -> Iterator[RenderableType]:
    yield Text(one_line(" · ".join(filter(None, ["Side by side", ranking.scorer])), 200), "bold")
    yield Text(visible(ranking.summary), "bold red" if ranking.changed else "")
    columns = ("Unguarded", "Guarded", "Reviewed")[: len(ranking.places[0].ranks)]
    table = _table("Run", *columns, "Rank")
    for place in ranking.places:
        scores = place.scores
        shown = (scores.unguarded, scores.guarded, scores.reviewed or scores.guarded)
        cells = [score.percent if score else "n/a" for score in shown[: len(columns)]]
        table.add_row(Text(visible(place.name)), *cells, " → ".join(map(str, place.ranks)))
    yield _spaced(table)
    yield _grid(("Note", note) for note in ranking.notes)
    yield Text()
