"""`cfe-guard report`."""

from pathlib import Path

import click

from cfe_guard._report import Comparison, tables, to_html
from cfe_guard.cli._options import share
from cfe_guard.cli._outputs import FILE, Outputs
from cfe_guard.cli._terminal import FAILED_GATE, UNFINISHED, tell

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_EXISTING)
@click.option("--html", "html_file", type=FILE, help="Write the report as one page.")
@click.option("--json", "json_file", type=FILE, help="Write the report as JSON.")
@click.option(
    "--show",
    metavar="WHICH",
    help="Print flagged samples in full: all, or those with this verdict, cause, id or key.",
)
@click.option(
    "--restore",
    type=_EXISTING,
    multiple=True,
    help="The keys of flagged samples that keep their credit (repeatable).",
)
@click.option("--max-flagged", type=share, help="Exit 1 if a run has more flagged, such as 2%.")
@click.option("--min-score", type=share, help="Exit 1 if a run's guarded score is lower.")
def report(
    files: tuple[Path, ...],
    html_file: Path | None,
    json_file: Path | None,
    show: str | None,
    restore: tuple[Path, ...],
    max_flagged: float | None,
    min_score: float | None,
) -> None:
    """Show what the guard found in finished runs.

    Each FILE is a guarded Inspect log, a saved DeepEval test run, exported LangSmith results or
    the output of `check`. No judge is called.
    """
    outputs = Outputs([*files, *restore], [json_file, html_file])
    found = Comparison(files, restore)
    if json_file:
        outputs.write_json(json_file, found.as_json())
    if html_file:
        outputs.write(html_file, to_html(found))
    outputs.show(tables(found, show))
    if max_flagged is None and min_score is None:
        return
    faults = found.violations(max_flagged, min_score)
    partial = [
        f"{run.title}: some samples weren't graded." for run in found.runs if not run.complete
    ]
    for fault in faults + partial:
        tell(f"Failed: {fault}")
    if faults or partial:
        raise click.exceptions.Exit(FAILED_GATE if faults else UNFINISHED)
