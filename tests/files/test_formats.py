"""Files as people save them give the same rows as a clean one."""

import csv
import io
import json

import pytest

from cfe_guard._files import read_records, read_rows

pytestmark = pytest.mark.filterwarnings("ignore:.*read as Windows-1252")

RECORDS = [
    {"question": "Capital of Peru?", "answer": "Lima, on the coast; I think", "reference": "Lima"},
    {"question": "Who wrote Germinal?", "answer": '"Émile" Zola\nof course', "reference": "Zola"},
    {"question": "Is ice hot?", "answer": "", "reference": "no"},
    {"question": "7 / 2?", "answer": " 3.5\t€ ", "reference": "3.50"},
]
EXPECTED = [tuple(record.values()) for record in RECORDS]


def table(delimiter=",", header=tuple(RECORDS[0]), lineterminator="\r\n", **dialect):
    # From Python 3.13 the writer refuses a line ending that holds the delimiter.
    def line(row):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, **dialect).writerow(row)
        return text.getvalue().removesuffix("\r\n") + lineterminator

    return "".join(map(line, [header, *EXPECTED]))


def lines(end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + end for record in RECORDS)


def by_column(arrange):
    return json.dumps({name: arrange([one[name] for one in RECORDS]) for name in RECORDS[0]})


def read(tmp_path, data, name="data.txt", **options):
    path = tmp_path / name
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return list(read_rows(path, **options))


def triples(rows):
    return [(row.question, row.answer, row.reference) for row in rows]


LAYOUTS = {
    "csv": table(),
    "semicolons": table(";"),
    "tabs": table("\t"),
    "bars": table("|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "tabs, all quoted": table("\t", quoting=csv.QUOTE_ALL),
    "line feeds": table(lineterminator="\n"),
    "doubled returns": table(lineterminator="\r\r\n"),
    "title": 'Results; round 2, "final\n\nQuestion\n' + table(),
    "padded title": "Results;;\r\n;;\r\n" + table(";"),
    "sep line": "sep=;\r\n" + table(";"),
    "blank rows": table(lineterminator="\n\n,,\n  \n"),
    "trailing delimiter": table(lineterminator=",\n"),
    "letter case": table(header=(" QUESTION", "Answer ", "reference")),
    "ctrl-z": table() + "\x1a",
    "fenced table": f"```csv\n{table()}```\n",
    "lines": lines(),
    "lines, CRLF": lines("\r\n"),
    "lines, CR": lines("\r"),
    "lines, blank rows": lines("\n\n{}\n"),
    "lines, commas": lines(",\n"),
    "lines, comment": "// exported today\n# by hand\n" + lines(),
    "fenced lines": f"```jsonl\n{lines()}```",
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"tags": ["a"], "by": [{"name": "x"}], "data": RECORDS, "version": 1}),
    "wrapped, with a prompt": json.dumps({"prompt": "p", "output": "o", "data": RECORDS}),
    "by id": json.dumps({f"q{n}": record for n, record in enumerate(RECORDS)}),
    "columns": by_column(list),
    "pandas": by_column(lambda values: dict(enumerate(values))),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_in_every_encoding(tmp_path, layout):
    for encoding in ENCODINGS:
        assert triples(read(tmp_path, LAYOUTS[layout].encode(encoding))) == EXPECTED, encoding


@pytest.mark.parametrize("name", ["data.csv", "DATA.JSON", "data.jsonl", "data.tsv", "data"])
@pytest.mark.parametrize("layout", ["csv", "tabs", "lines", "array"])
def test_the_content_decides_the_format(tmp_path, name, layout):
    assert triples(read(tmp_path, LAYOUTS[layout], name)) == EXPECTED


@pytest.mark.parametrize("layout", ["csv", "lines", "array"])
def test_files_joined_end_to_end(tmp_path, layout):
    assert triples(read(tmp_path, LAYOUTS[layout].encode("utf-8-sig") * 2)) == EXPECTED * 2


@pytest.mark.parametrize(
    ("layout", "starts"),
    [("csv", [2, 3, 5, 6]), ("title", [5, 6, 8, 9]), ("indented array", [2, 7, 12, 17])],
)
def test_a_row_knows_its_first_line(tmp_path, layout, starts):
    assert [row.line for row in read(tmp_path, LAYOUTS[layout])] == starts


def test_a_space_after_each_delimiter_is_dropped_only_if_the_header_has_it(tmp_path):
    assert read(tmp_path, 'question, answer\nQ, "a, b"\n')[0].answer == "a, b"
    assert read(tmp_path, "question,answer\nQ, a\n")[0].answer == " a"


def test_a_quote_inside_a_tsv_cell_is_text(tmp_path):
    assert read(tmp_path, 'question\tanswer\nQ\ta 5" disk\n')[0].answer == 'a 5" disk'


def test_a_comma_in_a_name_does_not_hide_the_delimiter(tmp_path):
    assert read(tmp_path, "question;answer;cost, in euros\nQ;A;1,5\n")[0].answer == "A"
    assert read(tmp_path, "question,answer,P(a|b|c|d)\nQ,A,1\n")[0].answer == "A"


def test_a_single_column(tmp_path):
    rows = read(tmp_path, 'question\nWhy; or how?\n"A, or B?"\n', need=["question"])
    assert [row.question for row in rows] == ["Why; or how?", "A, or B?"]


def test_rows_under_a_key_know_their_lines(tmp_path):
    for whole, starts in [({"data": RECORDS}, [3, 8]), (dict(enumerate(RECORDS)), [2, 7])]:
        assert [row.line for row in read(tmp_path, json.dumps(whole, indent=1))][:2] == starts


@pytest.mark.parametrize("layout", ["csv", "title", "lines", "wrapped", "pandas"])
def test_records_come_as_they_are(tmp_path, layout):
    (path := tmp_path / "data").write_bytes(LAYOUTS[layout].encode())
    assert [record for _, record in read_records(path, lambda keys: "answer" in keys)] == RECORDS


def test_a_record_keeps_its_numbers(tmp_path):
    (path := tmp_path / "data").write_text('{"score": 0.5, "runs": [{"calls": 2}]}')
    found = list(read_records(path, lambda keys: "score" in keys))
    assert found == [(1, {"score": 0.5, "runs": [{"calls": 2}]})]


def test_numbers_and_booleans_stay_as_written(tmp_path):
    written = ["1.50", "12000", "1e3", "true", "-0", "9" * 5000]
    text = "".join(f'{{"id": 7, "input": "Q", "output": {w}, "target": {w}}}\n' for w in written)
    rows = read(tmp_path, text)
    assert [(row.id, row.answer, row.reference) for row in rows] == [("7", w, w) for w in written]


@pytest.mark.parametrize("nothing", ['""', "null", "NaN"])
def test_a_blank_answer_is_an_answer_and_a_blank_reference_is_none(tmp_path, nothing):
    [row] = read(tmp_path, f'{{"question": "Q", "answer": {nothing}, "reference": {nothing}}}')
    assert (row.answer, row.reference) == ("", None)


def test_a_long_cell(tmp_path):
    assert len(read(tmp_path, "question,answer\nQ," + "x" * 1_000_000)[0].answer) == 1_000_000


@pytest.mark.parametrize(
    "text", ["“CAFÉ” – 5 € ± ½", "não, então", "“ß…”", "«\xa0été\xa0»", "° ± ² ³"]
)
def test_western_text_is_not_taken_for_another_encoding(tmp_path, text):
    assert read(tmp_path, f"question;answer\nQ;{text}\n".encode("cp1252"))[0].answer == text


ODD_TEXTS = [
    *("€5", "° ± ² ³", "Ã©", "北京", "😀", "\ufffd\u202e", "\x1b[31mred", "\x1b$B$3$s\x1b(B"),
    *("+AGEAYgBj-", "<?xml encoding='koi8-r'?>", "<meta charset=koi8-r>", "a\0" * 300),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ODD_TEXTS, ids=range(len(ODD_TEXTS)))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("padding", [0, 300_000])
def test_unicode_is_read_as_it_is_whatever_it_holds(tmp_path, text, encoding, padding):
    rows = [("Q" + " " * padding, text, "R"), ("Q", "Bogotá", "Bogotá")]
    records = [{"answer": a, "question": q, "reference": r} for q, a, r in rows]
    as_json = json.dumps(records, ensure_ascii=False)
    as_csv = f"id{text},question,answer,reference\n" + "".join(f",{','.join(r)}\n" for r in rows)
    for data in (as_json, as_csv):
        assert triples(read(tmp_path, data.encode(encoding))) == rows


def test_big_endian_utf_16(tmp_path):
    assert triples(read(tmp_path, f"\ufeff{table()}".encode("utf-16-be"))) == EXPECTED
