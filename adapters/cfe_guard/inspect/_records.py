"""What a log records of the guard: the options and each sample's findings, in and out again."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalLog, EvalSample, EvalSampleSummary, read_eval_log
from inspect_ai.scorer import Score, Scorer, Value

from cfe_guard import Case, Result
from cfe_guard._kit import KEY, Setup, in_short
from cfe_guard._types import is_missing
from cfe_guard.adapter import SavedRun, SavedSample
from cfe_guard.inspect._known import GRADES
from cfe_guard.inspect._private import PrerequisiteError, skim_archive

GUARD = "cfe_guard/guard"
TRIPWIRE = "cfe_guard/guarded"
_NO_COLUMN = ("calls", "original_value", "run")


def summary(result: Result, value: Value) -> dict[str, Any]:
    """Entries for `Score.metadata` that are short enough to stay in Inspect's sample summaries."""
    found = in_short(result)
    if result.withheld and not is_missing(value):
        found["original_value"] = value
    return {f"{KEY}_{name}": entry for name, entry in found.items()}


@cache
def guard_columns() -> list[Any]:
    """For `samples_df`: `guard_<scorer>_verdict` and the rest of the `summary` of each scorer."""
    from inspect_ai.analysis import SampleColumn  # half a second, which an eval needn't pay

    return [SampleColumn("guard_*", path=_columns_of)]


def _columns_of(sample: EvalSampleSummary) -> Any:
    found: dict[str, Any] = {}
    for column, score in (sample.scores or {}).items():
        metadata = score.metadata or {}
        # Logs from 0.1.0 have only the whole result, which a summary drops when it is long.
        if isinstance(metadata.get(KEY), dict) and f"{KEY}_verdict" not in metadata:
            metadata = summary(Result.model_validate(metadata[KEY]), score.value)
        for key, value in metadata.items():
            if (name := key.removeprefix(f"{KEY}_")) not in (key, *_NO_COLUMN):
                found[f"{column}_{name}"] = value
    return found


def recorded_options(record: dict[str, Any], given: dict[str, Any], advice: str) -> dict[str, Any]:
    try:
        return Setup.recorded(record, given)
    except ValueError as error:
        raise PrerequisiteError(f"{error} {advice}") from None


def scorer_mark(name: str, setup: Setup) -> dict[str, Any]:
    """An extra argument for a guarded scorer's entry in the log.

    The entry has the inner scorer's name, so Inspect would rebuild it without the guard. This is
    Inspect's notation for an argument that is itself a scorer, and building that one raises.
    """
    return {"type": "scorer", "name": TRIPWIRE, "params": {"scorer": name, **setup.record()}}


def tripwire(**_: Any) -> Scorer:
    """Stops Inspect from rebuilding a guarded scorer without its guard."""
    raise PrerequisiteError(
        "This scorer was guarded by cfe-guard, and Inspect would rebuild it without the guard. "
        f"To score the log again, add: --scorer {GUARD}"
    )


def read_whole(path: Path) -> EvalLog:
    if path.suffix.lower() == ".eval":
        return read_eval_log(path, resolve_attachments="core")
    # Inspect can't read the byte-order mark that an editor or PowerShell may have added.
    saved = path.read_bytes()
    text = saved.decode(json.detect_encoding(saved))
    return read_eval_log(BytesIO(text.encode()), resolve_attachments="core", format="json")


def error_line(sample: EvalSample) -> str:
    """The error that ended a sample, from its traceback, since its message may lack the type."""
    if sample.error is None:
        return ""
    lines: list[str] = re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b.*", sample.error.traceback)
    return lines[-1] if lines else sample.error.message


def read(path: Path, records: object) -> list[SavedRun]:
    """A log, for `cfe-guard report`."""
    samples: Iterator[Any]
    if path.suffix.lower() == ".eval":
        log = next(samples := skim_archive(path))
    else:
        log = read_whole(path)
        samples = iter(log.samples or [])
    rows = sorted(map(_by_column, samples), key=lambda row: (row[""].id.zfill(20), row[""].epoch))
    columns = dict.fromkeys(column for row in rows for column in row if column) or [""]
    return [_run(log, column, [row.get(column, row[""]) for row in rows]) for column in columns]


def _run(log: EvalLog, column: str, samples: list[SavedSample]) -> SavedRun:
    judge, logged = _judge(log, column), _headline(log, column)
    return SavedRun(column, log.eval.model, judge, logged, log.status == "success", samples=samples)


def _judge(log: EvalLog, column: str) -> str:
    entries = (one for one in log.eval.scorers or [] if (one.score_name or one.name) == column)
    model = next(((entry.options or {}).get("model") for entry in entries), None)
    if model is None and (role := (log.eval.model_roles or {}).get("grader")):
        model = [one.model for one in role] if isinstance(role, list) else role.model
    if model is None and column.startswith("model_graded"):
        return log.eval.model
    models = model if isinstance(model, list) else filter(None, [model])
    return ", ".join(str(one.get("model") if isinstance(one, dict) else one) for one in models)


def _headline(log: EvalLog, column: str) -> str:
    for score in log.results.scores if log.results else []:
        for name, metric in score.metrics.items() if score.scorer == column else []:
            key = "" if score.name == column else f"{score.name} "
            is_mean = score.reducer in (None, "mean")
            reducer = "" if is_mean else f", with epochs reduced by {score.reducer}"
            return f"{key}{name} {metric.value:.4g}{reducer}"
    return ""


def _by_column(sample: EvalSample) -> dict[str, SavedSample]:
    """The sample under each scorer, and under "" with no score."""
    question = sample.input
    if not isinstance(question, str):
        question = next((one.text for one in reversed(question) if one.role == "user"), "")
    case = Case(question=question, answer=sample.output.completion, reference=sample.target)
    bare = SavedSample(str(sample.id), case, None, sample.epoch, error_line(sample))
    scored = {name: _scored(bare, score) for name, score in (sample.scores or {}).items()}
    return scored | {"": bare}


def _scored(bare: SavedSample, score: Score) -> SavedSample:
    # An edit that brings metadata replaces the guard's, and the history starts with the original.
    metadata = (score.history[0] if score.history else score).metadata
    if not isinstance(metadata, dict) or KEY not in metadata:
        return bare
    result = Result.model_validate(metadata[KEY])
    sample = replace(bare, result=result, failure="")
    if not (edits := [edit for edit in score.history[1:] if edit.value != "UNCHANGED"]):
        return sample
    note = f"Edited to {score.value}"
    if source := edits[-1].provenance:
        note += f" by {source.author}" + (f": {source.reason}" if source.reason else "")
    return sample.edited(note, score.history[0].value, score.value, GRADES)
