"""An Inspect log, read for `cfe-guard report`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalLog, EvalSample, read_eval_log
from inspect_ai.scorer import Score

from cfe_guard import Case, Result
from cfe_guard.adapter import SavedRun, SavedSample
from cfe_guard.inspect._known import GRADES
from cfe_guard.inspect._private import skim_archive
from cfe_guard.inspect._totals import KEY


def read(path: Path, records: object) -> list[SavedRun]:
    samples: Iterator[Any]
    if path.suffix.lower() == ".eval":
        log = next(samples := skim_archive(path))
    else:
        log = read_eval_log(path, format="json")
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
    failure = sample.error.message if sample.error else ""
    bare = SavedSample(str(sample.id), case, None, sample.epoch, failure)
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
    return replace(sample, edit=note, edited_credit=_edited_credit(score, result))


def _edited_credit(score: Score, result: Result) -> float | None:
    """A log doesn't hold the scale, so this goes by the values whose credit the result gives."""
    known = [(score.history[0].value, 0.0 if result.withheld else result.judge_score)]
    if result.trials and "value" in result.trials[0].details:
        known.append((result.trials[0].details["value"], result.judge_score))
    if same := [credit for value, credit in known if value == score.value]:
        return same[0]
    is_usual = all(GRADES.get(str(value)) == credit is not None for value, credit in known)
    return GRADES.get(str(score.value)) if is_usual else None
