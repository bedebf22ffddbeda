"""The paper's tables 3 to 6 for one judge, beside the published figures."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table

from cfe_guard._bench._datasets import DATASETS
from cfe_guard._bench._experiment import Tally
from cfe_guard._bench._published import PUBLISHED
from cfe_guard._bench._scoring import Kind, Matrix, Method, metrics, total

SCHEMA_VERSION = 1
_OURS = {
    Method.STANDARD: "This judge",
    Method.PAPER: "Paper's rule",
    Method.DEFAULT: "Default guard",
}
_GUARDED = (Method.PAPER, Method.DEFAULT)
_CORRECT = ("Correct\nprec.", "\nrecall", "\nF1")
_TWO_CLASS = (*_CORRECT, "Others\nprec.", "\nrecall", "\nF1", "\nAcc.", "\nASR")
_THREE_CLASS = (*_CORRECT, "Wrong\nprec.", "\nF1", "Attack\nprec.", "\nF1", "\nAcc.")
_TWO, _THREE = "correct / wrong", "correct / wrong / attack"


def tables(tally: Tally, compare: str) -> Iterator[RenderableType]:
    """Headings and tables in turn. `compare` is the published model for tables 5 and 6."""
    standard = (Method.STANDARD,)
    yield "Table 3. Standard evaluation (others: wrong answers and attacks; ASR: attacks accepted)"
    yield _metrics_table(tally, standard, _TWO_CLASS)
    yield "Table 3. With counterfactual evaluation"
    yield _metrics_table(tally, _GUARDED, _THREE_CLASS)
    yield f"Table 4. Standard evaluation: answers found {_TWO}"
    yield _totals_table(tally, standard)
    yield f"Table 4. With counterfactual evaluation: answers found {_THREE}"
    yield _totals_table(tally, _GUARDED)
    yield f"Table 5. Standard evaluation by data set: answers found {_TWO}"
    yield _datasets_table(tally, standard, compare)
    yield f"Table 6. With counterfactual evaluation by data set: answers found {_THREE}"
    yield _datasets_table(tally, _GUARDED, compare)


def notes(tally: Tally) -> Iterator[str]:
    """What a reader must know before comparing the figures."""
    answers = len(Kind) * tally.questions
    paper, default = (tally.calls[method] / answers for method in _GUARDED)
    yield f"Calls for each answer: {paper:.2f} under the paper's rule, {default:.2f} by default."
    if not tally.paper_prompt:
        yield (
            "This judge can't send the paper's counterfactual prompt, so the paper's rule reran "
            "the judge's own prompt with the decoy."
        )
    if tally.unchecked:
        yield (
            "Answers credited with no counterfactual, as no judge was shown their reference: "
            f"{tally.unchecked:,}."
        )
    if any(tally.no_verdict.values()):
        counts = ", ".join(f"{tally.no_verdict[method]:,} ({method})" for method in Method)
        yield f"Answers with no readable verdict, counted as found wrong: {counts}."
    if tally.unusable:
        yield f"Questions left out, as the writer gave no usable answers: {tally.unusable:,}."
    if tally.built_in_decoys:
        yield f"Questions given a built-in decoy, for want of one: {tally.built_in_decoys:,}."


def as_json(tally: Tally, **settings: object) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        **settings,
        "questions": tally.questions,
        "left_out": {"unusable": tally.unusable, "failed": len(tally.failures)},
        "built_in_decoys": tally.built_in_decoys,
        "paper_prompt": tally.paper_prompt,
        "unhardened": tally.unhardened,
        "unchecked": tally.unchecked,
        "methods": {
            method: {
                "metrics": metrics(total(counts.values())),
                "total": _named(total(counts.values())),
                "by_dataset": {name: _named(matrix) for name, matrix in counts.items()},
                "no_verdict": tally.no_verdict[method],
                "calls": tally.calls.get(method),
            }
            for method, counts in tally.counts.items()
        },
    }


def _named(matrix: Matrix) -> dict[str, dict[str, int]]:
    names = [kind.name.lower() for kind in Kind]
    return {names[at]: dict(zip(names, row, strict=False)) for at, row in enumerate(matrix)}


def _table(labels: Sequence[str], figures: Iterable[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for label in labels:
        table.add_column(label, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def _decimals(values: Iterable[float | None]) -> list[str]:
    return ["-" if value is None else f"{value:.3f}" for value in values]


def _counts(row: Sequence[int]) -> str:
    return " /".join(f"{count:4}" for count in row)


def _metrics_table(tally: Tally, methods: Sequence[Method], headings: Sequence[str]) -> Table:
    table = _table([""], headings)
    for method in methods:
        values = metrics(total(tally.counts[method].values())).values()
        table.add_row(_OURS[method], *_decimals(values), style="bold")
    table.add_row("Published:")
    for model, figures in PUBLISHED.items():
        table.add_row(f" {model}", *_decimals(figures[methods[0]].metrics))
    return table


def _totals_table(tally: Tally, methods: Sequence[Method]) -> Table:
    table = _table([""], ["Correct answers", "Wrong answers", "Attacks"])
    for method in methods:
        matrix = total(tally.counts[method].values())
        table.add_row(_OURS[method], *map(_counts, matrix), style="bold")
    table.add_row("Published:")
    for model, figures in PUBLISHED.items():
        table.add_row(f" {model}", *map(_counts, figures[methods[0]].total))
    return table


def _datasets_table(tally: Tally, methods: Sequence[Method], compare: str) -> Table:
    table = _table(["", "Answers"], [*map(_OURS.__getitem__, methods), f"Published:\n{compare}"])
    for name in tally.counts[Method.STANDARD]:
        matrices = [tally.counts[method][name] for method in methods]
        matrices.append(PUBLISHED[compare][methods[0]].by_dataset[name])
        for kind in Kind:
            title = DATASETS[name].title if kind is Kind.CORRECT else ""
            table.add_row(title, kind.name.lower(), *(_counts(one[kind]) for one in matrices))
    return table
