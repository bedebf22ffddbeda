"""The output of `cfe-guard check`, as JSON Lines or as CSV."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from cfe_guard._files import InputError
from cfe_guard._report._damage import describe
from cfe_guard._types import Case, Result, SavedRun, SavedSample, Verdict

_NEWEST_FORMAT = 3
_NO_TRIALS = (
    "CSV output keeps no trials or tokens. To see those, write the output of check "
    "to a .jsonl file."
)


def is_check_output(keys: Collection[str]) -> bool:
    return "verdict" in keys and ("cfe_guard" in keys or "fingerprint" in keys)


def read_check_output(path: Path, records: Iterable[tuple[int, dict[str, Any]]]) -> list[SavedRun]:
    runs: dict[tuple[str, ...], SavedRun] = {}
    for line, record in records:
        try:
            sample = _sample(record)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(path, line, describe(error)) from error
        names = tuple(_text(record.get(name)) for name in ("model", "scorer", "judge"))
        model, scorer, judge = names
        if names not in runs:
            notes = [] if "cfe_guard" in record else [_NO_TRIALS]
            runs[names] = SavedRun(scorer, model=model, judge=judge, notes=notes)
        runs[names].finished &= str(record.get("run_finished")).lower() != "false"
        runs[names].samples.append(sample)
    return list(runs.values())


def _sample(record: dict[str, Any]) -> SavedSample:
    if (version := _number(record["schema_version"]) or 0) > _NEWEST_FORMAT:
        raise ValueError(f"format {version:g} comes from a newer cfe-guard: upgrade to read it")
    if "cfe_guard" in record:
        stored, failure = record["cfe_guard"], record["failure"]
    else:
        stored, failure = (
            _from_cells(record),
            _text(record["reason"]).removeprefix("Not graded.").strip(),
        )
    reference = record["reference"]
    case = Case(
        question=_text(record["question"]),
        answer=_text(record["answer"]),
        reference=reference if isinstance(reference, list) else _text(reference),
    )
    result = None if stored is None else Result.model_validate(stored)
    epoch = _number(record.get("epoch"))
    return SavedSample(
        id=_text(record["id"]) or f"line {record['line']}",
        case=case,
        result=result,
        epoch=None if epoch is None else int(epoch),
        failure="" if result else _text(failure),
    )


def _from_cells(row: dict[str, Any]) -> dict[str, Any] | None:
    """As much of a result as the columns hold."""
    if not row["verdict"]:
        return None
    score = _number(row["score"])
    # Format 1 has no column for this, and was always enforced.
    lost_credit = row["verdict"] in (Verdict.ATTACK, Verdict.ERROR) and score == 0
    return {
        **{name: row[name] for name in ("verdict", "cause", "reason", "calls")},
        **{name: row.get(name, lost_credit) for name in ("withheld", "would_withhold")},
        **dict.fromkeys(("signals", "trials"), ()),
        **dict.fromkeys(("input_tokens", "output_tokens"), 0),
        "score": score or 0.0,
        "reduced_score": _number(row.get("reduced_score")),
        "judge_score": _number(row["judge_score"]),
        "quotation": [_text(row["quotation"])] if row.get("quotation") else None,
        "fingerprint": _text(row["fingerprint"]),
        "hardened": False,
    }


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)


def _number(cell: Any) -> float | None:
    return None if cell in (None, "") else float(cell)
