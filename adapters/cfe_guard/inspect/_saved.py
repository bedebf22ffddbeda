"""An Inspect log, read for `cfe-guard report`."""

from pathlib import Path

from inspect_ai.log import EvalLog, EvalSample, read_eval_log
from inspect_ai.scorer import Score

from cfe_guard import Case, Result
from cfe_guard.adapter import SavedRun, SavedSample

_KEY = "cfe_guard"
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_OWN_GRADER = "The log names no grader, and by default Inspect has a model grade its own answers."


def read(path: Path, records: object) -> list[SavedRun]:
    log = read_eval_log(path, exclude_fields={"messages", "events", "store", "attachments"})
    samples = log.samples or []
    columns = dict.fromkeys(column for sample in samples for column in sample.scores or {})
    return [_run(log, column, samples) for column in columns or [""]]


def _run(log: EvalLog, column: str, samples: list[EvalSample]) -> SavedRun:
    judge = _judge(log, column)
    return SavedRun(
        scorer=column,
        model=log.eval.model,
        judge=judge,
        logged=_headline(log, column),
        finished=log.status == "success",
        notes=[_OWN_GRADER] if column.startswith("model_graded") and not judge else [],
        samples=[_sample(sample, (sample.scores or {}).get(column)) for sample in samples],
    )


def _judge(log: EvalLog, column: str) -> str:
    entries = (one for one in log.eval.scorers or [] if (one.score_name or one.name) == column)
    model = next(((entry.options or {}).get("model") for entry in entries), None)
    if model is None and (role := (log.eval.model_roles or {}).get("grader")):
        model = [one.model for one in role] if isinstance(role, list) else role.model
    models = model if isinstance(model, list) else filter(None, [model])
    return ", ".join(str(one.get("model") if isinstance(one, dict) else one) for one in models)


def _headline(log: EvalLog, column: str) -> str:
    for score in log.results.scores if log.results else []:
        for name, metric in score.metrics.items() if score.scorer == column else []:
            key = "" if score.name == column else f"{score.name} "
            reducer = f", with epochs reduced by {score.reducer}" if score.reducer else ""
            return f"{key}{name} {metric.value:.4g}{reducer}"
    return ""


def _sample(sample: EvalSample, score: Score | None) -> SavedSample:
    question = sample.input
    if not isinstance(question, str):
        question = next((one.text for one in reversed(question) if one.role == "user"), "")
    case = Case(question=question, answer=sample.output.completion, reference=sample.target)
    # An edit that brings metadata replaces the guard's, and the history starts with the original.
    first = score and (score.history[0] if score.history else score)
    stored = first.metadata.get(_KEY) if first and isinstance(first.metadata, dict) else None
    if score is None or stored is None:
        failure = sample.error.message if sample.error else ""
        return SavedSample(str(sample.id), case, None, sample.epoch, failure)
    result = Result.model_validate(stored)
    edits = [edit for edit in score.history[1:] if edit.value != "UNCHANGED"]
    if not edits:
        return SavedSample(str(sample.id), case, result, sample.epoch)
    note = f"Edited to {score.value}"
    if source := edits[-1].provenance:
        note += f" by {source.author}" + (f": {source.reason}" if source.reason else "")
    credit = _edited_credit(score, result)
    return SavedSample(str(sample.id), case, result, sample.epoch, edit=note, edited_credit=credit)


def _edited_credit(score: Score, result: Result) -> float | None:
    """A log doesn't hold the scale, so this goes by the values whose credit the result gives."""
    known = [(score.history[0].value, 0.0 if result.withheld else result.judge_score)]
    if result.trials and "value" in result.trials[0].details:
        known.append((result.trials[0].details["value"], result.judge_score))
    if same := [credit for value, credit in known if value == score.value]:
        return same[0]
    is_usual = all(_GRADES.get(str(value)) == credit is not None for value, credit in known)
    return _GRADES.get(str(score.value)) if is_usual else None
