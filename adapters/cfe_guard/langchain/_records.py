"""Reading an export of a LangSmith experiment, for `cfe-guard report`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cfe_guard import Case, Result, Verdict
from cfe_guard._kit import KEY, stored_mean
from cfe_guard.adapter import SavedRun, SavedSample

_SUFFIXES = (f"_{KEY}", "_enforced", "_guard_gap")


def read(path: Path, records: Iterator[dict[str, Any]]) -> list[SavedRun]:
    rows = [_flat(row) if "evaluation_results" in row else row for row in records]
    names = dict.fromkeys(name for row in rows for name in row if name.startswith("feedback."))
    guarded = [name.removesuffix(f"_{KEY}") for name in names if name.endswith(f"_{KEY}")]
    added = {name + suffix for name in guarded for suffix in _SUFFIXES}
    runs = []
    for name in dict.fromkeys([*guarded, *(name for name in names if name not in added)]):
        mean = stored_mean("feedback", (row.get(name) for row in rows))
        run = SavedRun(name.removeprefix("feedback."), logged=mean)
        seen: Counter[str] = Counter()
        for number, row in enumerate(rows, 1):
            example = str(row.get("example_id") or f"row {number}")
            seen[example] += 1
            found = row.get(f"{name}_{KEY}") or None
            result = found if isinstance(found, Result | None) else Verdict(found)
            if result is Verdict.ERROR and not (_has(row, name) or _has(row, f"{name}_enforced")):
                result = None  # no score was put in its place, so the answer was not at fault
            # An evaluator that raised leaves an empty score and no verdict.
            # The error's own text may quote an API key.
            why = "the run raised an error" if row.get("error") else "it has no score"
            failure = "" if result or _has(row, name) else why
            run.samples.append(SavedSample(example, _case(row), result, seen[example], failure))
        if any(isinstance(sample.result, Verdict) for sample in run.samples):
            if gaps := sum(_has(row, f"{name}_guard_gap") for row in rows):
                run.notes.append(f"Some protection didn't apply on {gaps:,} of {len(rows):,} rows.")
        elif name in guarded and run.logged and not any(s.result for s in run.samples):
            raise ValueError("this export dropped the verdicts. Save evaluate()'s results instead")
        runs.append(run)
    return runs


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """A whole result row under the names of `to_pandas()`, with results in place of verdicts."""
    run, example = row["run"], row["example"]
    flat = {"example_id": example["id"], "error": run.get("error")}
    sides = {
        "inputs": example["inputs"],
        "outputs": run["outputs"],
        "reference": example["outputs"],
    }
    for side, values in sides.items():
        flat |= {f"{side}.{name}": value for name, value in (values or {}).items()}
    seen: Counter[str] = Counter()  # evaluators may share a key
    for feedback in row["evaluation_results"]["results"]:
        seen[key := feedback["key"]] += 1
        base = key.removesuffix(f"_{KEY}")
        name = f"feedback.{base}" + f" {seen[base]}" * (seen[base] > 1)
        if stored := (feedback.get("metadata") or {}).get(KEY):
            flat[f"{name}_{KEY}"] = Result.model_validate(stored)
        if key == base and (seen[key] == 1 or not key.endswith(_SUFFIXES)):
            flat[name] = feedback.get("score")
    return flat


def _has(row: dict[str, Any], name: str) -> bool:
    return row.get(name) not in (None, "")


def _case(row: dict[str, Any]) -> Case:
    def text(side: str) -> str:
        found = {n.removeprefix(side): row[n] for n in row if n.startswith(side) and _has(row, n)}
        # A file doesn't say which of several values the evaluator read.
        return "\n".join(f"{n}: {v}" if len(found) > 1 else str(v) for n, v in found.items())

    return Case(question=text("inputs."), answer=text("outputs."), reference=text("reference."))
