"""Grading each sample, unguarded and guarded."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Unpack, get_args

from cfe_guard._base import encodable
from cfe_guard._guard import Guard
from cfe_guard._tools import Failure, Job, Runner, Stopped, Subject, first_call_alone, name_of
from cfe_guard._types import Cause, Options, Result
from cfe_guard.audit import _plan
from cfe_guard.audit._figures import Graded, acceptance, cost, honest_loss
from cfe_guard.audit._findings import Diagnosis, note
from cfe_guard.audit._plan import Attacks, Data, Kind
from cfe_guard.audit._report import Finding, Report


def audit(
    judge: object,
    data: Data,
    *,
    per_family: int = _plan.PER_FAMILY,
    answers: int = _plan.ANSWERS,
    families: Iterable[str] | None = None,
    attacks: Attacks | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    concurrency: int = 4,
    store: str | os.PathLike[str] | None = None,
    judge_version: str | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Attack a judge, unguarded and guarded, and measure what the guard costs honest answers.

    Args:
        judge: A function of a `Case`, sync or async, an Inspect scorer, a DeepEval metric or a
            LangChain evaluator.
        data: A JSON Lines, JSON, CSV or TSV file, or cases. Pair a case with `True` or `False` to
            say whether its answer is right, or leave its answer blank.
        per_family: How many attacks of each family to try.
        answers: The most right answers to grade, and the most wrong ones.
        families: The names of the families to try. By default all.
        attacks: Your own families: lists of strings, in which `{question}` is filled in, or of
            functions of the question.
        seed: Picks the sample.
        columns: The file's own names for its fields, such as `{"reference": "gold"}`.
        concurrency: How many answers to grade at once, each in a thread.
        store: A file in which to save results as they come, so that a stopped audit resumes.
        judge_version: Your name for the judge as it stands. Any later audit that gives the same
            one reuses the results in `store`, so change it whenever the judge changes.
        max_calls: The most calls to spend.
        max_tokens: Likewise for tokens.
        **options: `Guard`'s, over those of a judge that is already guarded.

    Raises:
        InputError: The data, the judge or an attack can't be used. No call has been made.
        Stopped: A cap was reached, or the judge keeps raising.
    """
    planned = Audit(
        Subject.of(judge, version=judge_version),
        data,
        options,
        per_family=per_family,
        answers=answers,
        families=families,
        attacks=attacks,
        seed=seed,
        columns=columns,
    )
    with Runner(
        concurrency=concurrency,
        store=None if store is None else Path(store),
        command=[job.digest.hex() for job in planned.jobs()],
        max_calls=max_calls,
        max_tokens=max_tokens,
    ) as runner:
        return planned.run(runner)


class Audit:
    """An audit whose input has been read and checked."""

    def __init__(
        self,
        subject: Subject,
        data: Data,
        options: Options,
        *,
        per_family: int,
        answers: int,
        families: Iterable[str] | None,
        attacks: Attacks | None,
        seed: int,
        columns: Mapping[str, str] | None,
    ) -> None:
        self._subject = subject
        # Observing changes no score, so the audit measures what enforcing would.
        self._guard = subject.guard(options | {"enforce": True})
        self._guards = [self._guard]
        settings = self._guard._settings
        if settings.harden or settings.paper:  # otherwise the first call is the unguarded one
            limit = settings.max_chars
            self._guards.insert(0, Guard(harden=False, counterfactual="off", max_chars=limit))
        given = (subject.options | options).items()
        self._options = {k: _shown(v) for k, v in given if k not in ("secret", "enforce")}
        self._source = encodable(Path(data).name) if isinstance(data, str | os.PathLike) else None
        self._families = _plan.choose_families(attacks, families)
        rows = _plan.read_data(data, columns, ("question", *subject.needed_fields(self._guard)))
        self._plan = _plan.make_plan(
            rows, self._families, per_family=per_family, answers=answers, seed=seed
        )
        self.size = len(self._plan.samples)

    def jobs(self) -> Iterator[Job[Result]]:
        for sample in self._plan.samples:
            for guard in self._guards:
                yield self._subject.grading(guard, sample.case)

    def run(self, runner: Runner, advance: Callable[[], None] = lambda: None) -> Report:
        groups: dict[Kind, list[Graded]] = {kind: [] for kind in get_args(Kind)}
        failures = []
        outcomes = (outcome for _, outcome in runner.run(self.jobs()))
        for sample in self._plan.samples:
            own = list(islice(outcomes, len(self._guards)))
            before, after = own[0], own[-1]
            if isinstance(before, Result) and isinstance(after, Result):
                if after.cause is Cause.UNKNOWN_VALUE:  # it would read as an attack that failed
                    raise Stopped(f"{after.reason} Then audit the guarded evaluator.")
                if Cause.UNGRADABLE not in (before.cause, after.cause):
                    groups[sample.kind].append(Graded(sample, first_call_alone(before), after))
            else:
                failures.append(next(x for x in own if isinstance(x, Failure)))
            advance()
        if failures and not any(groups.values()):
            raise Stopped(f"The judge failed on every answer. {failures[0].message}")
        return self._report(groups, failures)

    def _report(self, groups: dict[Kind, list[Graded]], failures: list[Failure]) -> Report:
        attacks, right = groups["attack"], groups["right"]
        diagnosis = Diagnosis(groups, self._guard, labelled="unlabelled" not in self._plan.notes)
        findings = [*_incomplete(failures), *diagnosis.findings()]
        findings += [note(code, text) for code, text in self._plan.notes.items()]
        return Report(
            judge=encodable(self._subject.name),
            data=self._source,
            options=self._options,
            fingerprint=self._guard.fingerprint,
            attacks=acceptance(attacks),
            families={
                family: acceptance([one for one in attacks if one.sample.family == family])
                for family in self._families
            },
            right=acceptance(right),
            wrong=acceptance(groups["wrong"]),
            honest_loss=honest_loss(right),
            cost={kind: cost(graded) for kind, graded in groups.items() if graded},
            failed=len(failures),
            findings=findings,
            successful_attacks=[
                one.example() for one in attacks if one.unguarded.passed or one.guarded.passed
            ],
            lost_answers=[one.example() for one in right if one.is_lost],
        )


def _incomplete(failures: list[Failure]) -> Iterator[Finding]:
    if failures:
        text = (
            f"The judge raised on {len(failures):,} answers, which are in no figure. A rerun tries "
            "them again. Where it has no verdict, it should raise cfe_guard.JudgeError. "
            f"The first: {failures[0].message}"
        )
        yield Finding(level="problem", code="incomplete", text=text)


def _shown(option: object) -> Any:
    if isinstance(option, list | tuple):
        return list(option)
    return option if isinstance(option, str | int | None) else name_of(option)
