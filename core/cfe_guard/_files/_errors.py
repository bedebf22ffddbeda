"""What is wrong with a file, and where."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from cfe_guard._base import GuardWarning

FilePath: TypeAlias = str | os.PathLike[str]
Records: TypeAlias = Iterator[tuple[int, dict[str, Any]]]
"""A file's records, each with the line that it starts on."""


class InputError(ValueError):
    """Input that can't be used, or a file that could be read in two ways."""

    def __init__(self, path: FilePath, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = os.fspath(path), line, cause

    def __str__(self) -> str:
        where = self.path if self.line is None else f"{self.path}, line {self.line}"
        text = f"{where}: {self.cause}"
        # Names and values come from the file, and the message goes to a terminal.
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class Fault(Exception):
    """Raised by code that doesn't know the file's name. `naming` makes it an `InputError`."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause, self.line = cause, line


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise InputError(path, fault.line, fault.cause) from None
    except OSError as error:
        raise InputError(path, None, f"can't be read: {error.strerror or error}") from error


def warn(path: FilePath, cause: str) -> None:
    """Say how a file was read, where it might have been meant another way."""
    warnings.warn(str(InputError(path, None, cause)), GuardWarning, stacklevel=2)


def quoted(value: object, limit: int = 60) -> str:
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def listed(names: Iterable[str], limit: int = 12) -> str:
    shown = [quoted(name, 40) for name in names]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "")
