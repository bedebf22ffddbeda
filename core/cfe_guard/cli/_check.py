"""`cfe-guard check`."""

import io
import json
import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from itertools import compress, tee
from pathlib import Path
from typing import Any, TextIO

import click

from cfe_guard._files import InputError
from cfe_guard._tools import Runner, unenforced
from cfe_guard._types import Options, Result
from cfe_guard.cli import _options as shared
from cfe_guard.cli import _terminal as terminal
from cfe_guard.cli._check_inputs import Scored, from_rows
from cfe_guard.cli._check_logs import from_log, is_log
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._outputs import FILE, STDOUT, check_targets, replacing
from cfe_guard.cli._records import WRITERS, Writer, record
from cfe_guard.cli._summary import Summary, as_json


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
    if (scorer or scale) and not any(map(is_log, data)):
        raise click.UsageError(
            "--scorer, --passed and --fail-value are for logs. For a file of rows, name an "
            "evaluator that is guarded with passed= and fail_value=."
        )
    form = form or _format_of(output)
    is_finished = bool(columns.get("verdict")) or any(map(is_log, data))
    to_files = is_finished or len(data) > 1
    targets = [output or (_beside(path, form) if to_files else STDOUT) for path in data]
    check_targets([*data, run.store], [*targets, summary_file])
    # --no-enforce is applied afterwards: a guard that only observes would hide a failed call.
    options = options | {"enforce": True}

    def read(path: Path) -> list[Scored]:
        if is_log(path):
            return from_log(path, judge, checker, scorer, {**options, **scale})
        return [from_rows(path, judge, checker, columns, options)]

    with ExitStack() as stack:
        with terminal.reserved_stdout() as stdout:
            inputs = [read(path) for path in data]
            if not (everything := [scored for own in inputs for scored in own]):
                raise InputError(data[-1], None, "there is nothing to check")
            # A log with nothing to check gets no output, and doesn't stop the others.
            data, targets = tuple(compress(data, inputs)), list(compress(targets, inputs))
            inputs = list(filter(None, inputs))
            runner = stack.enter_context(run.runner())
            if run.dry_run or is_finished:
                jobs = (job for scored in everything for _, job in scored.work() if job)
                estimate = terminal.describe(runner.estimate(jobs), "rows")
                print(estimate, file=stdout if run.dry_run else None, flush=True)
            if run.dry_run:
                return
            summaries = []
            with terminal.progress("Checking", sum(one.size for one in everything)) as advance:
                for own, target in zip(inputs, targets, strict=True):
                    with ExitStack() as files:
                        write = WRITERS[form](_open(target, form, stdout, files))
                        summaries.append([_grade(s, runner, enforce, write, advance) for s in own])
        if summary_file:
            with replacing(summary_file) as file:
                file.write(json.dumps(as_json(summaries[0]), indent=2) + "\n")
    console = terminal.console(stderr=STDOUT in (*targets, summary_file))
    for path, some in zip(data, summaries, strict=True):
        for summary in some:
            console.print(summary.as_table(path.name))
    terminal.tell_spending(runner)
    _tell_next_step(targets)
    if runner.failed:
        raise click.exceptions.Exit(terminal.UNFINISHED)


def _grade(
    scored: Scored, runner: Runner, enforce: bool, write: Writer, advance: Callable[[], None]
) -> Summary:
    summary = Summary(scored.name, scored.guard)
    work, ahead = tee(scored.work())
    outcomes = runner.run(job for _, job in ahead if job)
    for entry, job in work:
        outcome = next(outcomes)[1] if job else None
        if isinstance(outcome, Result) and not enforce:
            outcome = unenforced(outcome)
        write(record(entry, outcome))
        summary.add(entry, outcome)
        advance()
    return summary


def _open(target: Path, form: str, stdout: TextIO, files: ExitStack) -> TextIO:
    if target != STDOUT:
        # Without a byte-order mark, Excel reads UTF-8 as a legacy encoding.
        return files.enter_context(replacing(target, "utf-8-sig" if form == "csv" else "utf-8"))
    if isinstance(stdout, io.TextIOWrapper) and not stdout.isatty():
        stdout.reconfigure(encoding="utf-8")
    files.callback(stdout.flush)
    return stdout


def _beside(path: Path, form: str) -> Path:
    folder = path.parent if os.access(path.parent, os.W_OK) else Path()
    return folder / f"{path.stem}.checked.{form}"


def _format_of(output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    if output and suffix in (".eval", ".json", ".parquet", ".tsv", ".xls", ".xlsx"):
        raise InputError(output, None, "results are .jsonl or .csv. Rename it, or give --format")
    return "csv" if suffix == ".csv" else "jsonl"


def _tell_next_step(targets: Sequence[Path]) -> None:
    if files := shlex.join(str(target) for target in targets if target.is_file()):
        terminal.tell(f"To see the results, run:\n  cfe-guard report {files} --html report.html")
