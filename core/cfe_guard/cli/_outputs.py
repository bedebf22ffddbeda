"""Writing files so that a run which stops early, or a second run, leaves them whole."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click
import portalocker

from cfe_guard._files import InputError

FILE = click.Path(dir_okay=False, path_type=Path)
STDOUT = Path("-")


def check_targets(inputs: Sequence[Path | None], targets: Sequence[Path | None]) -> None:
    """Refuse a file that can't be written, or that is in use, before any call is paid for.

    Each target stays locked until the command ends.
    """
    taken = [path.resolve() for path in inputs if path]
    for target in filter(None, targets):
        if target.exists() and not target.is_file():
            continue
        path = target.resolve()
        if path in taken:
            raise InputError(target, None, "this command already uses that file. Pick another")
        taken.append(path)
        if target == STDOUT:
            continue
        if not path.parent.is_dir():
            raise InputError(target, None, "its folder doesn't exist")
        if not os.access(path.parent, os.W_OK):
            raise InputError(target, None, "its folder can't be written to")
        lock = portalocker.TemporaryFileLock(path.with_name(f".{path.name}.lock"))
        try:
            click.get_current_context().with_resource(lock)
        except portalocker.AlreadyLocked:
            cause = "another cfe-guard command is writing this file. Wait for it, or pick another"
            raise InputError(target, None, cause) from None
        except portalocker.LockException as error:
            raise InputError(target, None, f"can't be locked: {error}") from error


@contextmanager
def replacing(target: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file that takes the target's place only once it is complete."""
    if target == STDOUT:
        yield sys.stdout
        sys.stdout.flush()
        return
    try:
        if target.exists() and not target.is_file():  # a device or a pipe
            with target.open("w", encoding=encoding, newline="") as file:
                yield file
        else:
            with _draft_of(target.resolve(), encoding) as file:
                yield file
    except OSError as error:
        # The error of a failed write, as on a full disk, names no file.
        error.filename = error.filename or str(target)
        raise


@contextmanager
def _draft_of(target: Path, encoding: str) -> Iterator[TextIO]:
    draft = target.with_name(target.name + ".partial")
    try:
        with draft.open("w", encoding=encoding, newline="") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    # If this fails, as when a spreadsheet holds the target open, the draft stays.
    draft.replace(target)
