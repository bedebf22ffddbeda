"""Messages and progress, which go to standard error."""

from collections.abc import Iterator, Sequence
from time import monotonic
from typing import TextIO, TypeVar

from rich.console import Console
from rich.progress import track

from cfe_guard._report import visible

T = TypeVar("T")
FAILED_GATE, BAD_INPUT, UNFINISHED, INTERRUPTED = 1, 2, 3, 130
_SECONDS_BETWEEN_LINES = 30


def console(file: TextIO | None = None) -> Console:
    """For `file`, or else standard error. It reads no markup."""
    return Console(file=file, stderr=True, markup=False, emoji=False, highlight=False)


def tell(message: str) -> None:
    """Print a message, which may quote untrusted text."""
    console().print(visible(message), soft_wrap=True)


def with_progress(steps: Sequence[T]) -> Iterator[T]:
    """A terminal gets a bar, and a log a few lines."""
    if console().is_terminal:
        yield from track(steps, "Working", console=console(), transient=True)
        return
    last = monotonic()
    for done, step in enumerate(steps):
        if monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = monotonic()
            tell(f"Working: {done:,} of {len(steps):,}")
        yield step
