"""A host's log of a finished run, as a source of samples for `check`."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import click

from cfe_guard._files import InputError
from cfe_guard._guard import Decision, Guard
from cfe_guard._judging import Judge, Stored
from cfe_guard._report import EvalRun
from cfe_guard._tools import Identity, Sample, Subject, import_named, load_plugin
from cfe_guard._types import CannotWithhold, Grade, Options, Result, SavedSample, UnknownScale
from cfe_guard.cli._check_rows import refuse_hardening
from cfe_guard.cli._judge_choice import JudgeChoice, names_code
from cfe_guard.cli._terminal import tell

_NAME_VALUES = "The flags for that are --passed and --fail-value."
_NO_METRICS = (
    "The eval's own metrics aren't corrected. That needs a finished run, a result for every check, "
    "and metrics that give the log's figures again from the log's scores."
)


class LoggedScorer(Protocol):
    """One of a log's scorers, rebuilt.

    Attributes:
        places: The models that it will call, with their addresses.
        is_declared: Whether the log, which `identity` stands for, says all that the scorer does.
        samples: Each with its judge, if it has a score. The judge is `Stored` with the logged run,
            unless the sample has to be graded again.
    """

    name: str
    judge: str
    places: list[str]
    guard: Guard
    identity: str
    is_declared: bool
    samples: Sequence[tuple[SavedSample, Any]]

    def score_changes(self, decision: Decision[Any], *, is_regraded: bool) -> str:
        """What the decision changes in a sample's logged score, in a form that can be saved."""

    def metrics(self, changes: Sequence[str]) -> dict[str, tuple[float, float]]:
        """As `EvalRun.metrics`, from each sample's changes, which are blank if it had no check."""


class FinishedRun(Protocol):
    """What an entry of `cfe_guard.finished_runs` makes of a path. Its errors give advice."""

    model: str
    task: str
    status: str
    scorers: Collection[str]

    def was_guarded(self, name: str) -> bool: ...

    def was_judged(self, name: str) -> bool: ...

    def scorer(
        self, name: str, given: Any, model: str | None, base_url: str | None, options: Any
    ) -> LoggedScorer:
        """`given` is a scorer to use in place of the logged one."""


@dataclass(kw_only=True)
class LoggedRun(EvalRun):
    source: LoggedScorer

    def with_metrics(self) -> EvalRun:
        """Once it is graded: with the eval's own metrics, and with plain results."""
        samples, changes = [], []
        for sample in self.samples:
            fields = dict(sample.result or ())
            changes.append(fields.pop("score_changes", ""))
            samples.append(replace(sample, result=Result(**fields)) if fields else sample)
        # A pass whose check failed would keep its credit in a figure that claims to be corrected.
        is_checked = all(sample.result for sample in samples if sample.job)
        metrics = self.source.metrics(changes) if is_checked else {}
        notes = self.notes if metrics else [*self.notes, _NO_METRICS]
        return replace(self, samples=samples, metrics=metrics, notes=notes)


def logs_in(folder: Path) -> list[Path]:
    if logs := sorted(filter(is_log, folder.rglob("*"))):
        return logs
    raise InputError(folder, None, "this folder has no Inspect logs. Name other files one by one")


def is_log(path: Path) -> bool:
    if path.suffix.lower() == ".json" and path.is_file():
        with suppress(ValueError, RecursionError):  # the reader of answers says what is wrong
            saved = json.loads(path.read_bytes())
            return isinstance(saved, dict) and {"version", "status", "eval"} <= saved.keys()
    return path.suffix.lower() == ".eval"


def from_log(
    path: Path,
    judge: JudgeChoice,
    checker: str | None,
    scorer: str | None,
    options: Mapping[str, Any],
) -> list[EvalRun]:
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
        run: FinishedRun = read(path)
        notes = [] if run.status == "success" else [f"The run's status is {run.status!r}."]
        names = _judged(run, scorer, path, notes)
        if given is not None and len(names) > 1:
            raise ValueError(f"--judge takes one scorer's place: --scorer is one of {names}")
        scorers = [run.scorer(name, given, judge.model, judge.base_url, options) for name in names]
        unknown = {one.name: why for one in scorers if (why := _why_unknown(one))}
        if unknown and len(unknown) == len(scorers):
            raise ValueError(" ".join(f"{name}: {why}" for name, why in unknown.items()))
        notes += [f"{name} isn't checked. {why}" for name, why in unknown.items()]
        scorers = [one for one in scorers if one.name not in unknown]
        notes += [note for one in scorers for note in _notes_on(one)]
    except (TypeError, ValueError) as error:
        raise InputError(path, None, str(error)) from error
    for note in dict.fromkeys(notes):
        tell(f"{path.name}: {note}")
    has_own_code = bool(judge.spec or (checker and names_code(checker)))
    runs = []
    for one in scorers:
        refuse_hardening(one.guard)
        key = repr([one.identity, judge, checker, options.get("passed"), options.get("fail_value")])
        identity = Identity(key, bool(judge.version) or (one.is_declared and not has_own_code))
        runs.append(_as_run(run, one, identity))
    return runs


def _judged(run: FinishedRun, chosen: str | None, path: Path, notes: list[str]) -> list[str]:
    """The scorers to check. Each of the others gets a note."""
    if chosen is not None and chosen not in run.scorers:
        raise ValueError(f"--scorer takes one of the log's scorers: {', '.join(run.scorers)}")
    names = []
    for name in [chosen] if chosen else run.scorers:
        if run.was_guarded(name):
            notes.append(f"{name} was guarded. Read it with: cfe-guard report {path}")
        elif run.was_judged(name):
            names.append(name)
        else:
            notes.append(f"The log has no score of {name} that came from a judge.")
    return names


def _why_unknown(scorer: LoggedScorer) -> str | None:
    """Advice, if nothing says what any of the scorer's values means."""
    grades = [judge.run.grade for _, judge in scorer.samples if isinstance(judge, Stored)]
    unknown = [grade.advice for grade in grades if isinstance(grade, UnknownScale)]
    if unknown and not any(isinstance(grade, Grade) for grade in grades):
        return f"{unknown[0]} {_NAME_VALUES}"
    return None


def _notes_on(scorer: LoggedScorer) -> list[str]:
    stored = [judge for _, judge in scorer.samples if isinstance(judge, Stored)]
    passes = [(each.judge, each.run) for each in stored if each.run.passed]
    outputs = [judge.withhold(run) for judge, run in passes if isinstance(judge, Judge)]
    stuck = [output.advice for output in outputs if isinstance(output, CannotWithhold)]
    notes = [f"{scorer.name}: {why} {_NAME_VALUES}" for why in stuck]
    places = ", ".join(scorer.places) or scorer.judge
    return [*notes, f"The scorer {scorer.name} will call {places}."]


def _as_run(log: FinishedRun, scorer: LoggedScorer, identity: Identity) -> EvalRun:
    run = LoggedRun(scorer.name, source=scorer, model=log.model, task=log.task, judge=scorer.judge)
    run.finished, run.fingerprint = log.status == "success", scorer.guard.fingerprint
    own: Options = {"checker": scorer.guard._settings.checker}
    for line, (saved, given) in enumerate(scorer.samples, 1):
        # A scorer may read more of a sample than its case, so equal cases share nothing.
        unique = identity._replace(key=f"{identity.key} {saved.id} {saved.epoch}")
        judge, stored = (given.judge, given.run) if isinstance(given, Stored) else (given, None)
        changes = partial(scorer.score_changes, is_regraded=stored is None)
        subject = Subject(judge, scorer.name, unique, options=own, score_changes=changes)
        job = subject.grading(scorer.guard, saved.case, stored=stored) if judge else None
        run.samples.append(replace(Sample.of(saved), line=line, job=job))
    return run
