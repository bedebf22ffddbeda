"""Rows: a file's records, with their fields found and checked."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from cfe_guard._files._columns import Column, Columns, flag, fold
from cfe_guard._files._errors import Fault, FilePath, Records, naming, quoted, warn
from cfe_guard._files._formats import open_records
from cfe_guard._files._values import field_value, printed_strings
from cfe_guard._types import Turn, final_reply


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
        model: The model that answered.
        turns: The whole transcript, if that is what the answer's column holds.
    """

    line: int
    id: str | None
    question: str
    answer: str | None
    reference: str | list[str] | None
    context: tuple[str, ...]
    label: bool | None
    verdict: str | None = None
    model: str | None = None
    turns: tuple[Turn, ...] = ()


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
    with naming(path):
        finder = Columns(columns or {}, need)
        records, is_table = open_records(path, finder.fit, numbers_as_text=True)
        yield from _rows(path, _with_lists(records, finder) if is_table else records, finder)


def rows_of(
    name: FilePath, records: Records, *, columns: Mapping[str, str], need: Collection[str]
) -> Iterator[Row]:
    """Like `read_rows`, for numbered objects from somewhere else. `name` is for messages."""
    with naming(name):
        yield from _rows(name, records, Columns(columns, need))


def _rows(path: FilePath, records: Records, finder: Columns) -> Iterator[Row]:
    lay_out = lru_cache(finder.lay_out)
    keys: tuple[str, ...] = ()
    found: set[str] = set()
    has_warned = False
    for line, record in (pair for pair in records if pair[1]):
        layout = lay_out(keys := tuple(record))
        found.update(layout)
        if absent := [field for field in finder.need if field not in layout]:
            raise Fault(finder.missing(absent[0], keys), line)
        try:
            row = _row(line, record, layout, finder)
        except Fault as fault:
            raise Fault(fault.cause, line) from None
        if not has_warned and isinstance(row.reference, str) and printed_strings(row.reference):
            cause = f"the reference on line {line} looks like a list, and is read as one text"
            warn(path, f"{cause}. If it holds several right answers, call its column 'references'")
            has_warned = True
        yield row
    if not keys:
        raise Fault("there are no rows")
    # A column that the user named must turn up somewhere, even if its field is optional.
    if absent := [field for field, name in finder.chosen.items() if name and field not in found]:
        raise Fault(finder.missing(absent[0], keys))


def _with_lists(records: Records, finder: Columns) -> Records:
    """Restore a column of lists that pandas wrote. A list among other cells may be an answer."""
    table = list(records)
    for key, _ in finder.lay_out(list(table[0][1])).get("reference", []) if table else []:
        filled = [record[key] for _, record in table if record[key].strip() not in ("", "[]")]
        if filled and all(map(printed_strings, filled)):
            for _, record in table:
                record[key] = printed_strings(record[key])
    return iter(table)


def _row(
    line: int, record: dict[str, Any], layout: dict[str, list[Column]], finder: Columns
) -> Row:
    found = {field: _agreed(field, columns, record) for field, columns in layout.items()}
    turns: tuple[Turn, ...] = ()
    if isinstance(found.get("answer"), tuple):
        # Earlier turns count as evidence, so whoever wrote the file mustn't be able to add them.
        if not finder.chosen.get("answer"):
            name = layout["answer"][0].name
            raise Fault(
                f"{quoted(name)} holds chat messages. Grade them all with {flag('answer', name)}, "
                f"or one with {flag('answer', f'{name}.0.content')}"
            )
        turns = found["answer"]
        found["answer"] = final_reply(turns)
    if "answer" in found:
        # A model that gave nothing is saved as null in JSON, and as an empty cell in a table.
        found["answer"] = found["answer"] or ""
    references = list(dict.fromkeys((found.get("reference") or []) + (found.get("aliases") or [])))
    found["reference"] = references if len(references) > 1 else next(iter(references), None)
    if blank := [field for field in finder.need if found[field] is None]:
        raise Fault(f"the {blank[0]} ({quoted(layout[blank[0]][0].name)}) is blank")
    return Row(
        line=line,
        id=found.get("id"),
        question=found.get("question") or "",
        answer=found.get("answer"),
        reference=found["reference"],
        context=tuple(found.get("context") or ()),
        label=found.get("label"),
        verdict=found.get("verdict"),
        model=found.get("model"),
        turns=turns,
    )


def _agreed(field: str, columns: list[Column], record: dict[str, Any]) -> Any:
    """Several columns may stand for one field, as long as they never differ."""
    values = {column.name: field_value(field, column, record[column.key]) for column in columns}
    names = [name for name, value in values.items() if value is not None]
    if field == "id":
        names = [name for name in names if fold(name) == "id"][:1] or names[:1]
    if not (others := [name for name in names if values[name] != values[names[0]]]):
        return values[names[0]] if names else None
    one, other = names[0], others[0]
    if one.rstrip() == other.rstrip():
        raise Fault(f"two columns are called {quoted(one)}, and they differ. Rename one")
    gold = f". If one is the gold answer, use {flag('reference')}" if field == "answer" else ""
    raise Fault(
        f"both {quoted(one)} and {quoted(other)} could be the {field}, and they differ. "
        f"Choose with {flag(field, one)} or {flag(field, other)}{gold}"
    )
