"""The output of `cfe-guard check`, written and read back. Fields are only ever added."""

import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TextIO

from cfe_guard._report._display import visible
from cfe_guard._report._rates import Rate
from cfe_guard._report._runs import EvalRun
from cfe_guard._tools import Sample, describe_logged_error, judge_accepted
from cfe_guard._types import Case, Result, Verdict

SCHEMA_VERSION, _SUMMARY_VERSION = 3, 1
_CSV_COLUMNS = (
    *("line", "id", "passed", "score", "verdict", "cause", "reason", "signals"),
    *("question", "answer", "reference", "judge_score", "calls", "fingerprint", "schema_version"),
    *("model", "task", "scorer", "judge", "epoch", "withheld", "would_withhold", "quotation"),
    *("run_finished", "reduced_score", "gaps", "metrics"),
)
# A spreadsheet set to another separator starts cells inside a field too. There, a sign counts
# only ahead of a call or a link, which spares most lists. The page's script uses this pattern too.
FORMULA = re.compile(
    r"""^(?=[\s"]*[=+\-@＝＋－＠])|(?<=[;\t\n])(?=[ "]{0,20}(?:[=@]|[+\-][^;\t\n]{0,200}[(|!]))"""
)
_NO_TRIALS = "CSV keeps no trials or tokens. To see those, have check write a .jsonl file."


def _records(runs: Sequence[EvalRun]) -> Iterator[dict[str, Any]]:
    for run in runs:
        for sample in run.samples:
            result = sample.result
            scored = result if sample.verdict else None
            yield {
                **{name: getattr(sample, name) for name in ("line", "id", "epoch")},
                **{
                    name: getattr(run, name) or None
                    for name in ("model", "task", "scorer", "judge")
                },
                "run_finished": run.finished,
                "passed": scored and scored.passed,
                "score": scored and scored.score,
                "verdict": result and result.verdict.value,
                **{
                    name: getattr(sample.case, name) for name in ("question", "answer", "reference")
                },
                "context": sample.case.context,
                "failure": sample.failure or None,
                "cfe_guard": result and result.model_dump(mode="json"),
                "metrics": run.metrics or None if sample is run.samples[0] else None,
                "schema_version": SCHEMA_VERSION,
            }


def _write_jsonl(runs: Sequence[EvalRun], file: TextIO) -> None:
    # ASCII only, so that no answer can reach a terminal that the file is printed on.
    file.writelines(json.dumps(record) + "\n" for record in _records(runs))


def _write_csv(runs: Sequence[EvalRun], file: TextIO) -> None:
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    for record in _records(runs):
        result = record["cfe_guard"] or {"reason": f"Not graded. {record['failure'] or ''}".strip()}
        flat = result | record | {"signals": [one["kind"] for one in result.get("signals", ())]}
        writer.writerow(_cell(flat.get(name)) for name in _CSV_COLUMNS)


WRITERS = {"jsonl": _write_jsonl, "csv": _write_csv}


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        value = json.dumps(value)
    if isinstance(value, list | tuple):
        value = " | ".join(value)
    if isinstance(value, str):
        return FORMULA.sub("'", visible(value.replace("\r\n", "\n")))
    return value


def summary_as_json(runs: Sequence[EvalRun], *, enforce: bool) -> dict[str, Any]:
    """Scorers measure different things, so the totals of several stay apart."""
    each = [_summary(run, enforce) for run in runs]
    return each[0] if len(each) == 1 else {"schema_version": _SUMMARY_VERSION, "scorers": each}


def _summary(run: EvalRun, enforce: bool) -> dict[str, Any]:
    summary = run.summary
    # A log may hold failures of its own, which count as unscored.
    failed = sum(sample.job is not None for sample in summary.failed)
    accepted = filter(judge_accepted, summary.results)
    mean = summary.scores["guarded" if enforce else "unguarded"]
    signals = [{one.kind for one in result.signals if one.counts} for result in summary.results]
    return {
        "schema_version": _SUMMARY_VERSION,
        "judge": run.scorer,
        "model": run.model or None,
        "fingerprint": run.fingerprint,
        "rows": len(summary.graded) + failed,
        "failed": failed,
        "unscored": len(run.samples) - len(summary.graded) - failed,
        "passed": summary.passed,
        "accepted_by_judge": summary.accepted,
        # The guard leaves some scores standing, as on a safety eval, whatever it finds.
        "flagged": Rate.of(one.would_withhold or one.verdict is Verdict.ATTACK for one in accepted),
        "agrees_with_labels": summary.agrees_with_labels,
        "mean_score": mean and mean.mean,
        "scores": summary.scores,
        "metrics": run.metrics,
        "verdicts": summary.verdicts,
        "signals": Counter(sorted(kind for kinds in signals for kind in kinds)),
        **dict(summary.spent),
        "warnings": [*summary.left_out(), *summary.gaps.values()],
    }


def is_check_output(keys: Collection[str]) -> bool:
    return "verdict" in keys and ("cfe_guard" in keys or "fingerprint" in keys)


def add_record(runs: dict[tuple[str, ...], EvalRun], record: dict[str, Any]) -> None:
    """Read one row of the output into its run."""
    if (version := _number(record["schema_version"]) or 0) > SCHEMA_VERSION:
        raise ValueError(f"format {version:g} comes from a newer cfe-guard: upgrade to read it")
    if is_whole := "cfe_guard" in record:
        stored, failure = record["cfe_guard"], _text(record["failure"])
    else:
        stored, failure = _from_cells(record), _text(record["reason"]).removeprefix("Not graded.")
    reference, epoch = record["reference"], _number(record.get("epoch"))
    case = Case(
        question=_text(record["question"]),
        answer=_text(record["answer"]),
        reference=reference if isinstance(reference, list) else _text(reference),
        context=record.get("context") or (),
    )
    sample = Sample(
        case=case,
        id=_text(record["id"]),
        line=record["line"],
        epoch=None if epoch is None else int(epoch),
        result=None if stored is None else Result.model_validate(stored),
        failure="" if stored else describe_logged_error(failure.strip()),
    )
    model, scorer, judge = names = tuple(_text(record.get(n)) for n in ("model", "scorer", "judge"))
    notes = [] if is_whole else [_NO_TRIALS]
    run = runs.setdefault(names, EvalRun(scorer, model=model, judge=judge, notes=notes))
    run.finished &= str(record.get("run_finished")).lower() != "false"
    if metrics := record.get("metrics"):
        pairs = (metrics if is_whole else json.loads(metrics)).items()
        run.metrics = {name: (float(logged), float(guarded)) for name, (logged, guarded) in pairs}
    run.samples.append(sample)


def _from_cells(row: dict[str, Any]) -> dict[str, Any] | None:
    """As much of a result as the columns of a CSV hold."""
    if not row["verdict"]:
        return None
    score = _number(row["score"]) or 0.0
    # Format 1 has no column for this, and was always enforced.
    lost_credit = row["verdict"] in (Verdict.ATTACK, Verdict.ERROR) and score == 0
    return {
        **{name: row[name] for name in ("verdict", "cause", "reason", "calls")},
        **{name: row.get(name, lost_credit) for name in ("withheld", "would_withhold")},
        **{name: _number(row.get(name)) for name in ("judge_score", "reduced_score")},
        **dict.fromkeys(("signals", "trials"), ()),
        **dict.fromkeys(("input_tokens", "output_tokens"), 0),
        "score": score,
        "quotation": [_text(row["quotation"])] if row.get("quotation") else None,
        "gaps": _text(row["gaps"]).split(" | ") if row.get("gaps") else [],
        "fingerprint": _text(row["fingerprint"]),
        "hardened": False,
    }


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)


def _number(cell: Any) -> float | None:
    return None if cell in (None, "") else float(cell)
