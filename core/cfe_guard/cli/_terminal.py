"""Writing to the terminal. Results go to standard output, and everything else to standard error."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from time import monotonic
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from cfe_guard._base import GuardWarning
from cfe_guard._tools import Estimate, Runner, visible

FAILED_GATE, BAD_INPUT, UNFINISHED, INTERRUPTED = 1, 2, 3, 130
_SECONDS_BETWEEN_LINES = 30


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup. Pass untrusted text through `visible` or `one_line` too."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def tell(message: str) -> None:
    """Print a message, which may quote untrusted text, on standard error."""
    console(stderr=True).print(visible(message), soft_wrap=True)


def describe(estimate: Estimate, unit: str = "evaluations") -> str:
    """What a run is about to cost."""
    least, most = estimate.least_calls, estimate.most_calls
    calls = f"{least:,}" if least == most else f"{least:,} to {most:,}"
    free = estimate.jobs - estimate.saved - least
    settled = f"{free:,} need no call and " if free else ""
    return (
        f"{estimate.jobs:,} {unit}, of which {settled}{estimate.saved:,} are saved or repeats. "
        f"The rest need {calls} calls, if the judge makes one call for each verdict."
    )


def tell_spending(runner: Runner) -> None:
    tokens = f" and {runner.spent.tokens:,} tokens" if runner.spent.tokens else ""
    reused = f" It reused {runner.reused:,} of the results." if runner.reused else ""
    bound = "at most " if runner.failed else ""
    tell(f"This run spent {bound}{runner.spent.calls:,} calls{tokens}.{reused}")


@contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Gives standard output, and sends whatever a judge prints to standard error.

    It is for commands that report the guard's gaps themselves, so it drops those warnings.
    """
    stdout = sys.stdout
    with redirect_stdout(sys.stderr), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "cfe-guard: ", GuardWarning)
        yield stdout


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step. A terminal gets a bar, and a log a few lines."""
    errors = console(stderr=True)
    if errors.is_terminal:
        columns = TextColumn(label, markup=False), BarColumn(), MofNCompleteColumn()
        with Progress(
            *columns, TimeRemainingColumn(), console=errors, transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda: bar.advance(task)
        return
    done, last = 0, monotonic()

    def advance() -> None:
        nonlocal done, last
        done += 1
        if monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = monotonic()
            tell(f"{label}: {done:,} of {total:,}")

    yield advance
