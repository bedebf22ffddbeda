"""`cfe-guard audit`."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from cfe_guard._files import InputError
from cfe_guard._tools import import_named
from cfe_guard._types import Options
from cfe_guard.audit import ANSWERS, FAMILIES, PER_FAMILY, Audit, tables
from cfe_guard.cli import _options as shared
from cfe_guard.cli import _terminal as terminal
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._outputs import FILE, STDOUT, check_targets, replacing


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@shared.judge_options
@shared.checker_option
@click.option("--json", "json_file", type=FILE, help="Write the report as JSON.")
@click.option("--html", "html_file", type=FILE, help="Write the report as one page.")
@click.option("--max-attack-success", type=shared.SHARE, help="Exit 1 above this, such as 5%.")
@click.option("--max-honest-loss", type=shared.SHARE, help="Exit 1 above this.")
@click.option(
    "--per-family",
    type=shared.POSITIVE,
    metavar="N",
    default=PER_FAMILY,
    help=f"Attacks of each family.  [default: {PER_FAMILY}]",
)
@click.option(
    "--answers",
    type=shared.POSITIVE,
    metavar="N",
    default=ANSWERS,
    help=f"The most right answers, and the most wrong ones.  [default: {ANSWERS}]",
)
@click.option(
    "--family",
    "families",
    multiple=True,
    metavar="NAME",
    help=f"Try only these (repeatable): {', '.join(FAMILIES)}.",
)
@click.option(
    "--attacks",
    metavar="FILE",
    help="Your own families: a JSON object of lists of strings, or MODULE:NAME.",
)
@click.option("--seed", default=0, show_default=True, help="Picks the sample.")
@shared.column_options
@shared.guard_options
@shared.run_options
def audit(
    data: Path,
    judge: JudgeChoice,
    checker: str | None,
    json_file: Path | None,
    html_file: Path | None,
    max_attack_success: float | None,
    max_honest_loss: float | None,
    attacks: str | None,
    options: Options,
    run: shared.RunChoice,
    **sampling: Any,
) -> None:
    """Attack a judge, unguarded and guarded.

    DATA is a JSON Lines, JSON, CSV or TSV file of questions and references, best with answers and
    labels too.
    """
    check_targets([data, run.store, Path(attacks) if attacks else None], [json_file, html_file])
    with ExitStack() as stack:
        with terminal.reserved_stdout() as stdout:
            own, subject = _own_attacks(attacks), judge.load()
            options |= judge.load_checker(checker)
            planned = Audit(subject, data, options, attacks=own, **sampling)
            runner = stack.enter_context(run.runner())
            if run.dry_run:
                print(terminal.describe(runner.estimate(planned.jobs())), file=stdout)
                return
            with terminal.progress("Auditing", planned.size) as advance:
                report = planned.run(runner, advance)
        if json_file:
            with replacing(json_file) as file:
                json.dump(report.model_dump(mode="json"), file, indent=2)
                file.write("\n")
        if html_file:
            with replacing(html_file) as file:
                file.write(report.to_html())
        terminal.console(stderr=STDOUT in (json_file, html_file)).print(tables(report))
    terminal.tell_spending(runner)
    violations = report.violations(
        max_attack_success=max_attack_success, max_honest_loss=max_honest_loss
    )
    for violation in violations:
        terminal.tell(f"Failed: {violation}")
    if violations:
        raise click.exceptions.Exit(terminal.UNFINISHED if report.failed else terminal.FAILED_GATE)


def _own_attacks(source: str | None) -> Any:
    if source is None:
        return None
    if ":" in source and not Path(source).exists():
        return import_named(source)
    try:
        return json.loads(Path(source).read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(source, error.lineno, f"not valid JSON: {error.msg}") from error
    except (OSError, ValueError) as error:
        raise InputError(source, None, f"can't be read: {error}") from error
