"""`cfe-guard check`."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cfe_guard._files import InputError
from cfe_guard._report import WRITERS, EvalRun, one_line, run_tables, summary_as_json
from cfe_guard._tools import Runner, unenforced
from cfe_guard._types import Options
from cfe_guard.cli import _options as shared
from cfe_guard.cli._check_logs import LoggedRun, from_log, is_log, logs_in
from cfe_guard.cli._check_rows import from_rows
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._outputs import FILE, STDOUT, Outputs
from cfe_guard.cli._terminal import UNFINISHED, tell
from cfe_guard.cli._verdicts import flag_value


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@shared.judge_options
@shared.checker_option
@click.option("--scorer", metavar="NAME", help="Check only this one of a log's scorers.")
@click.option(
    "--passed",
    metavar="VALUE",
    callback=flag_value,
    help='Which of the judge\'s values are a pass: 1, yes, ["A", "B"] or a threshold like >=4.',
)
@click.option(
    "--fail-value",
    metavar="VALUE",
    callback=flag_value,
    help="A logged scorer's value for no credit.",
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

    DATA is an Inspect log or a folder of them, which needs no other flag and is never changed. Or
    it is a file of questions, answers and references, such as the results of promptfoo,
    simple-evals or verl, with the flags that name a judge. If that file holds the judge's verdicts,
    name their column with --column verdict=NAME. The output has one result for each answer.
    """
    scale = {name: value for name, value in scale.items() if value is not None}
    named, data = (
        data,
        tuple(dict.fromkeys(f for p in data for f in (logs_in(p) if p.is_dir() else [p]))),
    )
    if len(data) > 1 and (output or summary_file):
        raise click.UsageError("Each of several files gets its own output: drop -o and --summary.")
    logs = list(filter(is_log, data))
    if (scorer or "fail_value" in scale) and not logs:
        raise click.UsageError("--scorer and --fail-value are for logs.")
    form = form or _format_of(output)
    is_finished = bool(logs or columns.get("verdict"))
    to_files = is_finished or len(data) > 1
    targets = {path: output or (_beside(path, form) if to_files else STDOUT) for path in data}
    outputs = Outputs([*data, run.store], [*targets.values(), summary_file])
    # --no-enforce is applied afterwards: a guard that only observes would hide a failed call.
    options = options | {"enforce": True}
    sources: dict[Path, list[EvalRun]] = {}
    for path in data:
        try:
            if path in logs:
                sources[path] = from_log(path, judge, checker, scorer, {**options, **scale})
            else:
                sources[path] = from_rows(
                    path, judge, checker, columns, options, scale.get("passed")
                )
        except InputError as error:
            if path in named:
                raise
            tell(f"Skipped {error}")  # one log of a folder doesn't stop the others
    skipped = len(data) - len(sources)
    # A log with nothing to check gets no output, and doesn't stop the others.
    if not (sources := {path: runs for path, runs in sources.items() if runs}):
        raise InputError(named[-1], None, "there is nothing to check")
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
    if skipped:
        tell(f"{skipped:,} of {len(data):,} files couldn't be checked, for the reasons above.")
    if skipped or runner.failed or not any(one.summary.graded for one in done):
        raise click.exceptions.Exit(UNFINISHED)


def _graded(run: EvalRun, path: Path, runner: Runner, enforce: bool) -> EvalRun:
    run = replace(run, samples=runner.grade(run.samples))
    if isinstance(run, LoggedRun):
        run = run.with_metrics()
    samples = run.samples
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
