"""What `cfe-guard report` finds in some files: their runs, rankings and missed thresholds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cfe_guard._files import InputError
from cfe_guard._report._display import one_line
from cfe_guard._report._headline import headline_of
from cfe_guard._report._ranking import rank
from cfe_guard._report._reading import read_runs
from cfe_guard._report._restoring import read_restored, reviewed
from cfe_guard._report._runs import EvalRun
from cfe_guard._types import Verdict

SCHEMA_VERSION = 1


class Comparison:
    """Each file in `restore` lists flagged samples that a person has overruled.

    Attributes:
        restored: Their keys, each with its comment.
    """

    def __init__(self, paths: Sequence[Path], restore: Sequence[Path] = ()) -> None:
        lists = {path: read_restored(path) for path in restore}
        self.restored = restored = {k: note for own in lists.values() for k, note in own.items()}
        self.runs: list[EvalRun] = []
        self.warnings: list[str] = []
        for path in {path.resolve(): path for path in paths}.values():
            found = read_runs(path)
            for run in found:
                run.file = str(path)
                run.samples = [reviewed(sample, run.scorer, restored) for sample in run.samples]
            if not any(run.summary.graded for run in found):
                raise InputError(path, None, _why_empty(found))
            others = [run.scorer for run in found if not run.summary.graded]
            for run in found:
                run.other_scorers = others
            self.runs += [run for run in found if run.summary.graded]
            if names := ", ".join(others):
                self.warnings.append(f"{path}: left out, with no verdict of the guard's: {names}")
        _name(self.runs)
        known = {sample["key"] for run in self.runs for sample in run.flagged_samples}
        for path, keys in lists.items():
            if unused := ", ".join(key for key in keys if key not in known):
                self.warnings.append(f"{path}: no flagged sample here has the key {unused}")
        self.rankings, self.not_ranked = rank(self.runs)
        self.headline = headline_of(self.runs)
        self.title = "Were these runs fooled?" if self.runs[1:] else "Was this run fooled?"

    def as_json(self) -> dict[str, Any]:
        own = ("headline", "warnings", "rankings", "not_ranked")
        return {
            "schema_version": SCHEMA_VERSION,
            **{name: getattr(self, name) for name in own},
            "runs": [run.as_json() | {"headline": headline_of([run])} for run in self.runs],
        }

    def violations(self, max_flagged: float | None, min_score: float | None) -> list[str]:
        """Each limit that a run misses, once people's changes are counted."""
        return [
            f"{run.title}: {fault}"
            for run in self.runs
            for fault in _missed(run, max_flagged, min_score)
        ]


def _missed(run: EvalRun, max_flagged: float | None, min_score: float | None) -> Iterator[str]:
    """A limit that can't be measured is missed, so that an idle guard never passes."""
    summary = run.summary
    if max_flagged is not None:
        count, total = summary.flagged.count - summary.overruled, summary.flagged.total
        checked = (Verdict.CORRECT, Verdict.ATTACK, Verdict.UNVERIFIED)
        if count / total > max_flagged:
            yield f"{count:,} of {total:,} samples are flagged, above {max_flagged * 100:g}%."
        elif summary.verdicts[Verdict.UNCHECKED] and not any(map(summary.verdicts.get, checked)):
            yield "the guard checked none of the passes, so the share flagged means nothing."
    if min_score is not None:
        score = summary.scores["reviewed"] or summary.scores["guarded"]
        if score is None:
            yield f"there is no score to hold to {min_score * 100:g}%. {summary.why_no_score}"
        elif score.mean < min_score:
            yield f"the guarded score is {score.percent}, below {min_score * 100:g}%."


def _why_empty(runs: Sequence[EvalRun]) -> str:
    samples = [sample for run in runs for sample in run.samples]
    if any(sample.result for sample in samples):
        return "the judge could grade none of the questions, so there is no verdict"
    if samples and all(sample.failure for sample in samples):
        return f"every sample failed, so there is no verdict. The first: {samples[0].failure}"
    return (
        "this run wasn't guarded, so it holds no verdict of the guard's. Run `cfe-guard check` on "
        "an Inspect log or a file of answers, and give its output to `cfe-guard report`"
    )


def _name(runs: Sequence[EvalRun]) -> None:
    """The model's name, with as much of the file's as it takes to tell the runs apart."""
    sources = {(run.model, run.file) for run in runs}
    models = Counter(model for model, _ in sources)
    files = Counter((model, Path(file).name) for model, file in sources)
    for run in runs:
        model, short = run.model, Path(run.file).name
        file = short if files[model, short] == 1 else run.file
        name = file if not model else model if models[model] == 1 else f"{model} ({file})"
        run.name = one_line(name, 1000)
