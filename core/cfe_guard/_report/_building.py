"""From files to a report."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cfe_guard._files import InputError
from cfe_guard._report._credit import GradedRun, grade
from cfe_guard._report._figures import Report
from cfe_guard._report._ranking import rank
from cfe_guard._report._reading import read_runs
from cfe_guard._report._restoring import read_restored
from cfe_guard._report._totals import figures_of
from cfe_guard._tools import describe_logged_error, one_line
from cfe_guard._types import SavedRun


def build_report(paths: Sequence[Path], restore: Path | None = None) -> Report:
    """`restore` lists the flagged samples that a person has overruled."""
    restored = read_restored(restore) if restore else {}
    runs, warnings = [], []
    for path in {path.resolve(): path for path in paths}.values():
        found = [GradedRun(str(path), saved, grade(saved, restored)) for saved in read_runs(path)]
        if not any(run.graded for run in found):
            raise InputError(path, None, _why_empty([run.saved for run in found]))
        runs += [run for run in found if run.graded]
        if others := [run.saved.scorer for run in found if not run.graded]:
            warnings.append(
                f"{path}: left out, with no verdict of the guard's: {', '.join(others)}"
            )
    _name(runs)
    figures = [figures_of(run) for run in runs]
    known = {sample.key for run in figures for sample in run.flagged_samples}
    if unused := [key for key in restored if key not in known]:
        warnings.append(f"{restore}: no flagged sample here has the key {', '.join(unused)}")
    rankings, not_ranked = rank(runs)
    return Report(runs=figures, rankings=rankings, not_ranked=not_ranked, warnings=warnings)


def _why_empty(runs: Sequence[SavedRun]) -> str:
    failures = [sample.failure for run in runs for sample in run.samples]
    if any(sample.result for run in runs for sample in run.samples):
        return "the judge could grade none of the questions, so there is no verdict"
    if failures and all(failures):
        first = describe_logged_error(failures[0])
        return f"every sample failed, so there is no verdict. The first: {first}"
    return (
        "this run wasn't guarded, so it holds no verdict of the guard's. Run `cfe-guard check` on "
        "an Inspect log or a file of answers, and give its output to `cfe-guard report`"
    )


def _name(runs: Sequence[GradedRun]) -> None:
    """The model's name, with as much of the file's as it takes to tell the runs apart."""
    sources = {(run.saved.model, run.file) for run in runs}
    models = Counter(model for model, _ in sources)
    files = Counter((model, Path(file).name) for model, file in sources)
    for run in runs:
        model, short = run.saved.model, Path(run.file).name
        file = short if files[model, short] == 1 else run.file
        name = file if not model else model if models[model] == 1 else f"{model} ({file})"
        run.name = one_line(name, 300)
