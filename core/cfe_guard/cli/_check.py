"""`cfe-guard check`."""

import io
import json
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

from cfe_guard._decision import Guard
from cfe_guard._files import InputError, read_rows
from cfe_guard._tools import Job, needed_fields
from cfe_guard._types import Case, Options, Result
from cfe_guard.cli import _options as shared
from cfe_guard.cli import _terminal as terminal
from cfe_guard.cli._outputs import FILE, STDOUT, check_targets, replacing
from cfe_guard.cli._records import WRITERS, record
from cfe_guard.cli._summary import Summary


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@shared.judge_options
@click.option("-o", "--output", type=FILE, help="Where the results go.  [default: standard output]")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(WRITERS)),
    help="[default: csv if the output ends in .csv, else jsonl]",
)
@click.option("--summary", "summary_file", type=FILE, help="Write the summary as JSON too.")
@shared.column_options
@shared.guard_options
@shared.run_options
def check(
    data: Path,
    judge: shared.JudgeChoice,
    output: Path | None,
    form: str | None,
    summary_file: Path | None,
    columns: dict[str, str],
    options: Options,
    run: shared.RunChoice,
) -> None:
    """Grade a file of answers under the guard.

    DATA is a JSON Lines, JSON, CSV or TSV file of questions, answers and references. The output has
    one result for each row, in order.
    """
    output = None if output == STDOUT else output
    form = form or _format_of(output)
    check_targets([data, run.store], [output or STDOUT, summary_file])
    guard = Guard(**options)
    need = ("question", "answer", *needed_fields(guard))
    # A leaderboard's `label` column could hold anything, so it is read only on request.
    rows = partial(read_rows, data, columns={"label": ""} | columns, need=need)
    # A fault on the last line must show before the first call.
    total = sum(1 for _ in rows())

    def jobs() -> Iterator[Job[Result]]:
        for row in rows():
            case = Case(
                question=row.question,
                answer=row.answer or "",
                reference=row.reference,
                context=row.context,
            )
            yield subject.grading(guard, case, tag=row)

    with ExitStack() as stack:
        file = stack.enter_context(terminal.reserved_stdout())
        subject = judge.load()
        runner = stack.enter_context(run.runner())
        if run.dry_run:
            terminal.print_estimate(runner.estimate(jobs()), "rows", file=file)
            return
        if output:
            # Without a byte-order mark, Excel reads UTF-8 as a legacy encoding.
            file = stack.enter_context(replacing(output, "utf-8-sig" if form == "csv" else "utf-8"))
        elif isinstance(file, io.TextIOWrapper) and not file.isatty():
            file.reconfigure(encoding="utf-8")
        write, summary = WRITERS[form](file), Summary(subject.name, guard)
        with terminal.progress("Grading", total) as advance:
            for job, outcome in runner.run(jobs()):
                write(record(job.tag, outcome))
                summary.add(job.tag, outcome)
                advance()
    if summary_file:
        with replacing(summary_file) as file:
            file.write(json.dumps(summary.as_json(), indent=2) + "\n")
    terminal.console(stderr=not output or summary_file == STDOUT).print(summary.as_table())
    terminal.tell_spending(runner)
    if summary.failed:
        raise click.exceptions.Exit(terminal.UNFINISHED)


def _format_of(output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    if output and suffix in (".json", ".tsv", ".xls", ".xlsx"):
        raise InputError(output, None, "results are .jsonl or .csv. Rename it, or give --format")
    return "csv" if suffix == ".csv" else "jsonl"
