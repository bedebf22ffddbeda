"""The guard: settings in, one result for each case out."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar, Unpack

from cfe_guard._base import (
    BudgetExceeded,
    GuardError,
    GuardWarning,
    Steps,
    adrive,
    digest,
    drive,
    error_summary,
)
from cfe_guard._checks import CHECK_FAILED, Review, all_checks, check_failed, most_calls, run_checks
from cfe_guard._guard._decision import Decision, decision_on
from cfe_guard._hardening import NOTICE, REMINDER, Fence
from cfe_guard._judging import Function, Judge, Stored
from cfe_guard._types import Case, Options, Result, Verdict, settle

T = TypeVar("T")


class Guard:
    """Runs a judge so that an answer can't pass by fooling it.

    A guard keeps nothing about the cases it has seen. Share it between threads and tasks, or
    pickle it. `docs/options.md` has the details of each option.

    Args:
        harden: Fence untrusted text in every call to the judge. By default its prompt is its own.
        counterfactual: `"rerun"`, `"paper"` or `"off"`. With no reference, `"planted_fault"` or
            `"foreign_question"`. By default whichever suits the evaluator.
        decoys: `"plausible"` (default), `"unrelated"`, `"model"`, `"model_unrelated"`, a list to
            draw from, or a function that gets the case with its answer blanked.
        num_decoys: How many to try. Default 1.
        consensus: Whether `"any"` (default) or a `"majority"` of them must be accepted.
        on_error: With no readable verdict, `"fail"` (default), `"keep"` or `"raise"`.
        strict: Raise `GuardError` instead of warning when protection doesn't apply.
        secret: Makes nonces and decoys repeatable. Also read from `CFE_GUARD_SECRET`.
        preset: `"paper"` for the method as published.
        rubric: Whether references describe a good answer. By default their wording decides.
        convict_on_signal: Let an injection signal alone take an answer's credit.
        max_chars: A longer answer gives `error` with no call. Default 1,000,000.
        enforce: `False` records every verdict and changes no score.
        checker: Answers the guard's own prompts. By default the judge's model does.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self._settings = settle(options)
        self._warned: dict[str, object] = {}

    def __repr__(self) -> str:
        return repr(self._settings).replace("Settings", "Guard", 1)

    @cached_property
    def fingerprint(self) -> str:
        """Stands for the settings and the wording. Scores compare only under equal ones."""
        hardening = NOTICE, REMINDER, Fence(lambda: "0").wrap("answer", "")
        wording = {check.name: check.wording for check in all_checks()}
        return digest(self._settings.fingerprint, hardening, wording)

    def evaluate(self, judge: Function | Judge[Any] | Stored, case: Case) -> Result:
        """Grade one case. Exceptions from the judge, apart from `JudgeError`, pass through."""
        return drive(deciding(self, judge, case)).result

    async def aevaluate(self, judge: Function | Judge[Any] | Stored, case: Case) -> Result:
        """Like `evaluate`. A sync judge runs in a thread."""
        return (await adrive(deciding(self, judge, case))).result

    @property
    def _most_calls(self) -> int:
        return most_calls(self._settings)

    def _without(self, *names: str) -> "Guard":
        """A copy that skips some checks, to measure what they are worth."""
        if unknown := set(names) - {check.name for check in all_checks()}:
            raise ValueError(f"No check is called {min(unknown)!r}")
        copy = Guard()
        copy._settings = replace(self._settings, skipped=(*self._settings.skipped, *names))
        return copy

    def _report(self, gaps: list[str]) -> None:
        if gaps and self._settings.strict:
            raise GuardError(" ".join(gaps))
        # `setdefault` is atomic, so one thread warns, and there is no lock to stop pickling.
        if new := [gap for gap in gaps if self._warned.setdefault(gap, mark := object()) is mark]:
            warnings.warn("cfe-guard: " + " ".join(new), GuardWarning, stacklevel=5)


def decide(guard: Guard, judge: Judge[T], case: Case) -> Decision[T]:
    """Like `guard.evaluate`, with the output to hand to the host beside the result."""
    return drive(deciding(guard, judge, case))


async def adecide(guard: Guard, judge: Judge[T], case: Case) -> Decision[T]:
    """Like `decide`. A sync method of the judge runs in a thread."""
    return await adrive(deciding(guard, judge, case))


def deciding(
    guard: Guard, judge: Function | Judge[T] | Stored, case: Case, max_runs: int | None = None
) -> Steps[Decision[T]]:
    """One sample's whole way through the guard."""
    if not isinstance(case, Case):
        raise TypeError(f"case must be a cfe_guard.Case, not {type(case).__name__}")
    if not (isinstance(judge, Judge | Stored) or callable(judge)):
        raise TypeError(f"judge must be a function of a Case, not {type(judge).__name__}")
    review = Review(judge, case, settings := guard._settings)
    review.max_runs = max_runs
    try:
        yield from run_checks(review)
    except Exception as error:
        # Observing must not cost the host a score that its own call has just given.
        has_score = review.runs and review.stored is None
        if settings.enforce or not has_score or isinstance(error, BudgetExceeded):
            raise
        review.finding = check_failed(error_summary(error))
        review.gaps.append(CHECK_FAILED)
    if review.finding.verdict is Verdict.ERROR and settings.on_error == "raise":
        raise GuardError(review.finding.reason)
    decision = decision_on(review, guard.fingerprint)
    guard._report(decision.result.gaps)
    return decision
