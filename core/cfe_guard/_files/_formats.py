"""Which reader a file needs. Its content decides, since names are often wrong."""

from pathlib import Path

from bs4 import UnicodeDammit

from cfe_guard._files._binary import parquet_records, workbook_records
from cfe_guard._files._errors import Fault, FilePath, Records, naming, warn
from cfe_guard._files._json import JSON_START, IsRow, JsonText
from cfe_guard._files._other_tools import unpacked
from cfe_guard._files._tables import Fit, csv_records

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
}


def open_records(path: FilePath, fit: Fit, *, numbers_as_text: bool) -> tuple[Records, bool]:
    """The file's records, and whether it is a table, whose cells can hold only text."""
    if (file := Path(path)).is_dir():
        raise Fault("this is a folder, not a file")
    if file.exists() and not file.is_file():
        raise Fault("a pipe or a device can't be read twice. Save the data to a file first")
    with file.open("rb") as stream:
        head = stream.read(8)
    if head.startswith(b"PAR1"):
        return parquet_records(path), False
    if head.startswith(b"PK\x03\x04"):
        return workbook_records(path, fit), True
    for magic, kind in _NOT_READ.items():
        if head.startswith(magic):
            raise Fault(f"this is {kind}. Save the data as JSON Lines, CSV, Parquet or xlsx")
    text = _read_text(path) if head else ""
    # The name only settles what a broken file was meant to be.
    has_json_name = file.suffix.lower() in (".json", ".jsonl", ".ndjson")
    if JSON_START.match(text) or (has_json_name and text[:1000].lstrip().startswith(("{", "["))):
        json = JsonText(text, numbers_as_text=numbers_as_text)
        return unpacked(path, json.records(lambda keys: fit(list(keys)) == 1)), False
    return csv_records(text, fit), True


def _read_text(path: FilePath) -> str:
    # A byte-order mark decides. Without one, the first of these in which every byte is valid does.
    decoded = UnicodeDammit(Path(path).read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    is_damaged = "\0" in text[:2] or (text and decoded.contains_replacement_characters)
    if is_damaged or not encoding.startswith(("utf-", "windows-1252")):
        cause = "this isn't UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise Fault(f"{cause}. Save the file as UTF-8")
    if encoding == "windows-1252":
        warn(
            path,
            "this isn't UTF-8, so it is read as Windows-1252. That garbles Cyrillic, Chinese and "
            "other text that isn't Western European: save such a file as UTF-8",
        )
    return text


def read_records(path: FilePath, is_row: IsRow, *, numbers_as_text: bool = False) -> Records:
    """A file's records as they are. `is_row` tells whether some keys are a record's or a header's.

    Raises:
        InputError: The file is missing or broken.
    """
    with naming(path):
        yield from open_records(path, is_row, numbers_as_text=numbers_as_text)[0]


def read_objects(path: FilePath, *, holding: str) -> Records:
    """Like `read_records`, for records that have the key `holding`, with numbers as written."""
    return read_records(path, lambda keys: holding in keys, numbers_as_text=True)
