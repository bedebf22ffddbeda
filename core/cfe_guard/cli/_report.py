"""`cfe-guard report`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from cfe_guard._report import build_report, tables, to_html, violations
from cfe_guard.cli import _terminal as terminal
from cfe_guard.cli._options import SHARE
from cfe_guard.cli._outputs import FILE, STDOUT, check_targets, replacing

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
    "--restore", type=_EXISTING, help="The keys of flagged samples that keep their credit."
)
@click.option("--max-flagged", type=SHARE, help="Exit 1 if a run has more flagged, such as 2%.")
@click.option("--min-score", type=SHARE, help="Exit 1 if a run's guarded score is lower.")
def report(
    files: tuple[Path, ...],
    html_file: Path | None,
    json_file: Path | None,
    show: str | None,
    restore: Path | None,
    max_flagged: float | None,
    min_score: float | None,
) -> None:
    """Show what the guard found in finished runs.

    Each FILE is a guarded Inspect log, a saved DeepEval test run, exported LangSmith results or
    the output of `check`. No judge is called.
    """
    check_targets([*files, restore], [json_file, html_file])
    with redirect_stdout(sys.stderr):  # a host may print as it is imported
        found = build_report(files, restore)
    if json_file:
        with replacing(json_file) as file:
            json.dump(found.model_dump(mode="json"), file, indent=2)
            file.write("\n")
    if html_file:
        with replacing(html_file) as file:
            file.write(to_html(found))
    terminal.console(stderr=STDOUT in (json_file, html_file)).print(tables(found, show))
    if max_flagged is None and min_score is None:
        return
    faults = violations(found, max_flagged=max_flagged, min_score=min_score)
    partial = [
        f"{run.title}: some samples weren't graded." for run in found.runs if not run.complete
    ]
    for fault in faults + partial:
        terminal.tell(f"Failed: {fault}")
    if faults or partial:
        raise click.exceptions.Exit(terminal.FAILED_GATE if faults else terminal.UNFINISHED)
