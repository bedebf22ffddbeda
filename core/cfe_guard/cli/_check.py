"""`cfe-guard check`."""

import json
import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cfe_guard._files import InputError
from cfe_guard._report import WRITERS, EvalRun, one_line, run_tables, summary_as_json
from cfe_guard._tools import Runner, unenforced
from cfe_guard._types import Options
from cfe_guard.cli import _options as shared
from cfe_guard.cli._check_logs import from_log, is_log
from cfe_guard.cli._check_rows import from_rows
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._outputs import FILE, STDOUT, Outputs
from cfe_guard.cli._terminal import UNFINISHED, tell


def _json_or_text(context: click.Context, flag: click.Parameter, text: str | None) -> Any:
    with suppress(TypeError, ValueError):
        return json.loads(text)  # type: ignore[arg-type]
    return text


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@shared.judge_options
@shared.checker_option
@click.option("--scorer", metavar="NAME", help="Check only this one of a log's scorers.")
@click.option(
    "--passed",
    metavar="VALUE",
    callback=_json_or_text,
    help='Which of a logged scorer\'s values are a pass, as text or JSON: yes, ["A", "B"].',
)
@click.option(
    "--fail-value", metavar="VALUE", callback=_json_or_text, help="Its value for no credit."
)
@click.option(
    "-o",
    "--output",
    type=FILE,
    help="Where the results go.  [default: NAME.checked.jsonl beside a finished run, else "
    "standard output]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(WRITERS)),
    help="[default: csv if the output ends in .csv, else jsonl]",
)
@click.option("--summary", "summary_file", type=FILE, help="Write the summary as JSON too.")
@click.option(
    "--enforce/--no-enforce",
    default=True,
    help="Whether results lose the credit that the guard withholds.  [default: enforce]",
)
@shared.column_options
@shared.guard_options
@shared.run_options
def check(
    data: tuple[Path, ...],
    judge: JudgeChoice,
    checker: str | None,
    scorer: str | None,
    output: Path | None,
    form: str | None,
    summary_file: Path | None,
    enforce: bool,
    columns: dict[str, str],
    options: Options,
    run: shared.RunChoice,
    **scale: Any,
) -> None:
    """Check a finished run, or grade a file of answers, under the guard.

    DATA is an Inspect log, which needs no other flag and is never changed. Or it is a file of
    questions, answers and references, with the flags that name a judge. If that file holds the
    judge's verdicts, name their column with --column verdict=NAME. The output has one result for
    each answer, in order.
    """
    scale = {name: value for name, value in scale.items() if value is not None}
    if len(data) > 1 and (output or summary_file):
        raise click.UsageError("Each of several files gets its own output: drop -o and --summary.")
    logs = list(filter(is_log, data))
    if (scorer or scale) and not logs:
        raise click.UsageError(
            "--scorer, --passed and --fail-value are for logs. For a file of rows, name an "
            "evaluator that is guarded with passed= and fail_value=."
        )
    form = form or _format_of(output)
    is_finished = bool(logs or columns.get("verdict"))
    to_files = is_finished or len(data) > 1
    targets = {path: output or (_beside(path, form) if to_files else STDOUT) for path in data}
    outputs = Outputs([*data, run.store], [*targets.values(), summary_file])
    # --no-enforce is applied afterwards: a guard that only observes would hide a failed call.
    options = options | {"enforce": True}
    sources = {
        path: from_log(path, judge, checker, scorer, {**options, **scale})
        if path in logs
        else [from_rows(path, judge, checker, columns, options)]
        for path in data
    }
    # A log with nothing to check gets no output, and doesn't stop the others.
    if not (sources := {path: runs for path, runs in sources.items() if runs}):
        raise InputError(data[-1], None, "there is nothing to check")
    jobs = [s.job for runs in sources.values() for one in runs for s in one.samples if s.job]
    done: list[EvalRun] = []
    with run.runner() as runner:
        if run.dry_run:
            outputs.say(runner.estimate(jobs, "rows"))
            return
        if is_finished:
            tell(runner.estimate(jobs, "rows"))
        for path, runs in sources.items():
            graded = [_graded(one, path, runner, enforce) for one in runs]
            # Without a byte-order mark, Excel reads UTF-8 as a legacy encoding.
            with outputs.open(targets[path], "utf-8-sig" if form == "csv" else "utf-8") as file:
                WRITERS[form](graded, file)
            done += graded
        if summary_file:
            outputs.write_json(summary_file, summary_as_json(done, enforce=enforce))
        outputs.show(part for one in done for part in run_tables(one))
    if files := shlex.join(str(targets[path]) for path in sources if targets[path].is_file()):
        tell(f"To see the results, run:\n  cfe-guard report {files} --html report.html")
    if runner.failed or not any(one.summary.graded for one in done):
        raise click.exceptions.Exit(UNFINISHED)


def _graded(run: EvalRun, path: Path, runner: Runner, enforce: bool) -> EvalRun:
    samples = runner.grade(run.samples)
    if not enforce:
        samples = [replace(one, result=one.result and unenforced(one.result)) for one in samples]
    return replace(run, samples=samples, file=str(path), name=one_line(run.model or path.name))


def _beside(path: Path, form: str) -> Path:
    folder = path.parent if os.access(path.parent, os.W_OK) else Path()
    return folder / f"{path.stem}.checked.{form}"


def _format_of(output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    if output and suffix in (".eval", ".json", ".parquet", ".tsv", ".xls", ".xlsx"):
        raise InputError(output, None, "results are .jsonl or .csv. Rename it, or give --format")
    return "csv" if suffix == ".csv" else "jsonl"
