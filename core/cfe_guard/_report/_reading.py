"""From a file to its runs, through the reader that knows its format."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from pydantic import ValidationError

from cfe_guard._files import InputError, read_records
from cfe_guard._report._checked import add_record, is_check_output
from cfe_guard._report._display import one_line
from cfe_guard._report._runs import EvalRun
from cfe_guard._tools import Sample

# Importing a host takes seconds, so a reader's name says which files are its own: it is a suffix
# such as ".eval", or a pattern for one of a record's keys.
_READERS = "cfe_guard.saved_runs"
_UNKNOWN = (
    "this is not an Inspect log, a DeepEval test run, a LangSmith export or the output of "
    "`cfe-guard check`. To grade a file of answers first, run: cfe-guard check {}"
)


def read_runs(path: Path) -> list[EvalRun]:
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
            runs: dict[tuple[str, ...], EvalRun] = {}
            for line, record in read_records(path, is_row):
                with _as_bad_input(path, line):
                    add_record(runs, record)
            return list(runs.values())
        if (reader := reader_of(keys)) is None:
            raise InputError(path, None, _UNKNOWN.format(path))
    read = reader.load()
    with _as_bad_input(path):
        saved = read(path, (record for _, record in read_records(path, is_row)))
    return [EvalRun(**vars(run) | {"samples": list(map(Sample.of, run.samples))}) for run in saved]


@contextmanager
def _as_bad_input(path: Path, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each host has its own errors for a damaged file
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error) or repr(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc'])) or error.title}: {first['msg']}"
        cause = f"can't be read as a saved run: {one_line(cause, 400)}"
        raise InputError(path, line, cause) from error
