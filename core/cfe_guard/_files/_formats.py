"""Which reader a file needs. Its content decides, since names are often wrong."""

import os
import stat

from cfe_guard._files._binary import parquet_records, workbook_table
from cfe_guard._files._errors import Fault, FilePath, blaming
from cfe_guard._files._json import IsRow, JsonText, Records, starts_as_json
from cfe_guard._files._tables import Fit, Table, text_table
from cfe_guard._files._text import read_text

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
}


def contents(path: FilePath, fit: Fit, *, numbers_as_text: bool = True) -> Table | Records:
    mode = os.stat(path).st_mode
    if stat.S_ISDIR(mode):
        raise Fault("this is a folder, not a file")
    if not stat.S_ISREG(mode):
        raise Fault("a pipe or a device can't be read twice. Save the data to a file first")
    with open(path, "rb") as file:
        head = file.read(8)
    if not head:
        raise Fault("there are no rows")
    if head.startswith(b"PAR1"):
        return parquet_records(path)
    if head.startswith(b"PK\x03\x04"):
        return workbook_table(path, fit)
    for magic, kind in _NOT_READ.items():
        if head.startswith(magic):
            raise Fault(f"this is {kind}. Save the data as JSON Lines, CSV, Parquet or xlsx")
    text = read_text(path)
    # The name only settles what a broken file was meant to be.
    has_json_name = os.fspath(path).lower().endswith((".json", ".jsonl", ".ndjson"))
    if starts_as_json(text) or (has_json_name and text[:1000].lstrip().startswith(("{", "["))):
        json = JsonText(text, numbers_as_text=numbers_as_text)
        return json.records(lambda keys: fit(list(keys)) == 1)
    return text_table(text, fit)


def read_records(path: FilePath, is_row: IsRow, *, numbers_as_text: bool = False) -> Records:
    """A file's records as they are, with their lines. `is_row` knows one, or a header, by its keys.

    Raises:
        InputError: The file is missing or broken.
    """
    with blaming(path):
        found = contents(path, is_row, numbers_as_text=numbers_as_text)
        if isinstance(found, Table):
            names = found.names
            found = ((line, dict(zip(names, cells, strict=True))) for line, cells in found.rows)
        yield from found


def read_objects(path: FilePath, *, holding: str) -> Records:
    """Like `read_records`, for records that have the key `holding`, with numbers as written."""
    return read_records(path, lambda keys: holding in keys, numbers_as_text=True)
