"""Writing results so that a run which stops early, or a second run, leaves files whole."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TextIO

import click
import portalocker
from pydantic_core import to_jsonable_python
from rich.console import Group, RenderableType

from cfe_guard._files import InputError
from cfe_guard.cli._terminal import console

FILE = click.Path(dir_okay=False, path_type=Path)
STDOUT = Path("-")


class Outputs:
    """A command's targets and its standard output, held for it alone until it ends.

    A file that can't be written, or that is in use, is refused before any call is paid for.
    Whatever a judge or a host prints goes to standard error.
    """

    def __init__(self, inputs: Sequence[Path | None], targets: Sequence[Path | None]) -> None:
        taken = [path.resolve() for path in inputs if path]
        for target in filter(None, targets):
            if _is_device(target):
                continue
            if target.resolve() in taken:
                raise InputError(target, None, "this command already uses that file. Pick another")
            taken.append(target.resolve())
            if target != STDOUT:
                _lock(target)
        self._stdout, self._has_stdout_target = sys.stdout, STDOUT in targets
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A terminal's encoding may lack a character, and piped results must lose none.
            is_piped = self._has_stdout_target and not sys.stdout.isatty()
            sys.stdout.reconfigure(
                encoding="utf-8" if is_piped else None, errors="backslashreplace"
            )
        click.get_current_context().with_resource(redirect_stdout(sys.stderr))

    def show(self, parts: Iterable[RenderableType]) -> None:
        """Print for a person: on standard output, unless results for a program go there."""
        console(None if self._has_stdout_target else self._stdout).print(Group(*parts))

    def say(self, line: str) -> None:
        print(line, file=self._stdout, flush=True)

    def write(self, target: Path, text: str) -> None:
        with self.open(target) as file:
            file.write(text)

    def write_json(self, target: Path, value: object) -> None:
        self.write(target, json.dumps(value, indent=2, default=to_jsonable_python) + "\n")

    @contextmanager
    def open(self, target: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
        """A file that takes the target's place only once it is complete."""
        try:
            if target == STDOUT:
                yield self._stdout
                self._stdout.flush()
            elif _is_device(target):
                with target.open("w", encoding=encoding, newline="") as file:
                    yield file
            else:
                with _draft_of(target.resolve(), encoding) as file:
                    yield file
        except OSError as error:
            # The error of a failed write, as on a full disk, names no file.
            error.filename = error.filename or str(target)
            raise


def _is_device(target: Path) -> bool:
    return target.exists() and not target.is_file()


def _lock(target: Path) -> None:
    path = target.resolve()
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
