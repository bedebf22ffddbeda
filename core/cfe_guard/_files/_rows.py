"""Rows: a file's records, with their fields found and checked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import tee
from typing import Any

from cfe_guard._files._columns import Column, Columns, Layout, flag, fold
from cfe_guard._files._errors import Fault, FilePath, blaming, quoted, warn
from cfe_guard._files._formats import contents
from cfe_guard._files._json import Records
from cfe_guard._files._tables import Cells, Table
from cfe_guard._files._values import field_value, printed_strings


@dataclass(frozen=True, slots=True)
class Row:
    """One record of a file.

    Attributes:
        line: Where it starts, from 1, or its row in a sheet or a Parquet file. JSON rows may
            share a line.
        answer: `None` if the file has no answers. A blank one is `""`.
        reference: A list if there are several, the aliases last.
        label: Whether the answer is right.
        verdict: What a judge has already said, as the file has it. Only that judge can read it.
    """

    line: int
    id: str | None
    question: str
    answer: str | None
    reference: str | list[str] | None
    context: tuple[str, ...]
    label: bool | None
    verdict: str | None = None


def read_rows(
    path: FilePath,
    *,
    columns: Mapping[str, str] | None = None,
    need: Collection[str] = ("question", "answer"),
) -> Iterator[Row]:
    """A file's rows, one at a time. A fault is raised when it is reached: read once before paying.

    Args:
        path: A JSON Lines, JSON, CSV, TSV, Parquet or xlsx file.
        columns: The file's own names for some of `FIELDS`. An empty name leaves a field out.
        need: The fields that every row must have.

    Raises:
        InputError: The file is missing, empty, broken or ambiguous.
    """
    with blaming(path):
        finder = Columns(columns or {}, need)
        found = contents(path, finder.fit)
        rows = (
            _from_table(found, finder) if isinstance(found, Table) else _from_objects(found, finder)
        )
        yield from _noting_lists(path, _at_least_one(rows))


def rows_of(
    name: FilePath, records: Records, *, columns: Mapping[str, str], need: Collection[str]
) -> Iterator[Row]:
    """Like `read_rows`, for numbered objects from somewhere else. `name` is for messages."""
    with blaming(name):
        yield from _at_least_one(_from_objects(records, Columns(columns, need)))


def _at_least_one(rows: Iterator[Row]) -> Iterator[Row]:
    if (first := next(rows, None)) is None:
        raise Fault("there are no rows")
    yield first
    yield from rows


def _noting_lists(path: FilePath, rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        yield row
        if isinstance(row.reference, str) and printed_strings(row.reference):
            cause = (
                f"the reference on line {row.line} looks like a list, and is read as one text. "
                "If it holds several right answers, call its column 'references'"
            )
            warn(path, cause)
            break
    yield from rows


def _from_objects(records: Records, finder: Columns) -> Iterator[Row]:
    lay_out = lru_cache(maxsize=64)(finder.lay_out)
    first = None
    for line, record in records:
        if not record:
            continue
        first = first or (line, list(record))
        try:
            row = _row(line, list(record.values()), lay_out(tuple(record)), finder.need)
        except Fault as fault:
            raise Fault(fault.cause, line) from None
        yield row
    if first:
        try:
            finder.check_chosen(first[1])
        except Fault as fault:
            raise Fault(fault.cause, first[0]) from None


def _from_table(table: Table, finder: Columns) -> Iterator[Row]:
    line, rows = table.line, table.rows
    try:
        layout = finder.lay_out(table.names)
        finder.check_chosen(table.names)
        for column in layout.get("reference", ()):
            rows = _with_lists(rows, column.index)
        for line, cells in rows:
            yield _row(line, cells, layout, finder.need)
    except Fault as fault:
        raise Fault(fault.cause, fault.line or line) from None


def _with_lists(rows: Cells, at: int) -> Cells:
    """Restore a column of lists that pandas wrote. A list among other cells may be an answer."""
    ahead, rows = tee(rows)
    filled = (cells[at] for _, cells in ahead if cells[at].strip() not in ("", "[]"))
    are_lists = printed_strings(next(filled, "")) and all(map(printed_strings, filled))
    del ahead, filled  # or they would keep every row in memory
    for line, cells in rows:
        if are_lists:
            cells[at] = printed_strings(cells[at])
        yield line, cells


def _row(line: int, values: Sequence[Any], layout: Layout, need: Collection[str]) -> Row:
    found = {field: _agreed(field, columns, values) for field, columns in layout.items()}
    if "answer" in found:
        # A model that gave nothing is saved as null in JSON, and as an empty cell in a table.
        found["answer"] = found["answer"] or ""
    found["reference"] = _merged(found.get("reference"), found.get("aliases"))
    for field in need:
        if found[field] is None:
            raise Fault(f"the {field} ({quoted(layout[field][0].name)}) is blank")
    return Row(
        line=line,
        id=found.get("id"),
        question=found.get("question") or "",
        answer=found.get("answer"),
        reference=found["reference"],
        context=tuple(_as_list(found.get("context"))),
        label=found.get("label"),
        verdict=found.get("verdict"),
    )


def _agreed(field: str, columns: list[Column], values: Sequence[Any]) -> Any:
    """Several columns may stand for one field, as long as they never differ."""
    source, agreed = columns[0], None
    for column in columns:
        value = field_value(field, column, values[column.index])
        if agreed is None:
            source, agreed = column, value
        elif value is not None and value != agreed:
            if field == "id":
                return value if fold(column.name) == "id" else agreed
            raise _two_candidates(field, source, column)
    return agreed


def _two_candidates(field: str, one: Column, other: Column) -> Fault:
    if one.name == other.name:
        return Fault(f"two columns are called {quoted(one.name)}, and they differ. Rename one")
    cause = (
        f"both {quoted(one.name)} and {quoted(other.name)} could be the {field}, and they differ. "
        f"Choose with {flag(field, one.name)} or {flag(field, other.name)}"
    )
    if field == "answer":
        cause += f". If one is the gold answer, use {flag('reference')}"
    return Fault(cause)


def _as_list(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _merged(*parts: str | list[str] | None) -> str | list[str] | None:
    texts = list(dict.fromkeys(text for part in parts for text in _as_list(part)))
    return texts if len(texts) > 1 else next(iter(texts), None)
