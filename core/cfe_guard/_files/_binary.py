"""Parquet files and Excel workbooks, through the `tables` extra."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from cfe_guard._base import MissingExtraError, needs_extra
from cfe_guard._files._errors import Fault, FilePath, Records, listed
from cfe_guard._files._tables import Fit, header_index, table_records, width_of


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        with needs_extra("tables"):
            yield
    except MissingExtraError as error:
        raise Fault(f"this looks like {kind}. {error}") from None
    except Exception as error:  # Neither library has one class for a damaged file.
        raise Fault(f"this starts like {kind}, but can't be read as one: {error}") from None


def parquet_records(path: FilePath) -> Records:
    with open(path, "rb") as file, _reading("a Parquet file"):
        from pyarrow import parquet

        batches = parquet.ParquetFile(file).iter_batches(1024)
        yield from enumerate((_plain(row) for one in batches for row in one.to_struct_array()), 1)


def _plain(value: Any) -> Any:
    """A Parquet value in Python's types. Arrow's own `as_py` reads a float32 3.14 as 3.1400001."""
    import numpy
    import pyarrow

    if not value.is_valid:
        return None
    if isinstance(value, pyarrow.StructScalar):
        return {name: _plain(field) for name, field in value.items()}
    if isinstance(value, pyarrow.MapScalar):
        return {entry[0].as_py(): _plain(entry[1]) for entry in value.values}
    if isinstance(value, pyarrow.ListScalar):
        return [_plain(item) for item in value.values]
    if isinstance(value, pyarrow.FloatScalar | pyarrow.HalfFloatScalar):
        # NumPy prints the fewest digits that identify the number at its own width.
        return float(str(numpy.dtype(f"float{value.type.bit_width}").type(value.as_py())))
    return value.as_py()


def workbook_records(path: FilePath, fit: Fit) -> Records:
    """From the one sheet that has the columns wanted."""
    with open(path, "rb") as file, _reading("an Excel workbook"):
        sheets = {name: rows for name, rows in _sheets(file) if rows}
    if not sheets:
        raise Fault("there are no rows")
    fits = {name: fit(rows[header_index(rows, fit)]) for name, rows in sheets.items()}
    if len(whole := [name for name in sheets if fits[name] == 1]) > 1:
        raise Fault(f"several sheets have rows ({listed(whole)}). Save one alone")
    rows = sheets[max(fits, key=fits.__getitem__)]
    # A note beside the table is left out. It can't be the overflow of a cell, as it can in CSV.
    width = width_of(rows[at := header_index(rows, fit)])
    return table_records(enumerate(((row + [""] * width)[:width] for row in rows[at:]), at + 1))


def _sheets(file: BinaryIO) -> Iterator[tuple[str, list[list[str]]]]:
    from openpyxl import load_workbook

    # Text that starts with "=" is saved by pandas as a formula with no value, so both are read.
    values, formulas = (load_workbook(file, read_only=True, data_only=on) for on in (True, False))
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        sheet.reset_dimensions()
        written.reset_dimensions()
        pairs = zip(sheet.iter_rows(), written.iter_rows(), strict=True)
        yield sheet.title, [list(map(_shown, *pair)) for pair in pairs]


def _shown(cell: Any, written: Any) -> str:
    """The text that the cell stands for."""
    from openpyxl.utils.escape import unescape

    has_result = cell.value is not None or cell.data_type in ("s", "str")
    value = cell.value if has_result else written.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and cell.number_format.endswith("%"):
        return f"{value * 100:.12g}%"
    return "" if value is None else str(unescape(str(value)))
