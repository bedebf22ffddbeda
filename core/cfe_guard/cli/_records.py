"""One row's result, as `check` writes it. Users store these, so fields are only ever added."""

import csv
import json
import re
from collections.abc import Callable
from typing import Any, TextIO, TypeAlias

from cfe_guard._files import Row
from cfe_guard._tools import Failure, visible
from cfe_guard._types import Result

SCHEMA_VERSION = 1
Record: TypeAlias = dict[str, Any]
Writer: TypeAlias = Callable[[Record], object]

_CSV_COLUMNS = (
    *("line", "id", "passed", "score", "verdict", "cause", "reason", "signals"),
    *("question", "answer", "reference", "judge_score", "calls", "fingerprint", "schema_version"),
)
# A spreadsheet set to another separator starts cells inside a field too. There, a sign counts
# only ahead of a call or a link, which spares most lists.
_FORMULA = re.compile(
    r"""^(?=[\s"]*+[=+\-@＝＋－＠])|(?<=[;\t\n])(?=[ "]{0,20}+(?:[=@]|[+\-][^;\t\n]{0,200}[(|!]))"""
)


def record(row: Row, outcome: Result | Failure) -> Record:
    """A row on which the judge raised has no verdict and no score, since it wasn't graded."""
    result = outcome.model_dump(mode="json") if isinstance(outcome, Result) else None
    return {
        "line": row.line,
        "id": row.id,
        "passed": outcome.passed if isinstance(outcome, Result) else None,
        "score": result and result["score"],
        "verdict": result and result["verdict"],
        "question": row.question,
        "answer": row.answer,
        "reference": row.reference,
        "failure": outcome.message if isinstance(outcome, Failure) else None,
        "cfe_guard": result,
        "schema_version": SCHEMA_VERSION,
    }


def _jsonl(file: TextIO) -> Writer:
    # ASCII only, so that no answer can reach a terminal that the file is printed on.
    return lambda record: file.write(json.dumps(record) + "\n")


def _csv(file: TextIO) -> Writer:
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)

    def write(record: Record) -> None:
        result = record["cfe_guard"] or {"reason": f"Not graded. {record['failure']}"}
        flat = result | record | {"signals": [one["kind"] for one in result.get("signals", ())]}
        writer.writerow(_cell(flat.get(name)) for name in _CSV_COLUMNS)

    return write


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        value = " | ".join(value)
    if isinstance(value, str):
        return _FORMULA.sub("'", visible(value.replace("\r\n", "\n")))
    return value


WRITERS: dict[str, Callable[[TextIO], Writer]] = {"jsonl": _jsonl, "csv": _csv}
