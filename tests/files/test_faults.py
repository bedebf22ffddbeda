"""A broken or ambiguous file gets a message with its name, the line and the cause."""

import os

import pytest

from cfe_guard import GuardWarning
from cfe_guard._files import InputError, read_rows
from files.test_formats import read

GOOD = '{"question": "Q", "answer": "A"}\n'
HEAD = "question,answer\nQ,A\n"

FAULTS = {
    "cut record": (GOOD + '{"question": "Q", "answer": "A"\n' + GOOD, 2, "not valid JSON"),
    "cut first record": ('{"question": "Q", "answer": "A\n' + GOOD, 1, "not valid JSON"),
    "cut array": (f"[\n{GOOD},{GOOD}", 4, "found the end of the file"),
    "last comma": (GOOD + '{"question": "Q", "answer": "A",}', 2, "a comma with nothing after"),
    "no object": (GOOD + "[5]", 2, "expected an object"),
    "missing key": (GOOD * 2 + '{"question": "Q"}', 3, "no answer column"),
    "repeated key": (GOOD + '{"question": "Q", "answer": "A", "answer": "B"}', 2, "twice"),
    "deep": (GOOD + '{"question": ' + "[" * 200_000, 2, "nested too deeply"),
    "object for text": ('{"question": "Q", "answer": {"a": 1}}', 1, "--column answer=answer.KEY"),
    "two splits": (f'{{"train": [{GOOD}], "test": [{GOOD}]}}', 1, "several lists"),
    "uneven columns": ('{"question": ["Q", "Q"], "answer": ["A"]}', 1, "don't all have"),
    "unknown names": ("Title\nFrage;Antwort\nQ;A\n", 3, "'Frage', 'Antwort'.*--column question="),
    "long row": (HEAD + "Q,Lima, Peru\n", 3, "has 2 columns, but this row has 3"),
    "long row, padded header": ("question,answer,\nQ,Lima, Peru\n", 2, "this row has 3"),
    "short row": (HEAD + "Q\n", 3, "this row has 1"),
    "open quote": (HEAD + 'Q,"A\nQ,A\n', 3, "never closed"),
    "stray quote": (HEAD + 'Q,"A" it is\n', 3, "follows a closing quote"),
    "blank question": (HEAD + " ,A\n", 3, "question .* is blank"),
    "joined in another order": (HEAD + "answer,question\nA,Q\n", 3, "another order"),
    "same name": ("question,answer,answer\nQ,A,B\n", 2, "two columns are called"),
    "rows inside a quote": ('question\tanswer\nQ\t"A\nQ\tB\nQ\tC"\n', 2, "several lines"),
    "quotes that may be text": ('question\tanswer\nQ\t"Lima"\n', 2, "may be part of its text"),
    "quotes that are text": ('question\tanswer\nQ\t"Lima" it is\n', 2, "follows a closing quote"),
    "Markdown": ("| question | answer |\n|---|---|\n| Q | A |\n", 1, "Markdown table"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_file_line_and_cause(tmp_path, fault):
    data, line, cause = FAULTS[fault]
    with pytest.raises(InputError, match=rf"data\.txt, line {line}: .*{cause}"):
        read(tmp_path, data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no rows"),
        ("[]", "no rows"),
        ("question,answer\n,\n", "no rows"),
        (b"PK\x03\x04...", "workbook"),
        (b"PAR1...", "Parquet"),
        (f"{HEAD}Q,これは、ペンです\n".encode("cp932"), "Save the file as UTF-8"),
        (HEAD.encode("utf-16-le"), "UTF-16 with a byte-order mark"),
        (f"{HEAD}Q,é\n".encode("utf-16-be"), "UTF-16 with a byte-order mark"),
        (HEAD.encode("utf-16")[:-1], "Save the file as UTF-8"),
        (b"\x1f\x8b\x08", "gzip"),
    ],
)
def test_faults_of_the_whole_file(tmp_path, data, cause):
    with pytest.raises(InputError, match=rf"data\.txt: .*{cause}"):
        read(tmp_path, data)


@pytest.mark.parametrize(
    "data",
    [
        f"{HEAD}Q,Москва\n".encode("cp1251"),
        f"{HEAD}Q,北京市\n".encode("gbk"),
        f"{HEAD}Q,é\n".encode() + b"Q,\xe9\n",
        f"{HEAD}Q,Жж\nQ,Ж".encode()[:-1],
    ],
)
def test_text_that_may_be_garbled_is_never_read_silently(tmp_path, data):
    with pytest.warns(GuardWarning, match=r"data\.txt: .*read as Windows-1252.*as UTF-8"):
        read(tmp_path, data)


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        list(read_rows(tmp_path / "absent.csv"))
    with pytest.raises(InputError, match="folder"):
        list(read_rows(tmp_path))
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        with pytest.raises(InputError, match="pipe"):
            list(read_rows(tmp_path / "pipe"))


@pytest.mark.parametrize("data", [GOOD, HEAD])
@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"reference": "gould"}, "no column 'gould'"),
        ({"anwser": "x"}, "no field 'anwser'"),
        ({"answer": ""}, "is needed"),
    ],
)
def test_a_mistyped_mapping(tmp_path, data, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, data, columns=columns)


def test_a_needed_reference_may_not_be_blank(tmp_path):
    with pytest.raises(InputError, match=r"line 3: the reference \('target'\) is blank"):
        read(tmp_path, "input,target\nQ,R\nQ,\n", need=("question", "reference"))


def test_a_message_carries_no_escape_codes(tmp_path):
    with pytest.raises(InputError) as raised:
        read(tmp_path, "a\x1b[2J,b\u202e\n1,2\n", name="x\x1b.csv")
    assert str(raised.value).isprintable()
