"""The guard: settings in, one result for each case out."""

import warnings
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Unpack

from cfe_guard._base import GuardError, GuardWarning, Steps, adrive, digest, drive, encodable
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decision._no_verdict import decide_or_fail
from cfe_guard._decoys import FOREIGN_WORDING
from cfe_guard._hardening import wording_digest
from cfe_guard._running import Evaluator, Judge, Judged, Trials
from cfe_guard._types import Case, Cause, Options, Result, Verdict, explain, settle

_SIGNALS_ONLY = " Only a pass that raises an injection signal gets a second opinion."
_IDLE = {
    Cause.NO_REFERENCE: "There is no reference, so no counterfactual ran." + _SIGNALS_ONLY,
    Cause.NO_CONTEXT: "There is no context, so no fault could be planted." + _SIGNALS_ONLY,
    Cause.REFERENCE_UNUSED: "This evaluator doesn't grade by the reference, so no "
    "counterfactual ran." + _SIGNALS_ONLY,
    Cause.CHECK_FAILED: "A call of the guard's own failed, so a pass went unchecked.",
    Cause.NO_JUDGE: "This evaluator made no model call that the guard could see, so its "
    "scores are unguarded.",
}
_NOT_HARDENED = {
    True: "Hardening didn't take effect: the evaluator takes the answer apart before its judge "
    "sees it, or its prompt couldn't be reached.",
    False: "Hardening didn't take effect: build the judge's prompt with cfe_guard.harden(), or "
    "set harden=False.",
}


@lru_cache(maxsize=256)
def _joined(fingerprint: str, *extras: str) -> str:
    return digest(fingerprint, *extras) if extras else fingerprint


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

    @property
    def fingerprint(self) -> str:
        """Stands for the settings and the wording. Scores compare only under equal ones."""
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        return digest(self._settings.fingerprint, wording_digest(), FOREIGN_WORDING)

    def evaluate(self, judge: Judge | Judged, case: Case) -> Result:
        """Grade one case. Exceptions from the judge, apart from `JudgeError`, pass through."""
        return drive(self._evaluate(judge, case))

    async def aevaluate(self, judge: Judge | Judged, case: Case) -> Result:
        """Like `evaluate`. A sync judge runs in a thread."""
        return await adrive(self._evaluate(judge, case))

    @property
    def _most_calls(self) -> int:
        """The most runs and prompts that a case can take, if the judge shows its reference."""
        settings = self._settings
        if settings.counterfactual == "off":
            return 2
        decoys = settings.num_decoys * (2 if settings.decoys in ("model", "model_unrelated") else 1)
        # A second opinion rules out the withheld question: two clearing calls, and two to quote.
        # The last of them may have no readable verdict, and be tried again on a stand-in.
        return 2 + decoys + (4 if settings.steps else 0)

    def _without(self, *steps: str) -> "Guard":
        """A copy that skips some steps, to measure what they are worth."""
        copy = Guard()
        copy._settings = replace(self._settings, steps=self._settings.steps.difference(steps))
        return copy

    def _evaluate(self, judge: Judge | Judged, case: Case) -> Steps[Result]:
        if not isinstance(case, Case):
            raise TypeError(f"case must be a cfe_guard.Case, not {type(case).__name__}")
        if not (isinstance(judge, (Evaluator, Judged)) or callable(judge)):
            raise TypeError(f"judge must be a function of a Case, not {type(judge).__name__}")
        trials = Trials(judge, case, self._settings)
        judge = trials.judge
        inquiry = Inquiry(trials)
        outcome = yield from decide_or_fail(inquiry)
        reason = encodable(explain(outcome.cause, outcome.detail))
        if outcome.verdict is Verdict.ERROR and self._settings.on_error == "raise":
            raise GuardError(reason)
        # A changed method must not pass for the one that was asked for.
        extras = [getattr(judge, "fingerprint", ""), trials.traits.check, *trials.gaps]
        withheld = self._withholds(outcome, trials)
        if withheld and isinstance(judge, Evaluator) and (why := judge.why_not_withheld()):
            withheld, trials.gaps["not_withheld"] = False, why
        reason = " ".join([reason, *inquiry.notes, *trials.gaps.values()])
        would_withhold, withheld = withheld, withheld and self._settings.enforce
        if gaps := self._gaps(trials, outcome):
            self._report(gaps)
        return Result(
            verdict=outcome.verdict,
            cause=outcome.cause,
            reason=reason,
            score=(outcome.reduced_score if withheld else trials.judge_score) or 0.0,
            judge_score=trials.judge_score,
            withheld=withheld,
            would_withhold=would_withhold,
            reduced_score=outcome.reduced_score,
            quotation=inquiry.quotation,
            hardened=trials.hardened,
            gaps=gaps,
            signals=inquiry.signals,
            trials=trials.records,
            calls=trials.calls,
            input_tokens=trials.input_tokens,
            output_tokens=trials.output_tokens,
            fingerprint=_joined(self._fingerprint, *map(str, filter(None, extras))),
        )

    def _withholds(self, outcome: Outcome, trials: Trials) -> bool:
        if outcome.verdict is not Verdict.ERROR:
            return outcome.verdict is Verdict.ATTACK
        if outcome.cause in (Cause.TOO_LONG, Cause.UNGRADABLE):
            return outcome.cause is Cause.TOO_LONG
        # An evaluator with no judge gives what it gave before, even if that is no score.
        has_judge = trials.judged or trials.traits.calls_judge
        return self._settings.on_error == "fail" and has_judge

    def _gaps(self, trials: Trials, outcome: Outcome) -> list[str]:
        gaps = list(dict.fromkeys([*trials.gaps.values(), *trials.reported_gaps]))
        # A shortcut past the judge, such as an exact match, is no gap in an evaluator that has one.
        is_shortcut = outcome.cause is Cause.NO_JUDGE and trials.traits.calls_judge
        if outcome.cause in _IDLE and not is_shortcut:
            gaps.append(_IDLE[outcome.cause])
        if outcome.cause is Cause.TOO_LONG and outcome.verdict is Verdict.UNCHECKED:
            gaps.append("A question, reference or context is over max_chars, so no check ran.")
        if outcome.cause is Cause.UNKNOWN_VALUE:
            gaps.append(outcome.detail)
        was_judged = trials.judge_score is not None and trials.judged
        if self._settings.harden and was_judged and not trials.hardened:
            gaps.append(_NOT_HARDENED[trials.watched])
        return gaps

    def _report(self, gaps: list[str]) -> None:
        if self._settings.strict:
            raise GuardError(" ".join(gaps))
        # `setdefault` is atomic, so one thread warns, and there is no lock to stop pickling.
        if new := [gap for gap in gaps if self._warned.setdefault(gap, mark := object()) is mark]:
            warnings.warn("cfe-guard: " + " ".join(new), GuardWarning, stacklevel=5)
