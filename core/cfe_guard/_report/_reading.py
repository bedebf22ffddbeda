"""From a file to its runs, through the reader that knows its format."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from cfe_guard._files import InputError, read_records
from cfe_guard._report._checked import is_check_output, read_check_output
from cfe_guard._report._damage import describe
from cfe_guard._types import SavedRun

# Importing a host takes seconds, so a reader's name says which files are its own: it is a suffix
# such as ".eval", or a pattern for one of a record's keys.
_READERS = "cfe_guard.saved_runs"
_UNKNOWN = (
    "this is not an Inspect log, a DeepEval test run, a LangSmith export or the output of "
    "`cfe-guard check`. To grade a file of answers first, run: cfe-guard check {}"
)


def read_runs(path: Path) -> list[SavedRun]:
    """One run for each model and evaluator in the file, guarded or not."""
    readers = entry_points(group=_READERS)

    def reader_of(keys: Collection[str]) -> EntryPoint | None:
        found = (entry for entry in readers for key in keys if fnmatchcase(key, entry.name))
        return next(found, None)

    def is_row(keys: Collection[str]) -> bool:
        return is_check_output(keys) or reader_of(keys) is not None

    reader = reader_of([path.suffix.lower()])
    if reader is None:
        keys = list(next(read_records(path, is_row), (0, {}))[1])
        if not keys:
            raise InputError(path, None, "there are no rows")
        if is_check_output(keys):
            return read_check_output(path, read_records(path, is_row))
        if (reader := reader_of(keys)) is None:
            raise InputError(path, None, _UNKNOWN.format(path))
    read = reader.load()
    try:
        runs: list[SavedRun] = read(path, (record for _, record in read_records(path, is_row)))
    except InputError:
        raise
    except Exception as error:  # each host has its own errors for a damaged file
        raise InputError(path, None, describe(error)) from error
    return runs
