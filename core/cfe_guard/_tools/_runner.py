"""Running jobs a few at a time, within a budget, never the same one twice."""

import sqlite3
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from pydantic import ValidationError

from cfe_guard._base import GuardError, digest
from cfe_guard._judges import BudgetExceeded
from cfe_guard._tools._allowance import Allowance
from cfe_guard._tools._failures import describe_error
from cfe_guard._tools._jobs import Failure, Job, T, is_final
from cfe_guard._tools._store import Store

# How far a run may get ahead of its slowest job. It bounds the memory.
_WINDOW = 512
# After this many failures in a row the trouble is the judge's, not one answer's.
_FAILURES_AT_START, _FAILURES_LATER = 3, 20


class Stopped(RuntimeError):
    """The run can't go on: its budget is spent, its judge keeps failing, or it can't save."""


@dataclass(frozen=True)
class Estimate:
    """What a run would cost. `saved` counts repeats too."""

    jobs: int
    saved: int
    least_calls: int
    most_calls: int


@dataclass
class _Slot:
    outcome: Any = None


class Runner:
    """Runs jobs. Use it in a `with`: leaving it waits for the jobs under way and saves them.

    One runner can do several runs, one after another, under one budget. If the `with` ends with
    every job done, the command has finished, so write its output before that.

    Args:
        concurrency: How many jobs run at once. Until one has succeeded they run singly.
        store: The file that outcomes are saved in and reused from. `None` keeps nothing.
        command: What is being run, as plain JSON. A runner with an equal one resumes it.
        restart: Whether to drop what an unfinished run of the command saved.
        max_calls: A cap on the calls that this runner pays for.
        max_tokens: A cap on its tokens, input and output together.
        on_stop: Called before waiting for jobs under way, when an exception ends the `with`.

    Attributes:
        spent: Its `calls` and `tokens` so far. Reused outcomes are free.
        reused: How many jobs needed no call, being saved already or repeats.
        failed: How many jobs raised.
        is_resuming: Whether an earlier run of the command was left unfinished.
    """

    def __init__(
        self,
        *,
        concurrency: int = 4,
        store: Path | None = None,
        command: object = None,
        restart: bool = False,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        on_stop: Callable[[], None] | None = None,
    ) -> None:
        if concurrency < 1:
            raise ValueError(f"concurrency must be at least 1, not {concurrency}")
        self.spent = Allowance(max_calls, max_tokens)
        self.reused = self.failed = 0
        self._concurrency = concurrency
        self._path = store or "the temporary folder"
        self._store = Store(store, digest(command))
        if restart:
            self._store.forget_command()
        self.is_resuming = self._store.is_resuming()
        self._has_run = False
        self._on_stop = on_stop
        self._pool = ThreadPoolExecutor(concurrency, "cfe-guard")
        self._running: dict[bytes, _Slot] = {}
        self._finished: SimpleQueue[tuple[Job[Any], Any]] = SimpleQueue()
        self._has_succeeded = False
        self._failures_in_a_row = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if self._running and self._on_stop:
            self._on_stop()
        self._pool.shutdown(cancel_futures=True)
        try:
            if self._has_run and not (raised or self.failed):
                self._store.forget_command()
        except sqlite3.Error as error:
            warnings.warn(
                f"The run couldn't be marked as finished in {self._path}: {error}. Repeating it "
                "will reuse its results, unless you add --restart.",
                stacklevel=2,
            )
        finally:
            self._store.close()

    def estimate(self, jobs: Iterable[Job[Any]]) -> Estimate:
        """Count what `run` would pay for, with no call."""
        total = saved = most = 0
        unsaved: set[bytes] = set()
        for job in jobs:
            total += 1
            if not job.most_calls:
                continue
            if job.digest in unsaved or self.saved(job) is not None:
                saved += 1
            else:
                unsaved.add(job.digest)
                most += job.most_calls
        return Estimate(total, saved, len(unsaved), most)

    def saved(self, job: Job[T]) -> T | None:
        """The job's outcome, if it has been paid for."""
        try:
            text = self._store.get(job.digest, lasting=job.lasting)
            return None if text is None else job.kind.model_validate_json(text)
        except sqlite3.Error as error:
            raise Stopped(f"Results can't be read from {self._path}: {error}.") from error
        except ValidationError:
            message = f"Some results in {self._path} are damaged, so their calls are made again."
            warnings.warn(message, stacklevel=1)
            return None

    def run(self, jobs: Iterable[Job[T]]) -> Iterator[tuple[Job[T], T | Failure]]:
        """Each job with its outcome, in order. `jobs` is read lazily.

        Raises:
            Stopped: The budget is spent, the judge keeps failing, or the store has a fault.
        """
        self._has_run = True
        waiting: deque[tuple[Job[T], _Slot]] = deque()
        for job in jobs:
            waiting.append((job, self._start(job)))
            while len(waiting) >= _WINDOW + self._concurrency and waiting[0][1].outcome is None:
                self._collect()
            while waiting and waiting[0][1].outcome is not None:
                done, slot = waiting.popleft()
                yield done, slot.outcome
        for job, slot in waiting:
            while slot.outcome is None:
                self._collect()
            yield job, slot.outcome

    def _start(self, job: Job[T]) -> _Slot:
        if not job.most_calls:
            try:
                return _Slot(job.work())
            except Exception as error:
                return _Slot(self._failure(error))
        if slot := self._running.get(job.digest):
            self.reused += 1
            return slot
        if (outcome := self.saved(job)) is not None:
            self.reused += 1
            self._failures_in_a_row = 0
            return _Slot(outcome)
        # The first job runs alone: it shows a bad key, and what a job costs.
        while self._running and (
            len(self._running) >= (self._concurrency if self._has_succeeded else 1)
            or self.spent.refusal(job.most_calls)
            or not self._finished.empty()
        ):
            self._collect()
        if refusal := self.spent.refusal(job.most_calls):
            raise Stopped(refusal)
        self.spent.reserve(job.most_calls)
        slot = self._running[job.digest] = _Slot()
        self._pool.submit(self._work, job)
        return slot

    def _work(self, job: Job[T]) -> None:
        # Saving happens here, so that an interrupted main thread loses nothing.
        outcome: T | BaseException
        try:
            outcome = job.work()
        except BaseException as error:
            outcome = error
        else:
            try:
                if is_final(outcome):
                    self._store.put(job.digest, outcome.model_dump_json(), lasting=job.lasting)
            except Exception as error:
                outcome = Stopped(f"A result couldn't be saved in {self._path}: {error}.")
        self._finished.put((job, outcome))

    def _collect(self) -> None:
        job, outcome = self._finished.get()
        slot = self._running.pop(job.digest)
        if isinstance(outcome, BaseException):
            self.spent.settle(job.most_calls, None)
            slot.outcome = self._failure(outcome)
        else:
            self.spent.settle(job.most_calls, outcome)
            slot.outcome, self._has_succeeded, self._failures_in_a_row = outcome, True, 0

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
            raise Stopped(f"The judge failed {count} times in a row. {message}") from error
        return Failure(message)
