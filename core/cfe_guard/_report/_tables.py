"""Runs and rankings for the terminal."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from cfe_guard._report._comparison import Comparison
from cfe_guard._report._display import grid, one_line, table, visible
from cfe_guard._report._evidence import flagged_evidence
from cfe_guard._report._headline import Headline, headline_of
from cfe_guard._report._ranking import Ranking
from cfe_guard._report._rates import percent
from cfe_guard._report._runs import EvalRun

SCORE_NAMES = {
    "unguarded": "Without the guard",
    "guarded": "With the guard",
    "reviewed": "After review",
}
COST_NAMES = {"judge": "The judge's own", "guard": "The guard's", "total": "In all"}
_LISTED, _METRICS = 5, 8
_COLOURS = {"good": "green", "bad": "red", "unknown": "yellow"}


def answered(question: str, headline: Headline) -> Iterator[RenderableType]:
    answer = visible(headline.answer), f"bold {_COLOURS[headline.tone]}"
    yield Text.assemble((one_line(question, 2000), "bold"), " ", answer)
    yield Text(visible(" ".join(headline.details)))
    if headline.next_step:
        yield Text(visible(f"Next: {headline.next_step}"))


def tables(report: Comparison, show: str | None) -> Iterator[RenderableType]:
    """`show` picks flagged samples to print in full: "all", a verdict, a cause, an id or a key."""
    if len(report.runs) > 1:
        yield from answered(report.title, report.headline)
        yield ""
    for ranking in report.rankings:
        yield from _ranking(ranking)
    for run in report.runs:
        yield from run_tables(run)
        yield from _listed(run) if show is None else _shown(run, show)
        yield ""
    yield grid(("Not ranked", text) for text in report.not_ranked)
    yield grid(("Warning", text) for text in report.warnings)


def run_tables(run: EvalRun) -> Iterator[RenderableType]:
    """The figures of one run, as both `check` and `report` print them."""
    summary = run.summary
    yield from answered(f"Was {run.title} fooled?", headline_of([run]))
    yield Text(one_line(f"{run.file}, {len(run.samples):,} samples. {run.mode}", 1000), "dim")
    # An eval may have a metric for each of dozens of subsets.
    metrics = [(name, *(f"{v:.4g}" for v in pair)) for name, pair in run.metrics.items()]
    yield table(["The eval's own metric", "In the log", "With the guard"], metrics[:_METRICS])
    scores = [
        (SCORE_NAMES[name], Text(score.percent, "bold"), score.interval, f"{score.total:,}")
        for name, score in summary.scores.items()
        if score
    ]
    yield table([run.measure.capitalize(), "Score", "95% CI", "Out of"], scores)
    overruled = f", of which a person overruled {summary.overruled:,}" if summary.overruled else ""
    labels = summary.agrees_with_labels
    yield grid(
        [
            ("No score", summary.why_no_score),
            ("In the file", run.logged),
            ("Flagged", f"{summary.flagged}{overruled}"),
            ("Unprotected", str(summary.unprotected)),
            *(("", f"{count:,}: {why}") for why, count in summary.why_unprotected.items()),
            ("Labels agree", str(labels) if labels.total else ""),
            *(("Note", note) for note in run.all_notes),
        ]
    )
    findings = [
        (_finding(one), f"{one['count']:,}", percent(one["count"] / len(summary.graded)))
        for one in summary.findings
    ]
    yield table(["Verdict and cause", "Samples", "Share"], findings)
    costs = [
        (COST_NAMES[n], f"{one.calls:,}", one.tokens) for n, one in summary.cost.items() if one
    ]
    yield table(["Cost", "Calls", "Tokens"], costs)
    if run.about_the_cost:
        yield Text(run.about_the_cost, "dim")


def _finding(found: dict[str, Any]) -> str:
    return ": ".join(filter(None, (found["verdict"], found["cause"])))


def _listed(run: EvalRun) -> Iterator[RenderableType]:
    rows = []
    for sample in run.flagged_samples[:_LISTED]:
        found = flagged_evidence(sample)
        why = "overruled" if found["overruled"] else found["cause"] or found["verdict"]
        rows.append((found["label"], why, one_line(sample["answer"], 100)))
    if rows:
        yield table(["Flagged", "Why", "Answer"], rows, names=3)
        more = len(run.flagged_samples) - _LISTED
        hint = "To read them in full, use --html FILE or --show all."
        yield Text(f"And {more:,} more. {hint}" if more > 0 else hint, "dim")


def _shown(run: EvalRun, show: str) -> Iterator[RenderableType]:
    picked = [
        found
        for sample in run.flagged_samples
        if (found := flagged_evidence(sample))
        and show in ("all", found["verdict"], found["cause"], sample["id"], found["key"])
    ]
    for found in picked:
        rows = [("Key", found["key"]), ("Verdict", _finding(found))]
        rows += [(name, "".join(text).strip() or "(blank)") for name, text in found["texts"]]
        rows += found["remarks"]
        for item in found["items"]:
            rows.append((f"Evidence {item['outcome']}", f"{item['name']}\n{item['text']}".strip()))
        for trial in found["trials"]:
            changed = [f"{name}: {text}" for name, text in trial["changed"]]
            lines = [trial["outcome"].capitalize(), *changed, trial["text"]]
            rows.append((trial["name"], "\n".join(filter(None, lines))))
        yield Text(f"\nSample {found['label']}", "bold")
        yield Padding(grid(rows), (0, 0, 0, 2))
    if not picked:
        yield Text(f"\nNo flagged sample matches --show {one_line(show)}.", "dim")


def _ranking(ranking: Ranking) -> Iterator[RenderableType]:
    title = " · ".join(filter(None, ["Side by side", ranking.scorer]))
    yield from answered(f"{title}:", ranking.headline)
    columns = list(SCORE_NAMES)[: len(ranking.places[0].ranks)]
    rows = []
    for place in ranking.places:
        cells = [score.percent if (score := place.score(name)) else "n/a" for name in columns]
        rows.append((place.name, *cells, " → ".join(map(str, place.ranks))))
    yield table(["Run", *map(str.capitalize, columns), "Rank"], rows)
    gaps = [("Gap", str(gap)) for gap in ranking.gaps if len(ranking.gaps) > 1]
    yield grid([*gaps, *(("Note", note) for note in ranking.notes)])
    yield ""
