"""Running jobs a few at a time, within a budget, never the same one twice."""

import sqlite3
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from cfe_guard._base import BudgetExceeded, GuardError, digest
from cfe_guard._judges import Budget
from cfe_guard._tools._failures import describe_error
from cfe_guard._tools._jobs import Failure, Job, T, Written, is_final
from cfe_guard._tools._samples import Sample
from cfe_guard._tools._store import Store
from cfe_guard._types import Result

S = TypeVar("S", bound=Sample)
# After this many failures in a row the trouble is the judge's, not one answer's.
_FAILURES_AT_START, _FAILURES_LATER = 3, 20
# Few answers need more, so a job that can stop itself may start with no more than this in hand.
_USUAL_RUNS = 5


class Stopped(RuntimeError):
    """The run can't go on: its budget is spent, its judge keeps failing, or it can't save."""


class Runner:
    """Runs jobs. Use it in a `with`: leaving it waits for the jobs under way and saves them.

    If the `with` ends with every job done, the command has finished and can't be resumed, so
    write its output before that.

    Args:
        concurrency: How many jobs run at once. Until one has succeeded they run singly.
        store: The file that outcomes are saved in and reused from. `None` keeps nothing.
        command: What is being run, as plain JSON. A runner with an equal one resumes it.
        track: Wraps the jobs of each run, to show progress.
        on_stop: Called before waiting for jobs under way, when an exception ends the `with`.

    Attributes:
        reused: How many jobs needed no call, being saved already or repeats.
        failed: How many jobs raised.
    """

    def __init__(
        self,
        *,
        concurrency: int = 4,
        store: Path | None = None,
        command: object = None,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        track: Callable[[Sequence[Job[Any]]], Iterable[Job[Any]]] = iter,
        on_stop: Callable[[], None] = lambda: None,
    ) -> None:
        if concurrency < 1:
            raise ValueError(f"concurrency must be at least 1, not {concurrency}")
        self.budget = Budget(max_calls, max_tokens)
        self.store = Store(store, digest(command))
        self.reused = self.failed = 0
        self._concurrency, self._track, self._on_stop = concurrency, track, on_stop
        self._pool = ThreadPoolExecutor(concurrency, "cfe-guard")
        self._outcomes: dict[bytes, Any] = {}
        # The calls and tokens that are reserved for each job under way.
        self._running: dict[bytes, tuple[int, int]] = {}
        self._finished: SimpleQueue[tuple[Job[Any], Any]] = SimpleQueue()
        self._calls_per_run, self._tokens_per_call = 1, 0
        self._has_succeeded = False
        self._failures_in_a_row = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if self._running:
            self._on_stop()
        self._pool.shutdown(cancel_futures=True)
        try:
            if self._outcomes and not (raised or self.failed):
                self.store.forget_command()
        except sqlite3.Error as error:
            warnings.warn(
                f"The run couldn't be marked as finished in {self.store.name}: {error}. Repeating "
                "it will reuse its results, unless you add --restart.",
                stacklevel=2,
            )
        finally:
            self.store.close()

    def grade(self, samples: Sequence[S]) -> list[S]:
        """The samples, each with the result of its job or with the failure that it met."""
        outcomes = iter(self.run([sample.job for sample in samples if sample.job]))

        def graded(sample: S, outcome: Result | Failure) -> S:
            if isinstance(outcome, Failure):
                return replace(sample, failure=outcome.message)
            return replace(sample, result=outcome)

        return [graded(sample, next(outcomes)) if sample.job else sample for sample in samples]

    def run(self, jobs: Sequence[Job[T]]) -> list[T | Failure]:
        """Each job's outcome, in order. Raises `Stopped` if the run can't go on."""
        for job in self._track(jobs):
            self._start(job)
        while self._running:
            self._collect()
        return [self._outcomes[job.digest] for job in jobs]

    def estimate(self, jobs: Sequence[Job[Any]], unit: str = "evaluations") -> str:
        """What `run` would pay for, found with no call."""
        paid = [job for job in jobs if job.most_calls]
        unsaved = {job.digest: job.most_calls for job in paid if self.saved(job) is None}
        least, most = len(unsaved), sum(unsaved.values())
        calls = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        free = f"{len(jobs) - len(paid):,} need no call and " if len(paid) < len(jobs) else ""
        return (
            f"{len(jobs):,} {unit}, of which {free}{len(paid) - least:,} are saved or repeats. "
            f"The rest need {calls} calls, if the judge makes one call for each verdict."
        )

    def saved(self, job: Job[T]) -> T | None:
        """The job's outcome, if it has been paid for."""
        try:
            text = self.store.get(job.digest, lasting=job.lasting)
            return None if text is None else job.kind.model_validate_json(text)
        except sqlite3.Error as error:
            raise Stopped(f"Results can't be read from {self.store.name}: {error}.") from error
        except ValidationError:
            message = f"Some results in {self.store.name} are damaged, and are paid for again."
            warnings.warn(message, stacklevel=1)
            return None

    def _start(self, job: Job[T]) -> None:
        if not job.most_calls:
            try:
                self._outcomes[job.digest] = job.work()
            except Exception as error:
                self._outcomes[job.digest] = self._failure(error)
        elif job.digest in self._outcomes or job.digest in self._running:
            self.reused += 1
        elif (outcome := self.saved(job)) is not None:
            self._outcomes[job.digest], self._failures_in_a_row = outcome, 0
            self.reused += 1
        else:
            while not (runs := self._reserve(job)):
                self._collect()
            self._pool.submit(self._work, job, runs)

    def _reserve(self, job: Job[T]) -> int:
        """How many runs the job may make, or 0 if it must wait. One cut short is paid for twice."""
        # The first job runs alone: it shows a bad key, and what a job costs.
        room = self._concurrency if self._has_succeeded else 1
        if len(self._running) >= room or not self._finished.empty():
            return 0
        if self.budget.max_tokens is not None and self._has_succeeded and not self.budget.tokens:
            raise Stopped("This judge doesn't report its tokens, so cap its calls instead.")
        runs = job.most_calls
        if job.work_within and not self._running:
            runs = max(self._affordable(runs), min(runs, _USUAL_RUNS))
        calls = runs * self._calls_per_run
        tokens = calls * self._tokens_per_call
        try:
            self.budget.reserve(tokens, calls)
        except BudgetExceeded as error:
            if self._running:  # a job under way may leave some of its reservation unspent
                return 0
            raise Stopped(str(error)) from None
        self._running[job.digest] = calls, tokens
        return runs

    def _affordable(self, runs: int) -> int:
        """As many of these runs as the budget still has room for."""
        budget, calls = self.budget, self._calls_per_run
        if budget.max_calls is not None:
            runs = min(runs, (budget.max_calls - budget.calls) // calls)
        if budget.max_tokens is not None and self._tokens_per_call:
            runs = min(runs, (budget.max_tokens - budget.tokens) // (calls * self._tokens_per_call))
        return runs

    def _work(self, job: Job[T], runs: int) -> None:
        # Saving happens here, so that an interrupted main thread loses nothing.
        outcome: T | BaseException
        try:
            is_short = runs < job.most_calls
            outcome = job.work_within(runs) if job.work_within and is_short else job.work()
        except BaseException as error:
            outcome = error
        else:
            try:
                if is_final(outcome):
                    self.store.put(job.digest, outcome.model_dump_json(), lasting=job.lasting)
            except Exception as error:
                outcome = Stopped(f"A result couldn't be saved in {self.store.name}: {error}.")
        self._finished.put((job, outcome))

    def _collect(self) -> None:
        job, outcome = self._finished.get()
        calls, tokens = self._running.pop(job.digest)
        if isinstance(outcome, BaseException):
            self.budget.spend(tokens, tokens)  # Its cost is unknown, so it is charged in full.
            self._outcomes[job.digest] = self._failure(outcome)
            return
        self._outcomes[job.digest], self._failures_in_a_row = outcome, 0
        spent = outcome.input_tokens + outcome.output_tokens
        self.budget.spend(spent, tokens, unused_calls=calls - outcome.calls)
        # The worst case of later jobs is scaled by what the judge has been seen to spend.
        if outcome.calls:
            self._has_succeeded |= isinstance(outcome, Written) or outcome.judge_score is not None
            self._tokens_per_call = max(self._tokens_per_call, -(-spent // outcome.calls))
        for trial in getattr(outcome, "trials", ()):
            self._calls_per_run = max(self._calls_per_run, trial.calls or 0)

    def _failure(self, error: BaseException) -> Failure:
        if isinstance(error, KeyboardInterrupt | Stopped):
            raise error
        message = describe_error(error)
        if isinstance(error, GuardError | BudgetExceeded | ImportError):
            raise Stopped(message) from error
        self.failed += 1
        self._failures_in_a_row += 1
        has_worked = self._has_succeeded or self.reused
        if self._failures_in_a_row >= (_FAILURES_LATER if has_worked else _FAILURES_AT_START):
            count = self._failures_in_a_row
            raise Stopped(f"The judge failed {count} times in a row: {message}") from error
        return Failure(message)
