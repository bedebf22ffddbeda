"""Records from JSON Lines and JSON, however the file arranges them."""

import json
import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias

from cfe_guard._files._errors import Fault, Records, listed, quoted
from cfe_guard._files._other_tools import is_whole_run

IsRow: TypeAlias = Callable[[Collection[str]], bool]

# What may stand between rows: commas, comments, the code fence that a chat model put round them,
# the byte-order marks of joined files and the Ctrl-Z of DOS tools.
_GAP = re.compile(r"(?:[\s,:\ufeff\x1a]|(?:#|//|```)[^\r\n]*)*+")
JSON_START = re.compile(_GAP.pattern + r'(?:\{\s*["}]|\[\s*[{\]/]|\Z)')


class JsonText:
    """A file's JSON. `numbers_as_text` keeps numbers as written: to a judge, 1.50 isn't 1.5."""

    def __init__(self, text: str, *, numbers_as_text: bool) -> None:
        self._text = text
        self._line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
        self._decoder = json.JSONDecoder(
            parse_int=str if numbers_as_text else int,
            parse_float=str if numbers_as_text else float,
            # NaN is how pandas writes a missing value.
            parse_constant=lambda name: None if name == "NaN" else name,
            object_pairs_hook=_without_repeats,
        )

    def records(self, is_row: IsRow) -> Records:
        """Each row with the line it starts on. `is_row` tells a row's keys from a wrapper's."""
        values = self._values(0)
        opening = list(islice(values, 2))
        rows: Iterable[tuple[int, Any]] = chain(opening, values)
        if len(opening) == 1 and self._text.startswith("{", self._skip(0)):
            rows = opening if is_whole_run(opening[0][1]) else self._rows_in(*opening[0], is_row)
        for at, row in rows:
            if not isinstance(row, dict):
                cause = f"expected an object with named fields, found {quoted(row)}"
                raise Fault(cause, self._line(at))
            yield self._line(at), row

    def _values(self, at: int) -> Iterator[tuple[int, Any]]:
        """The values from `at` on, each with its offset. An outer array gives its items."""
        in_array = False
        while (at := self._skip(at)) < len(self._text):
            if self._text[at] == ("]" if in_array else "["):
                at, in_array = at + 1, not in_array
            else:
                value, end = self._decode(at)
                yield at, value
                at = end
        if in_array:
            raise Fault("not valid JSON: expected ']', found the end of the file", self._line(at))

    def _rows_in(self, at: int, whole: dict[str, Any], is_row: IsRow) -> Iterable[tuple[int, Any]]:
        """A file that is one object holds rows by id, under one key or by column, or is one row."""
        offsets = dict(zip(whole, self._offsets_inside(at)[1::2], strict=True))
        if whole and all(isinstance(one, dict) and is_row(one) for one in whole.values()):
            return [(offsets[key], {"id": key, **row}) for key, row in whole.items()]
        lists = [
            key
            for key, value in whole.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        keys = [key for key in lists if is_row(whole[key][0])]
        if not keys and (is_row(whole) or not lists):
            return [(at, row) for row in _by_column(whole, self._line(at))]
        if len(keys := keys or lists) > 1:
            cause = f"there are several lists of rows ({listed(keys)}). Save one alone"
            raise Fault(cause, self._line(at))
        return zip(self._offsets_inside(offsets[keys[0]]), whole[keys[0]], strict=True)

    def _offsets_inside(self, at: int) -> list[int]:
        """Where each item of the array at `at` starts, or each key and value of the object."""
        offsets, at = [], at + 1
        while self._text[(at := self._skip(at))] not in "]}":
            offsets.append(at)
            _, at = self._decode(at)
        return offsets

    def _decode(self, at: int) -> tuple[Any, int]:
        try:
            return self._decoder.raw_decode(self._text, at)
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

    def _line(self, at: int) -> int:
        return bisect(self._line_starts, at)

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self._text, at)
        return gap.end() if gap else at


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} appears twice in one object")
    return record


def _by_column(whole: dict[str, Any], line: int) -> list[dict[str, Any]]:
    """The rows of `{"question": [...]}` or pandas' `{"question": {"0": ...}}`, or else `whole`."""
    columns = {
        name: {str(at): cell for at, cell in enumerate(cells)} if isinstance(cells, list) else cells
        for name, cells in whole.items()
    }
    if not all(isinstance(one, dict) and all(map(str.isdigit, one)) for one in columns.values()):
        return [whole]
    rows = next(iter(columns.values()), {}).keys()
    if any(cells.keys() != rows for cells in columns.values()):
        raise Fault("the columns don't all have the same rows", line)
    return [{name: cells[row] for name, cells in columns.items()} for row in rows]
