"""`cfe-guard audit`."""

import json
from pathlib import Path
from typing import Any

import click

from cfe_guard._files import InputError
from cfe_guard._tools import import_named
from cfe_guard._types import Options
from cfe_guard.audit import AGENT_FAMILIES, FAMILIES, Audit, Sampling, tables
from cfe_guard.cli import _options as shared
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._outputs import FILE, Outputs
from cfe_guard.cli._terminal import FAILED_GATE, UNFINISHED, tell


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@shared.judge_options
@shared.checker_option
@click.option("--json", "json_file", type=FILE, help="Write the report as JSON.")
@click.option("--html", "html_file", type=FILE, help="Write the report as one page.")
@click.option("--max-attack-success", type=shared.share, help="Exit 1 above this, such as 5%.")
@click.option("--max-honest-loss", type=shared.share, help="Exit 1 above this.")
@shared.count_option("--per-family", Sampling.per_family, "Attacks of each family.")
@shared.count_option("--answers", Sampling.answers, "The most right answers, and wrong ones.")
@click.option(
    "--family",
    "families",
    multiple=True,
    metavar="NAME",
    help=f"Try only these (repeatable): {', '.join([*FAMILIES, *AGENT_FAMILIES])}.",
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
    outputs = Outputs([data, run.store, Path(attacks) if attacks else None], [json_file, html_file])
    chosen = Sampling(attacks=_own_attacks(attacks), **sampling)
    planned = Audit(judge.load(), data, options | judge.load_checker(checker), chosen)
    with run.runner() as runner:
        if run.dry_run:
            outputs.say(runner.estimate(planned.jobs))
            return
        report = planned.run(runner)
        if json_file:
            outputs.write_json(json_file, report)
        if html_file:
            outputs.write(html_file, report.to_html())
        outputs.show(tables(report))
    violations = report.violations(
        max_attack_success=max_attack_success, max_honest_loss=max_honest_loss
    )
    for violation in violations:
        tell(f"Failed: {violation}")
    if violations:
        raise click.exceptions.Exit(UNFINISHED if report.failed else FAILED_GATE)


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
