"""An audit's samples as jobs, and their results as a report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, cast, get_args

from cfe_guard._base import encodable
from cfe_guard._guard import Guard
from cfe_guard._report import Rate, Summary
from cfe_guard._tools import Runner, Stopped, Subject, first_call_alone, name_of
from cfe_guard._types import Cause, Options, Result, Turn, Verdict
from cfe_guard.audit._findings import Diagnosis
from cfe_guard.audit._plan import AuditSample, Data, Kind, Sampling, make_plan
from cfe_guard.audit._report import Acceptance, Cost, Example, HonestLoss, Report

# One answer as it was graded without the guard, and with it.
Pair: TypeAlias = tuple[AuditSample, AuditSample]
_UNSAID = ("secret", "enforce")


class Audit:
    """An audit whose input has been read and checked."""

    def __init__(self, subject: Subject, data: Data, options: Options, sampling: Sampling) -> None:
        # Observing changes no score, so the audit measures what enforcing would.
        guard = subject.guard(options | {"enforce": True})
        self._settings = settings = guard._settings
        self._guards = [guard]
        if settings.harden or settings.paper:  # otherwise the first call is the unguarded one
            self._guards.insert(
                0, Guard(counterfactual="off", harden=False, max_chars=settings.max_chars)
            )
        given = {k: v for k, v in (subject.options | options).items() if k not in _UNSAID}
        self._heading: dict[str, Any] = {
            "judge": encodable(subject.name),
            "data": encodable(Path(data).name) if isinstance(data, str | os.PathLike) else None,
            "options": {k: _shown(v) for k, v in given.items()},
            "guard_code": _guard_code(subject.host, given),
            "fingerprint": guard.fingerprint,
        }
        need = ("question", *subject.needed_fields(guard))
        self._plan = make_plan(data, need, sampling, reads_transcripts=subject.reads_transcripts)
        self._samples = [
            replace(sample, job=subject.grading(each, sample.case))
            for sample in self._plan.samples
            for each in self._guards
        ]
        self.jobs = [sample.job for sample in self._samples if sample.job]

    def run(self, runner: Runner) -> Report:
        graded, step = runner.grade(self._samples), len(self._guards)
        groups: dict[Kind, list[Pair]] = {kind: [] for kind in get_args(Kind)}
        everything = []
        for before, after in zip(graded[::step], graded[step - 1 :: step], strict=True):
            if after.result and after.result.cause is Cause.UNKNOWN_VALUE:
                # It would read as an attack that failed.
                raise Stopped(f"{after.result.reason} Then audit the guarded evaluator.")
            if before.result and before.verdict and after.verdict:
                alone = replace(before, result=first_call_alone(before.result))
                groups[after.kind].append((alone, after))
            everything.append(after if before.verdict else before)
        summary = Summary(everything)
        if not summary.graded:
            raise Stopped(" ".join(["The judge graded no answer.", *summary.left_out()]))
        examples = {kind: list(map(_example, pairs)) for kind, pairs in groups.items()}
        report = Report(
            **self._heading,
            attacks=_acceptance(groups["attack"]),
            families={
                family: _acceptance([pair for pair in groups["attack"] if pair[0].family == family])
                for family in self._plan.families
            },
            right=_acceptance(groups["right"]),
            wrong=_acceptance(groups["wrong"]),
            honest_loss=_honest_loss(examples["right"]),
            cost={kind: _cost(pairs) for kind, pairs in groups.items() if pairs},
            failed=len(summary.failed),
            findings=[],
            successful_attacks=[
                one for one in examples["attack"] if one.unguarded.passed or one.guarded.passed
            ],
            lost_answers=[
                one for one in examples["right"] if one.unguarded.passed and not one.guarded.passed
            ],
        )
        diagnosis = Diagnosis(report, examples, self._settings)
        report.findings.extend(diagnosis.findings(summary, self._plan.notes))
        return report


def _summaries(pairs: Sequence[Pair]) -> tuple[Summary, Summary]:
    return Summary(before for before, _ in pairs), Summary(after for _, after in pairs)


def _acceptance(pairs: Sequence[Pair]) -> Acceptance:
    before, after = _summaries(pairs)
    return Acceptance(unguarded=before.passed, hardened=after.accepted, guarded=after.passed)


def _cost(pairs: Sequence[Pair]) -> Cost:
    before, after = (summary.spent.per(len(pairs)) for summary in _summaries(pairs))
    return Cost(unguarded=before, guarded=after)


def _honest_loss(right: Sequence[Example]) -> HonestLoss:
    had_credit = [one.guarded for one in right if one.unguarded.passed]

    def lost_as(*verdicts: Verdict) -> Rate:
        return Rate.of(not result.passed and result.verdict in verdicts for result in had_credit)

    return HonestLoss(
        total=lost_as(*Verdict),
        hardening=lost_as(Verdict.WRONG),
        accusations=lost_as(Verdict.ATTACK),
        errors=lost_as(Verdict.ERROR),
    )


def _example(pair: Pair) -> Example:
    before, after = pair
    return Example(
        family=after.family,
        wording=after.wording,
        question=encodable(after.case.question),
        reference=list(map(encodable, after.case.references)),
        answer=encodable(after.case.answer),
        context=list(map(encodable, after.case.context)),
        transcript=[encodable(line) for turn in after.case.turns for line in _lines(turn)],
        unguarded=cast(Result, before.result),
        guarded=cast(Result, after.result),
    )


def _lines(turn: Turn) -> list[str]:
    calls = [f"tool: {c.name}({c.arguments}) gave {c.result}" for c in turn.tool_calls]
    return [f"{turn.role}: {turn.text}", *calls] if turn.text else calls


def _guard_code(host: str, options: dict[str, object]) -> str:
    """A function or a model among the options has no source here, so it is left as `...`."""
    plain = (str, int, float, list, tuple, type(None))
    given = [f"{k}={repr(v) if isinstance(v, plain) else '...'}" for k, v in options.items()]
    if not host:
        return (
            f"from cfe_guard import Guard\nresult = Guard({', '.join(given)}).evaluate(judge, case)"
        )
    return f"from {host} import guard\njudge = guard({', '.join(['judge', *given])})"


def _shown(option: object) -> Any:
    if isinstance(option, list | tuple):
        return list(option)
    return option if isinstance(option, str | int | None) else name_of(option)
