"""Tables: the header under any title, and the rows that follow it, from CSV and TSV."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from cfe_guard._files._errors import Fault

Cells: TypeAlias = Iterator[tuple[int, list[Any]]]
Fit: TypeAlias = Callable[[Sequence[str]], float]
"""How much some names look like the header wanted: 1 if they are all that is needed."""

HEADER_WITHIN = 50
# A column's name is likelier to hold a comma than any of the others, so the comma comes last.
_DELIMITERS = "\t;|,"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NEEDLESS_QUOTES = re.compile(r'(?:^|\t)"[^",\t\r\n]*"(?=[\t\r\n]|$)')
_NOT_CSV = "Save the file as CSV or JSON Lines"


class Table(NamedTuple):
    line: int
    names: list[str]
    rows: Cells
    """Each with the line that it starts on, and as wide as the header."""


def header_index(rows: Sequence[Sequence[str]], fit: Fit) -> int:
    """The first row that fits best. Where none fits, the first with several names."""

    def merit(at: int) -> tuple[float, int]:
        return fit(rows[at]), min(2, sum(1 for name in rows[at] if name.strip()))

    return max(range(len(rows)), key=merit)


def text_table(text: str, fit: Fit) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    lines = (match[0] for match in _LINE.finditer(text))
    opening = [line.lstrip("\ufeff") for line in islice(lines, HEADER_WITHIN)]
    at = header_index([_rough_names(line) for line in opening], fit)
    if opening[at].lstrip().startswith("|"):
        raise Fault(f"this is a Markdown table. {_NOT_CSV}", at + 1)
    rows = _split(text, opening[at], at)
    _, names = next(rows)
    return Table(at + 1, names, checked(rows, names))


def _rough_names(line: str) -> list[str]:
    return [_bare(name) for name in re.split(f"[{_DELIMITERS}]", line[:10_000])]


def _split(text: str, header: str, skipped: int) -> Cells:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        # The header alone is sniffed: answers are full of commas and quotes that mean nothing.
        dialect = sniffer.sniff(header[:1000].strip("\r\n") + "\n", _DELIMITERS)
    except csv.Error:  # a single column
        dialect = csv.excel
    raw: list[str] = []

    def lines() -> Iterator[str]:
        for match in islice(_LINE.finditer(text), skipped, None):
            raw.append(match[0])
            yield match[0].lstrip("\ufeff") if line == skipped + 1 else match[0]

    line = skipped + 1
    reader = csv.reader(
        lines(), delimiter=dialect.delimiter, skipinitialspace=dialect.skipinitialspace, strict=True
    )
    try:
        for cells in reader:
            if dialect.delimiter == "\t" and '"' not in header:
                _refuse_doubtful_quotes(raw, header.count("\t"), line)
            yield line, cells
            line += len(raw)
            raw.clear()
    except csv.Error as error:
        cause = "a quote opened in this row is never closed"
        if "expected after" in str(error):
            cause = "text follows a closing quote"
        advice = 'A cell that starts with " needs quotes round it, and each " inside written as ""'
        raise Fault(f"{cause}. {advice}", line) from None


def _refuse_doubtful_quotes(raw: list[str], tabs: int, line: int) -> None:
    """Spreadsheets quote the cells of a TSV, and other tools leave quotes as part of the text."""
    if len(raw) > 1 and all(part.count("\t") == tabs for part in raw):
        raise Fault(f"a quote here opens a cell of several lines, or is text. {_NOT_CSV}", line)
    if len(raw) == 1 and _NEEDLESS_QUOTES.search(raw[0]):
        raise Fault(f"the quotes round a cell here may be part of its text. {_NOT_CSV}", line)


def _bare(cell: Any) -> str:
    return "" if cell is None else str(cell).strip(' \t\r\n\ufeff\x1a"')


def _is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or not str(cell).replace("\x1a", "").strip() for cell in cells)


def checked(rows: Cells, header: list[str]) -> Cells:
    """The rows that hold data. One of another width usually has an unquoted comma in an answer."""
    # Spreadsheets pad a header with empty names, and need not pad the rows to match.
    least = max((at for at, name in enumerate(header, 1) if name.strip()), default=1)
    names = [_bare(name) for name in header[:least]]
    for line, cells in rows:
        if _is_blank(cells) or cells == ["```"]:
            continue
        # Files joined end to end repeat their header.
        if _bare(cells[0]) in names and sorted(map(_bare, cells[:least])) == sorted(names):
            if [*map(_bare, cells[:least])] != names:
                raise Fault("the header comes again, with its columns in another order", line)
            continue
        if len(cells) < least or not _is_blank(cells[least:]):
            raise Fault(
                f"the header has {least} columns, but this row has {len(cells)}. A cell that "
                "holds the delimiter or a line break needs double quotes round it",
                line,
            )
        yield line, cells[: len(header)] + [""] * (len(header) - len(cells))
