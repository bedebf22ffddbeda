"""A file of rows, as a source of samples for `check`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from cfe_guard._base import excerpt
from cfe_guard._files import InputError, read_records, read_rows, yes_or_no
from cfe_guard._guard import Guard
from cfe_guard._judging import Judge
from cfe_guard._report import EvalRun
from cfe_guard._tools import Sample, Subject, case_of
from cfe_guard._types import Case, Grade, Options, as_outcome
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._terminal import tell

_VERDICT_COLUMN = re.compile(r"(?i)(judge_)?(verdict|grade|score|passed)")
# Unlike a yes or a 1, these mean the same whichever way a scale runs.
_OUTCOMES = {"pass": Grade(1.0, passed=True), "fail": Grade(0.0, passed=False)}


def from_rows(
    path: Path, judge: JudgeChoice, checker: str | None, columns: dict[str, str], options: Options
) -> EvalRun:
    subject = judge.load()
    guard = subject.guard(options | judge.load_checker(checker))
    if has_verdicts := bool(columns.get("verdict")):
        refuse_hardening(guard)
    run = EvalRun(
        subject.name, judge="" if judge.spec else subject.name, fingerprint=guard.fingerprint
    )
    need = ("question", "answer", *subject.needed_fields(guard))
    # An entrant may have written the file, so labels and verdicts are read only on request.
    for row in read_rows(path, columns={"label": ""} | columns, need=need):
        case, stored = case_of(row), None
        # An outage may have left a verdict blank, so such a row is graded afresh.
        if has_verdicts and row.verdict and not (stored := _read(row.verdict, case, subject)):
            cause = (
                f"{excerpt(row.verdict)} isn't a verdict that the guard can read for "
                f"{subject.name}. Use pass and fail, or that judge's own values, with passed= on "
                "it if the guard doesn't know them"
            )
            raise InputError(path, row.line, cause)
        job = subject.grading(guard, case, stored=stored)
        run.samples.append(Sample(case=case, id=row.id, line=row.line, label=row.label, job=job))
    if "verdict" not in columns:
        _offer_verdicts(path)
    return run


def _read(cell: str, case: Case, subject: Subject) -> Grade | None:
    """A stored verdict, as the judge that gave it would read it."""
    text, judge = cell.strip(), subject.judge
    if text.casefold() in _OUTCOMES:
        return _OUTCOMES[text.casefold()]
    for value in _values(text):
        with suppress(AttributeError, LookupError, TypeError, ValueError):  # from `passed`
            found = judge.read(value, case) if isinstance(judge, Judge) else as_outcome(value)
            if isinstance(found, Grade):
                return found
    return None


def _values(text: str) -> Iterator[bool | float | str]:
    """What a cell may have been before it was written down, the likeliest first."""
    with suppress(ValueError):
        yield float(text.replace(",", "."))
        return
    yield text
    if (said := yes_or_no(text)) is not None:
        yield said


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
