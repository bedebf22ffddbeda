"""Parquet files and workbooks, as their own libraries write them."""

import datetime
import sys

import pytest

from cfe_guard._files import InputError, read_rows
from files.test_formats import EXPECTED, RECORDS, triples

openpyxl = pytest.importorskip("openpyxl")
pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

HEADER = list(RECORDS[0])


def as_parquet(tmp_path, records):
    parquet.write_table(pyarrow.Table.from_pylist(records), path := tmp_path / "data")
    return path


def as_workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "data.xlsx")
    return path


def test_parquet(tmp_path):
    assert triples(read_rows(as_parquet(tmp_path, RECORDS))) == EXPECTED


def test_parquet_holds_lists_chats_and_gaps(tmp_path):
    chat = [{"role": "user", "content": "Q"}]
    record = {"id": 7, "input": chat, "output": float("nan"), "target": ["a", "b"], "label": True}
    [row] = read_rows(as_parquet(tmp_path, [record]))
    assert (row.id, row.label, *triples([row])) == ("7", True, ("Q", "", ["a", "b"]))


@pytest.mark.parametrize("width", ["float16", "float32", "float64"])
def test_a_parquet_float_reads_as_it_was_written(tmp_path, width):
    numbers = pyarrow.array([3.14, 0.1, None]).cast(width)
    offsets, keys = [0, 1, 2, 3], ["x"] * 3
    table = {
        "question": keys,
        "answer": numbers,
        "references": pyarrow.LargeListArray.from_arrays(offsets, numbers),
        "struct": pyarrow.StructArray.from_arrays([numbers], ["x"]),
        "map": pyarrow.MapArray.from_arrays(offsets, keys, numbers),
    }
    parquet.write_table(pyarrow.table(table), path := tmp_path / "data")
    rows = read_rows(path, columns={"id": "struct.x", "verdict": "map.x"})
    found = [{row.answer or None, row.reference, row.id, row.verdict} for row in rows]
    assert found == [{"3.14"}, {"0.1"}, {None}]


def test_the_sheet_with_the_columns_is_read_from_under_its_title(tmp_path):
    rows = [["Results"], [], HEADER, *EXPECTED, [], [None, None, None, None, "checked by Ann"]]
    found = list(read_rows(as_workbook(tmp_path, notes=[["See", "next"]], data=rows)))
    assert triples(found) == EXPECTED
    assert [row.line for row in found] == [4, 5, 6, 7]


def test_cells_become_the_text_that_they_stand_for(tmp_path):
    values = [42, 0.25, datetime.date(1969, 7, 20), True, "=1+1", "['a']"]
    path = as_workbook(tmp_path, data=[HEADER, *(["Q", value, "R"] for value in values)])
    book = openpyxl.load_workbook(path)
    book["data"]["B3"].number_format = "0%"
    book.save(path)
    answers = [row.answer for row in read_rows(path)]
    assert answers == ["42", "25%", "1969-07-20", "true", "=1+1", "['a']"]


def test_two_sheets_of_rows_are_refused(tmp_path):
    rows = [HEADER, *EXPECTED]
    with pytest.raises(InputError, match=r"several sheets.*'train', 'test'"):
        list(read_rows(as_workbook(tmp_path, train=rows, test=rows)))


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    paths = as_parquet(tmp_path, RECORDS), as_workbook(tmp_path, data=[HEADER])
    for module in ("pyarrow", "openpyxl"):
        monkeypatch.setitem(sys.modules, module, None)
    for path in paths:
        with pytest.raises(InputError, match=r"pip install 'cfe-guard\[tables\]'"):
            list(read_rows(path))
