"""What `check` grades: a file of rows, or a host's log of a finished run."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import click

from cfe_guard._decision import Guard
from cfe_guard._files import InputError, read_records, read_rows
from cfe_guard._running import Evaluator
from cfe_guard._tools import Identity, Job, Subject, import_named, load_plugin
from cfe_guard._types import Case, Options, Result
from cfe_guard.cli._judge_choice import JudgeChoice, names_code
from cfe_guard.cli._records import Entry
from cfe_guard.cli._stored import stored_verdict
from cfe_guard.cli._terminal import tell

# An entry has no job if the run has no score for it.
Work: TypeAlias = Iterator[tuple[Entry, Job[Result] | None]]

_VERDICT_COLUMN = re.compile(r"(?i)(judge_)?(verdict|grade|score|passed)")
_JSON_LOG = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')


@dataclass(frozen=True)
class Scored:
    """The answers that one scorer or judge grades. `work` can be called more than once."""

    name: str
    guard: Guard
    size: int
    work: Callable[[], Work]


def is_log(path: Path) -> bool:
    if path.suffix.lower() == ".json" and path.is_file():
        with path.open("rb") as file:
            return bool(_JSON_LOG.match(file.read(200)))
    return path.suffix.lower() == ".eval"


def from_rows(
    path: Path, judge: JudgeChoice, checker: str | None, columns: dict[str, str], options: Options
) -> Scored:
    subject = judge.load()
    guard = subject.guard(options | judge.load_checker(checker))
    has_verdicts = bool(columns.get("verdict"))
    if has_verdicts:
        _refuse_hardening(guard)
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


def _refuse_hardening(guard: Guard) -> None:
    # Only the reruns would be hardened, and an attack could tell them from the first call.
    if guard._settings.harden:
        raise click.UsageError(
            "The first calls of a finished run can't be hardened: leave out --harden and "
            "--counterfactual off, or give --no-harden."
        )


class LoggedSample(Protocol):
    id: str
    epoch: int
    case: Case
    evaluator: Evaluator | None
    """With the logged verdict as `stored`. `None` if the sample has no score."""
    failure: str | None


class LoggedScorer(Protocol):
    name: str
    judge: str
    guard: Guard
    identity: str
    is_declared: bool
    """Whether the log, which `identity` stands for, says all that the scorer does."""
    samples: Sequence[LoggedSample]


class FinishedRun(Protocol):
    """What an entry of `cfe_guard.finished_runs` makes. It raises `ValueError` with advice."""

    model: str
    task: str
    finished: bool
    notes: list[str]
    scorers: Sequence[LoggedScorer]


def from_log(
    path: Path,
    judge: JudgeChoice,
    checker: str | None,
    scorer: str | None,
    options: Mapping[str, Any],
) -> list[Scored]:
    if judge.local or judge.template:
        raise click.UsageError(
            "A log brings its own scorer: drop --local and --template. To replace its grader, "
            "give --model the host's name for a model."
        )
    if not path.is_file():
        raise InputError(path, None, "there is no such file")
    read = load_plugin("finished_runs", "inspect_ai")
    given = import_named(judge.spec) if judge.spec else None
    if checker:
        options = {**options, "checker": import_named(checker) if names_code(checker) else checker}
    try:
        run: FinishedRun = read(path, scorer, given, judge.model, judge.base_url, options)
    except (TypeError, ValueError) as error:
        raise InputError(path, None, str(error)) from error
    for note in run.notes:
        tell(f"{path.name}: {note}")
    has_own_code = bool(judge.spec or (checker and names_code(checker)))
    scored = []
    for one in run.scorers:
        _refuse_hardening(one.guard)
        key = repr([one.identity, judge, checker, options.get("passed"), options.get("fail_value")])
        identity = Identity(key, bool(judge.version) or (one.is_declared and not has_own_code))
        work = partial(_logged_work, run, one, identity)
        scored.append(Scored(one.name, one.guard, len(one.samples), work))
    return scored


def _logged_work(run: FinishedRun, scorer: LoggedScorer, identity: Identity) -> Work:
    names: dict[str, Any] = {"model": run.model, "task": run.task, "run_finished": run.finished}
    names |= {"scorer": scorer.name, "judge": scorer.judge}
    own: Options = {"checker": scorer.guard._settings.checker}
    for line, sample in enumerate(scorer.samples, 1):
        entry = Entry(line, sample.id, sample.case, sample.epoch, sample.failure, None, **names)
        if sample.evaluator is None:
            yield entry, None
            continue
        # A scorer may read more of a sample than its case, so equal cases share nothing.
        unique = identity._replace(key=f"{identity.key} {sample.id} {sample.epoch}")
        subject = Subject(sample.evaluator, scorer.name, unique, options=own)
        yield entry, subject.grading(scorer.guard, sample.case)
