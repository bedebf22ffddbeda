"""Records from JSON Lines and JSON, however the file arranges them."""

import json
import json.scanner
import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias

from cfe_guard._files._errors import Fault, listed, quoted

Records: TypeAlias = Iterator[tuple[int, dict[str, Any]]]
IsRow: TypeAlias = Callable[[Collection[str]], bool]

# What may stand between rows: commas, comments, the code fence that a chat model put round them,
# the byte-order marks of joined files and the Ctrl-Z of DOS tools.
_GAP = re.compile(r"(?:[\s,\ufeff\x1a]|(?:#|//|```)[^\r\n]*)*+")
_START = re.compile(_GAP.pattern + r'(?:\{\s*["}]|\[\s*[{\]/]|\Z)')
_LINE_END = re.compile(r"\r\n?|\n")


def starts_as_json(text: str) -> bool:
    return _START.match(text) is not None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} appears twice in one object")
    return record


def decoder(*, numbers_as_text: bool) -> json.JSONDecoder:
    """To a judge 1.50 isn't 1.5, hence numbers as text. NaN is how pandas writes a gap."""
    return json.JSONDecoder(
        parse_int=str if numbers_as_text else int,
        parse_float=str if numbers_as_text else float,
        parse_constant=lambda name: None if name == "NaN" else name,
        object_pairs_hook=_unique,
    )


class JsonText:
    def __init__(self, text: str, *, numbers_as_text: bool) -> None:
        self._text, self._numbers_as_text = text, numbers_as_text
        self._line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]

    def records(self, is_row: IsRow) -> Records:
        """Each row with the line it starts on. `is_row` tells a row's keys from a wrapper's."""
        objects = self._objects()
        opening = list(islice(objects, 2))
        if len(opening) == 1 and self._text.startswith("{", self._skip(0)):
            return self._unwrapped(*opening[0], is_row)
        return chain(opening, objects)

    def _line(self, at: int) -> int:
        return bisect(self._line_starts, at)

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._text, at)
        return gap.end() if gap else at

    def _objects(self) -> Records:
        """One at a time, from JSON Lines, an array, or several of either joined end to end."""
        reader = decoder(numbers_as_text=self._numbers_as_text)
        at, in_array = 0, False
        while (at := self._skip(at)) < len(self._text):
            if self._text[at] == ("]" if in_array else "["):
                at, in_array = at + 1, not in_array
                continue
            line = self._line(at)
            value, at = self._decode(reader, at)
            yield line, _as_row(value, line)
        if in_array:
            raise Fault("not valid JSON: expected ']', found the end of the file", self._line(at))

    def _decode(self, reader: json.JSONDecoder, at: int) -> tuple[Any, int]:
        try:
            return reader.raw_decode(self._text, at)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            if cause.startswith(("Expecting property name", "Illegal trailing comma")):
                cause = "a comma with nothing after it, or a key without double quotes,"
            near = quoted(self._text[error.pos : error.pos + 20].strip())
            where = f"at {near} on line {self._line(error.pos)}"
            raise Fault(f"not valid JSON: {cause} {where}", self._line(at)) from None
        except RecursionError:
            raise Fault("the JSON is nested too deeply", self._line(at)) from None
        except ValueError as error:
            raise Fault(str(error), self._line(at)) from None

    def _unwrapped(self, line: int, whole: dict[str, Any], is_row: IsRow) -> Records:
        """A file that is one object holds rows by id, under one key or by column, or is one row."""
        if whole and all(isinstance(one, dict) and is_row(one) for one in whole.values()):
            whole, lines = self._with_lines()
            return ((lines[id(row)], {"id": key, **row}) for key, row in whole.items())
        lists = {
            key: first
            for key, value in whole.items()
            if isinstance(value, list) and value and isinstance(first := value[0], dict)
        }
        keys = [key for key, first in lists.items() if is_row(first)]
        if not keys and is_row(whole):
            return _by_column(whole, line) or iter([(line, whole)])
        keys = keys or list(lists)
        if len(keys) > 1:
            raise Fault(f"there are several lists of rows ({listed(keys)}). Save one alone", line)
        if not keys:
            return iter([(line, whole)])
        whole, lines = self._with_lines()
        return ((lines.get(id(row), line), _as_row(row, line)) for row in whole[keys[0]])

    def _with_lines(self) -> tuple[dict[str, Any], dict[int, int]]:
        """The file's one object again, and the line of each object in it by its `id()`."""
        # Only the pure-Python scanner of `json` lets a caller see where an object starts.
        reader: Any = decoder(numbers_as_text=self._numbers_as_text)
        parse, lines = reader.parse_object, {}

        def parse_and_place(place: tuple[str, int], *rest: Any) -> Any:
            value, end = parse(place, *rest)
            lines[id(value)] = self._line(place[1] - 1)
            return value, end

        reader.parse_object = parse_and_place
        reader.scan_once = json.scanner.py_make_scanner(reader)  # type: ignore[attr-defined]
        return self._decode(reader, self._skip(0))[0], lines


def _as_row(value: Any, line: int) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Fault(f"expected an object with named fields, found {quoted(value)}", line)
    return value


def _by_column(whole: dict[str, Any], line: int) -> Records | None:
    """`{"question": [...], "answer": [...]}`, or with `{"0": ..., "1": ...}` as pandas has it."""
    columns = {
        name: {str(at): cell for at, cell in enumerate(cells)} if isinstance(cells, list) else cells
        for name, cells in whole.items()
    }
    if not all(isinstance(one, dict) and all(map(str.isdigit, one)) for one in columns.values()):
        return None
    rows = next(iter(columns.values()), {}).keys()
    if any(cells.keys() != rows for cells in columns.values()):
        raise Fault("the columns don't all have the same rows", line)
    return ((line, {name: cells[row] for name, cells in columns.items()}) for row in rows)
