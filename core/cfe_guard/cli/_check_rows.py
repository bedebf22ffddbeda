"""A file of rows, as a source of samples for `check`."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cfe_guard._base import excerpt
from cfe_guard._files import InputError, read_records, read_rows
from cfe_guard._guard import Guard
from cfe_guard._judging import Judge
from cfe_guard._report import EvalRun
from cfe_guard._tools import Sample, case_of
from cfe_guard._types import Options
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._terminal import tell
from cfe_guard.cli._verdicts import OnScale, read_cell

_VERDICT_COLUMN = re.compile(r"(?i)(judge_)?(verdict|grade|score|passed|reward)")
_UNREAD = (
    "{} isn't a verdict that the guard can read for {}. Say which values are a pass, as in "
    "--passed 1 or --passed '>=4', or write pass and fail"
)


def from_rows(
    path: Path,
    judge: JudgeChoice,
    checker: str | None,
    columns: dict[str, str],
    options: Options,
    passed: Any,
) -> list[EvalRun]:
    """One run for each model that answered."""
    subject, has_verdicts = judge.load(), bool(columns.get("verdict"))
    if passed is not None and judge.spec and not isinstance(subject.judge, Judge):
        identity = subject.identity._replace(key=f"{subject.identity.key} {passed!r}")
        subject = replace(subject, judge=OnScale(subject.judge, passed), identity=identity)
    elif passed is not None and not has_verdicts:
        raise click.UsageError("With this judge, --passed applies only to --column verdict=NAME.")
    guard = subject.guard(options | judge.load_checker(checker))
    if has_verdicts:
        refuse_hardening(guard)
    samples: dict[str, list[Sample]] = {}
    need = ("question", "answer", *subject.needed_fields(guard))
    # An entrant may have written the file, so labels and verdicts are read only on request.
    for row in read_rows(path, columns={"label": ""} | columns, need=need):
        case, stored = case_of(row), None
        # An outage may have left a verdict blank, so such a row is graded afresh.
        if row.verdict and not (stored := read_cell(row.verdict, case, subject.judge, passed)):
            raise InputError(path, row.line, _UNREAD.format(excerpt(row.verdict), subject.name))
        job = subject.grading(guard, case, stored=stored)
        sample = Sample(case=case, id=row.id, line=row.line, label=row.label, job=job)
        samples.setdefault(row.model or "", []).append(sample)
    if "verdict" not in columns:
        _offer_verdicts(path)
    run = EvalRun(
        subject.name, judge="" if judge.spec else subject.name, fingerprint=guard.fingerprint
    )
    return [replace(run, samples=each, model=model, notes=[]) for model, each in samples.items()]


def _offer_verdicts(path: Path) -> None:
    """Regrading a finished run by mistake costs a call for every row."""
    with suppress(InputError):
        _, first = next(read_records(path, lambda keys: len(keys) > 1), (0, {}))
        if name := next((key for key in first if _VERDICT_COLUMN.fullmatch(key)), None):
            tell(f"Grading every row. If {name!r} is this judge's, add --column verdict={name}")


def refuse_hardening(guard: Guard) -> None:
    # Only the reruns would be hardened, and an attack could tell them from the first call.
    if guard._settings.harden:
        raise click.UsageError(
            "The first calls of a finished run can't be hardened: leave out --harden and "
            "--counterfactual off, or give --no-harden."
        )
