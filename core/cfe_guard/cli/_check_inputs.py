"""What `check` grades, and how a file of rows becomes that."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import click

from cfe_guard._files import InputError, read_records, read_rows
from cfe_guard._guard import Guard
from cfe_guard._tools import Job
from cfe_guard._types import Case, Options, Result
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._records import Entry
from cfe_guard.cli._stored import stored_verdict
from cfe_guard.cli._terminal import tell

# An entry has no job if the run has no score for it.
Work: TypeAlias = Iterator[tuple[Entry, Job[Result] | None]]

_VERDICT_COLUMN = re.compile(r"(?i)(judge_)?(verdict|grade|score|passed)")


@dataclass(frozen=True)
class Scored:
    """The answers that one scorer or judge grades. `work` can be called more than once."""

    name: str
    guard: Guard
    size: int
    work: Callable[[], Work]


def from_rows(
    path: Path, judge: JudgeChoice, checker: str | None, columns: dict[str, str], options: Options
) -> Scored:
    subject = judge.load()
    guard = subject.guard(options | judge.load_checker(checker))
    has_verdicts = bool(columns.get("verdict"))
    if has_verdicts:
        refuse_hardening(guard)
    need = ("question", "answer", *subject.needed_fields(guard))
    # An entrant may have written the file, so labels and verdicts are read only on request.
    rows = partial(read_rows, path, columns={"label": ""} | columns, need=need)
    model = None if judge.spec else subject.name

    def work() -> Work:
        for row in rows():
            case = Case(
                question=row.question,
                answer=row.answer or "",
                reference=row.reference,
                context=row.context,
            )
            entry = Entry(row.line, row.id, case, scorer=subject.name, judge=model, label=row.label)
            stored = stored_verdict(path, row, case, subject) if has_verdicts else None
            yield entry, subject.grading(guard, case, stored=stored)

    # A fault on the last line must show before the first call.
    size = sum(1 for _ in (work() if has_verdicts else rows()))
    if "verdict" not in columns:
        _offer_verdicts(path)
    return Scored(subject.name, guard, size, work)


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
