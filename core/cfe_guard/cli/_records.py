"""One row's result, as `check` writes it. Users store these, so fields are only ever added."""

import csv
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TextIO, TypeAlias

from cfe_guard._tools import Failure, visible
from cfe_guard._types import Case, Cause, Result

SCHEMA_VERSION = 3
Record: TypeAlias = dict[str, Any]
Writer: TypeAlias = Callable[[Record], object]

_CSV_COLUMNS = (
    *("line", "id", "passed", "score", "verdict", "cause", "reason", "signals"),
    *("question", "answer", "reference", "judge_score", "calls", "fingerprint", "schema_version"),
    *("model", "task", "scorer", "judge", "epoch", "withheld", "would_withhold", "quotation"),
    *("run_finished", "reduced_score"),
)
# A spreadsheet set to another separator starts cells inside a field too. There, a sign counts
# only ahead of a call or a link, which spares most lists.
_FORMULA = re.compile(
    r"""^(?=[\s"]*+[=+\-@＝＋－＠])|(?<=[;\t\n])(?=[ "]{0,20}+(?:[=@]|[+\-][^;\t\n]{0,200}[(|!]))"""
)


@dataclass(frozen=True)
class Entry:
    """One answer, and where it came from.

    Attributes:
        line: Where a row starts, or a sample's place in its log, from 1.
        failure: Why a finished run has no score for it.
        model: The model that answered.
        scorer: A log's score column, or else the judge's name.
        judge: The model that grades.
        run_finished: False if the logged run stopped before its last sample.
    """

    line: int
    id: str | None
    case: Case
    epoch: int | None = None
    failure: str | None = None
    label: bool | None = None
    model: str | None = None
    task: str | None = None
    scorer: str | None = None
    judge: str | None = None
    run_finished: bool = True


def record(entry: Entry, outcome: Result | Failure | None) -> Record:
    """An answer that wasn't graded, as when the judge raised, has no verdict and no score."""
    result = outcome.model_dump(mode="json") if isinstance(outcome, Result) else None
    scored = outcome if isinstance(outcome, Result) and outcome.cause != Cause.UNGRADABLE else None
    return {
        **{
            name: getattr(entry, name)
            for name in ("line", "id", "epoch", "model", "task", "scorer", "judge", "run_finished")
        },
        "passed": scored and scored.passed,
        "score": scored and scored.score,
        "verdict": result and result["verdict"],
        "question": entry.case.question,
        "answer": entry.case.answer,
        "reference": entry.case.reference,
        "failure": outcome.message if isinstance(outcome, Failure) else entry.failure,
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
        result = record["cfe_guard"] or {"reason": f"Not graded. {record['failure'] or ''}".strip()}
        flat = result | record | {"signals": [one["kind"] for one in result.get("signals", ())]}
        writer.writerow(_cell(flat.get(name)) for name in _CSV_COLUMNS)

    return write


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        value = " | ".join(value)
    if isinstance(value, str):
        return _FORMULA.sub("'", visible(value.replace("\r\n", "\n")))
    return value


WRITERS: dict[str, Callable[[TextIO], Writer]] = {"jsonl": _jsonl, "csv": _csv}
