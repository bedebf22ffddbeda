"""Records from a table's rows: CSV, TSV or a sheet of a workbook."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from typing import TypeAlias

from cfe_guard._files._errors import Fault, Records

Rows: TypeAlias = Iterator[tuple[int, list[str]]]
Fit: TypeAlias = Callable[[Sequence[str]], float]
"""How much some names look like the header wanted: 1 if they are all that is needed."""

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_NEEDLESS_QUOTES = re.compile(r'(?:^|\t)"[^",\t\r\n]*"(?=[\t\r\n]|$)')
_USE_CSV = "Save the file as CSV or JSON Lines"


def header_index(rows: Sequence[Sequence[str]], fit: Fit) -> int:
    """The first row that fits best. Where none fits, the first with several names."""
    merits = [(fit(row), sum(map(bool, map(_bare, row))) > 1) for row in rows[:_HEADER_WITHIN]]
    return merits.index(max(merits))


def csv_records(text: str, fit: Fit) -> Records:
    csv.field_size_limit(2**31 - 1)
    lines = StringIO(text, newline="").readlines()
    opening = [re.split(f"[{_DELIMITERS}]", line[:10_000]) for line in lines[:_HEADER_WITHIN]]
    at = header_index([[*map(_bare, names)] for names in opening], fit)
    lines[at] = lines[at].lstrip("\ufeff")
    if lines[at].lstrip().startswith("|"):
        raise Fault(f"this is a Markdown table. {_USE_CSV}", at + 1)
    # Only the header shows the delimiter: answers are full of commas that mean nothing.
    splits = {each: [*map(_bare, lines[at].split(each))] for each in _DELIMITERS}
    delimiter = max(splits, key=lambda each: (fit(splits[each]), len(splits[each])))
    return table_records(_split(lines[at:], delimiter, first_line=at + 1))


def _split(lines: list[str], delimiter: str, first_line: int) -> Rows:
    header = lines[0]
    is_spaced = 0 < header.count(delimiter) == header.count(f"{delimiter} ")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    done = 0
    try:
        for cells in reader:
            if delimiter == "\t" and '"' not in header:
                _refuse_doubtful_quotes(lines[done : reader.line_num], header, first_line + done)
            yield first_line + done, cells
            done = reader.line_num
    except csv.Error as error:
        is_closed = "expected after" in str(error)
        cause = "text follows a closing quote" if is_closed else "a quote here is never closed"
        advice = 'A cell that starts with " needs quotes round it, and each " inside written as ""'
        raise Fault(f"{cause}. {advice}", first_line + done) from None


def _refuse_doubtful_quotes(row: list[str], header: str, line: int) -> None:
    """Spreadsheets quote the cells of a TSV, and other tools leave quotes as part of the text."""
    if len(row) > 1 and all(part.count("\t") == header.count("\t") for part in row):
        raise Fault(f"a quote here opens a cell of several lines, or is text. {_USE_CSV}", line)
    if len(row) == 1 and _NEEDLESS_QUOTES.search(row[0]):
        raise Fault(f"the quotes round a cell here may be part of its text. {_USE_CSV}", line)


def width_of(header: Sequence[str]) -> int:
    """Spreadsheets pad a header with empty names."""
    return max((count for count, name in enumerate(header, 1) if name.strip()), default=1)


def table_records(rows: Rows) -> Records:
    """The rows that hold data, under the names in the first row."""
    _, header = next(rows)
    header = header[: width_of(header)]
    names = [*map(_bare, header)]
    for line, cells in rows:
        if cells == ["```"] or not any(cell.replace("\x1a", "").strip() for cell in cells):
            continue
        # Files that were joined end to end repeat their header.
        if sorted(again := [*map(_bare, cells[: len(names)])]) == sorted(names):
            if again != names:
                raise Fault("the header comes again, with its columns in another order", line)
            continue
        if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
            raise Fault(
                f"the header has {len(names)} columns, but this row has {len(cells)}. A cell that "
                "holds the delimiter or a line break needs double quotes round it",
                line,
            )
        record: dict[str, str] = {}
        for name, cell in zip(header, cells, strict=False):
            # A repeated name gets a space, so that it is one more candidate for the same field.
            while name in record:
                name += " "
            record[name] = cell
        yield line, record


def _bare(cell: str) -> str:
    return cell.strip(' \t\r\n\ufeff\x1a"')
