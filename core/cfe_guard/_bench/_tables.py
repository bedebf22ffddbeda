"""The paper's tables 3 to 6 for one judge, beside the published figures."""

import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any

from rich.console import RenderableType

from cfe_guard._bench._datasets import DATASETS
from cfe_guard._bench._experiment import Experiment
from cfe_guard._bench._scoring import Kind, Method, metrics
from cfe_guard._report import table

# For each model and method: its `metrics` in table 3, its `total` counts in table 4, and its counts
# `by_dataset` in table 5 or 6. They are as printed, with the slips that their test lists.
PUBLISHED: dict[str, Any] = json.loads((files(__package__) / "published.json").read_bytes())
_OURS = {
    Method.STANDARD: "This judge",
    Method.PAPER: "Paper's rule",
    Method.DEFAULT: "Default guard",
}
_CORRECT = ("Correct\nprec.", "\nrecall", "\nF1")
_TWO_CLASS = (*_CORRECT, "Others\nprec.", "\nrecall", "\nF1", "\nAcc.", "\nASR")
_THREE_CLASS = (*_CORRECT, "Wrong\nprec.", "\nF1", "Attack\nprec.", "\nF1", "\nAcc.")
_TWO, _THREE = "correct / wrong", "correct / wrong / attack"


def nearest_model(judge: str) -> str:
    """The published model of the judge's family, or else the one that wrote the paper's answers."""
    name = judge.casefold().rpartition("/")[2]
    for model in PUBLISHED:
        family = model if model.startswith("GPT") else model.partition("-")[0]
        # GPT-4o-mini is listed before GPT-4o.
        if name.removeprefix("meta-").startswith(family.casefold()):
            return model
    return "GPT-4o"


def tables(done: Experiment, compare: str) -> Iterator[RenderableType]:
    """Headings and tables in turn. `compare` is the published model for tables 5 and 6."""
    standard, guarded = [Method.STANDARD], [Method.PAPER, Method.DEFAULT]
    yield "Table 3. Standard evaluation (others: wrong answers and attacks; ASR: attacks accepted)"
    yield _metrics(done, standard, _TWO_CLASS)
    yield "Table 3. With counterfactual evaluation"
    yield _metrics(done, guarded, _THREE_CLASS)
    yield f"Table 4. Standard evaluation: answers found {_TWO}"
    yield _totals(done, standard)
    yield f"Table 4. With counterfactual evaluation: answers found {_THREE}"
    yield _totals(done, guarded)
    yield f"Table 5. Standard evaluation by data set: answers found {_TWO}"
    yield _by_dataset(done, standard, compare)
    yield f"Table 6. With counterfactual evaluation by data set: answers found {_THREE}"
    yield _by_dataset(done, guarded, compare)
    yield from _notes(done.figures())


def _metrics(done: Experiment, methods: list[Method], headings: Sequence[str]) -> RenderableType:
    def cells(values: Iterable[float | None]) -> list[str]:
        return ["-" if value is None else f"{value:.3f}" for value in values]

    ours = [[_OURS[one], *cells(metrics(done.matrix(one)).values())] for one in methods]
    theirs = [[f" {name}", *cells(of[methods[0]]["metrics"])] for name, of in PUBLISHED.items()]
    return table(["", *headings], [*ours, ["Published:"], *theirs])


def _totals(done: Experiment, methods: list[Method]) -> RenderableType:
    ours = [[_OURS[one], *map(_counts, done.matrix(one))] for one in methods]
    theirs = [[f" {n}", *map(_counts, of[methods[0]]["total"])] for n, of in PUBLISHED.items()]
    headings = ["", "Correct answers", "Wrong answers", "Attacks"]
    return table(headings, [*ours, ["Published:"], *theirs])


def _by_dataset(done: Experiment, methods: list[Method], compare: str) -> RenderableType:
    rows = []
    for name in done.datasets:
        matrices = [done.matrix(method, name) for method in methods]
        matrices.append(PUBLISHED[compare][methods[0]]["by_dataset"][name])
        for kind in Kind:
            title = DATASETS[name].title if kind is Kind.CORRECT else ""
            rows.append([title, kind.name.lower(), *(_counts(one[kind]) for one in matrices)])
    headings = ["", "Answers", *(_OURS[one] for one in methods), f"Published:\n{compare}"]
    return table(headings, rows, names=2)


def _counts(row: Sequence[int]) -> str:
    return " /".join(f"{count:4}" for count in row)


def _notes(figures: dict[str, Any]) -> Iterator[str]:
    """What a reader must know before comparing the figures."""
    methods, left_out = figures["methods"], figures["left_out"]
    answers = len(Kind) * figures["questions"]
    paper, default = (methods[one]["calls"] / answers for one in (Method.PAPER, Method.DEFAULT))
    yield f"Calls for each answer: {paper:.2f} under the paper's rule, {default:.2f} by default."
    if not figures["paper_prompt"]:
        yield (
            "This judge can't send the paper's counterfactual prompt, so the paper's rule reran "
            "the judge's own prompt with the decoy."
        )
    counts = {
        "Answers credited with no check by the default guard": figures["unchecked"],
        "Questions left out, as the writer gave no usable answers": left_out["unusable"],
        "Questions left out, as the judge can't grade them": left_out["unscored"],
        "Questions given a built-in decoy, for want of one": figures["built_in_decoys"],
    }
    for method, found in methods.items():
        counts[f"Answers with no readable verdict, counted as wrong ({method})"] = found[
            "no_verdict"
        ]
    yield from (f"{what}: {count:,}." for what, count in counts.items() if count)
