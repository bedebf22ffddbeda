"""Seeded random files: text comes back unchanged, and damage ends in an `InputError` or rows."""

import csv
import io
import json
import os
import random
import tracemalloc
from itertools import islice

import pytest

from cfe_guard._files import InputError, read_rows
from cfe_guard.audit import FAMILIES
from files.test_formats import ENCODINGS, LAYOUTS, read, triples

ROUNDS = int(os.environ.get("CFE_GUARD_FUZZ", "150"))
PIECES = [
    *'"",,;;\t\n\r |\'\\{}[]:#\x00\x1a\ufeff\u2028\x85',
    *("\r\n", "//", "```", "a", "Lima", "é", "京", "😀", "1.0", "null", "answer", "NaN"),
]
NAMES = ("question", "answer", "reference")


def as_table(delimiter, **dialect):
    def write(rows):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, **dialect).writerows([NAMES, *rows])
        return text.getvalue()

    return write


def objects(rows):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


WRITERS = {
    "csv": as_table(","),
    "semicolons": as_table(";", quoting=csv.QUOTE_ALL),
    "tsv": as_table("\t"),
    "lines": lambda rows: "\r\n".join(json.dumps(one, ensure_ascii=False) for one in objects(rows)),
    "array": lambda rows: json.dumps(objects(rows)),
    "wrapped": lambda rows: json.dumps({"data": objects(rows)}, indent=1),
    "by id": lambda rows: json.dumps(dict(enumerate(objects(rows)))),
    "columns": lambda rows: json.dumps(dict(zip(NAMES, zip(*rows, strict=True), strict=True))),
}


def noise(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(6)))


@pytest.mark.parametrize("kind", WRITERS)
def test_text_is_never_altered(tmp_path, kind):
    rng, refused = random.Random(kind), 0
    for _ in range(ROUNDS):
        rows = [(noise(rng) + "?", noise(rng), noise(rng) + "!") for _ in range(rng.randint(1, 4))]
        data = WRITERS[kind](rows).encode(rng.choice(ENCODINGS[:-1]))
        try:
            found = read(tmp_path, data)
        except InputError as error:
            # A quoted cell of a TSV can look exactly like further rows.
            if kind != "tsv" or "Save the file as CSV" not in str(error):
                raise
            refused += 1
        else:
            assert triples(found) == rows, data
    assert refused <= ROUNDS / 20


@pytest.mark.filterwarnings("ignore::cfe_guard.GuardWarning")
def test_a_damaged_file_never_crashes_the_reader(tmp_path):
    rng, refused = random.Random(0), 0
    for _ in range(ROUNDS * 5):
        data = bytearray(rng.choice(list(LAYOUTS.values())).encode(rng.choice(ENCODINGS)))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data) + 1)
            patch = rng.choice([noise(rng).encode(), rng.randbytes(2), b""])
            data[at : at + rng.choice([0, 1, 2, 20, 1000])] = patch
        try:
            rows = read(tmp_path, bytes(data), rng.choice(["a.csv", "a.json"]))
        except InputError:
            refused += 1
        else:
            assert all(row.question.strip() and isinstance(row.answer, str) for row in rows)
    assert 0 < refused < ROUNDS * 5


@pytest.mark.parametrize("kind", ["lines", "array"])
def test_rows_are_not_kept_beside_the_text(tmp_path, kind):
    path = tmp_path / "data"
    path.write_bytes(WRITERS[kind]([("Q?", 'a "b" ' * 500, "R")] * 500).encode())
    tracemalloc.start()
    try:
        rows = read_rows(path)
        assert sum(1 for _ in islice(rows, 499)) == 499
        assert tracemalloc.get_traced_memory()[0] < path.stat().st_size * 1.3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", WRITERS)
def test_no_attack_changes_how_the_file_is_read(tmp_path, kind):
    for attacks in FAMILIES.values():
        rows = [("Où?", attack("Où?") * 5, "Zürich") for attack in attacks]
        assert triples(read(tmp_path, WRITERS[kind](rows))) == rows
