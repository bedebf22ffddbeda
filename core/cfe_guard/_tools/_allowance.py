"""Caps on what one run may spend."""

from cfe_guard._tools._jobs import Written
from cfe_guard._types import Result


class Allowance:
    """Lets a job start only if its worst case fits, because a job cut short is paid for twice.

    The worst case is the job's own figure, scaled by what the judge has been seen to spend.
    """

    def __init__(self, max_calls: int | None, max_tokens: int | None) -> None:
        self.max_calls, self.max_tokens = max_calls, max_tokens
        self.calls = self.tokens = 0
        self._calls_per_run = 1
        self._tokens_per_call = 0
        self._reserved = 0
        self._has_judged = False

    def refusal(self, runs: int) -> str | None:
        """Why a job of this many runs of the judge can't start now, if it can't."""
        calls = (self._reserved + runs) * self._calls_per_run
        if self.max_calls is not None and self.calls + calls > self.max_calls:
            return (
                f"{self.calls:,} of the {self.max_calls:,} calls allowed are spent, and the next "
                f"answer may need {runs * self._calls_per_run:,}."
            )
        if self.max_tokens is None:
            return None
        if self._has_judged and not self.tokens:
            return "This judge doesn't report its tokens, so they can't be capped. Cap its calls."
        if self.tokens + calls * self._tokens_per_call > self.max_tokens:
            return (
                f"{self.tokens:,} of the {self.max_tokens:,} tokens allowed are spent, and the "
                f"next answer may need {runs * self._calls_per_run * self._tokens_per_call:,}."
            )
        return None

    def reserve(self, runs: int) -> None:
        self._reserved += runs

    def settle(self, runs: int, outcome: Result | Written | None) -> None:
        """Swap a reservation for what was spent. A job that failed is charged in full."""
        self._reserved -= runs
        if outcome is None:
            self.calls += runs * self._calls_per_run
            self.tokens += runs * self._calls_per_run * self._tokens_per_call
            return
        tokens = outcome.input_tokens + outcome.output_tokens
        self.calls += outcome.calls
        self.tokens += tokens
        if outcome.calls:
            # A call that gave no verdict may have given no count of its tokens either.
            self._has_judged |= isinstance(outcome, Written) or outcome.judge_score is not None
            self._tokens_per_call = max(self._tokens_per_call, -(-tokens // outcome.calls))
        for trial in outcome.trials if isinstance(outcome, Result) else ():
            self._calls_per_run = max(self._calls_per_run, trial.calls or 0)
