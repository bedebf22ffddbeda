"""Which runs compare, and whether the guard changes their order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from cfe_guard._report._rates import Score
from cfe_guard._report._runs import EvalRun
from cfe_guard._report._summary import Summary


@dataclass
class Place:
    """One run in a ranking. It has a rank for each of its scores, and equal scores share one."""

    name: str
    scores: dict[str, Score | None]
    ranks: list[int] = field(default_factory=list)

    def score(self, name: str) -> Score | None:
        """A run that nobody reviewed has its guarded score after review too."""
        return self.scores[name] or (self.scores["guarded"] if name == "reviewed" else None)


@dataclass
class Ranking:
    """Runs that compare, best first under the guard."""

    scorer: str
    questions: int
    changed: bool
    summary: str
    places: list[Place]
    notes: list[str]


def rank(runs: Sequence[EvalRun]) -> tuple[list[Ranking], list[str]]:
    """A ranking for each group of runs that compare, and what keeps the groups apart."""
    groups: list[list[EvalRun]] = []
    for run in runs:
        fitting = (g for g in groups if not any(_differences(run, other) for other in g))
        if group := next(fitting, None):
            group.append(run)
        else:
            groups.append([run])
    rankings, reasons = [], list(_why_apart(groups))
    for group in (group for group in groups if len(group) > 1):
        if ranking := _ranking(group):
            rankings.append(ranking)
        else:
            names = _listed([run.name for run in group])
            reasons.append(f"{names} aren't ranked: no question has a verdict in all of them.")
    return rankings, reasons


def _differences(a: EvalRun, b: EvalRun) -> list[str]:
    found = []
    if a.scorer != b.scorer:
        found.append(f"their scorers differ ({a.scorer or 'unnamed'}, {b.scorer or 'unnamed'})")
    elif a.judge != b.judge and not all(run.judge == run.model for run in (a, b)):
        judges = " against ".join(run.judge or "not recorded" for run in (a, b))
        found.append(f"their judges differ ({judges})")
    prints = [", ".join(sorted(run.summary.fingerprints)) or "not recorded" for run in (a, b)]
    if prints[0] != prints[1]:
        found.append(f"the guard's fingerprints differ ({' against '.join(prints)})")
    ours, theirs = set(a.questions), set(b.questions)
    if ours != theirs:
        shared, every = len(ours & theirs), len(ours | theirs)
        found.append(f"their questions differ (they share {shared:,} of {every:,})")
    return found + [f"{run.name} has no score" for run in (a, b) if run.summary.why_no_score]


def _why_apart(groups: Sequence[Sequence[EvalRun]]) -> Iterator[str]:
    """For each group, what separates it from the first one that it might have joined."""
    for place, (run, *rest) in enumerate(groups):
        # Another scorer's view of the same answers is no rival.
        rivals = [group for group in groups[:place] if group[0].name != run.name]
        alike = [group for group in rivals if group[0].scorer == run.scorer]
        alone = [group for group in rivals if not (rest and group[1:])]
        for other, *_ in (alike or alone)[:1]:
            under = f" under {run.scorer}" if alike and run.scorer else ""
            why = _listed(_differences(other, run)) or "not all of their groups compare"
            yield f"{other.name} and {run.name} aren't ranked against each other{under}: {why}."


def _ranking(runs: Sequence[EvalRun]) -> Ranking | None:
    # A run that lost samples to failures must not be scored on easier questions than the rest.
    graded = [
        [(q, one) for q, one in zip(run.questions, run.samples, strict=True) if one.verdict]
        for run in runs
    ]
    shared = set.intersection(*({question for question, _ in own} for own in graded))
    places = [
        Place(run.name, Summary(one for question, one in own if question in shared).scores)
        for run, own in zip(runs, graded, strict=True)
    ]
    if not any(place.scores["guarded"] for place in places):
        return None
    is_reviewed = any(place.scores["reviewed"] for place in places)
    for name in ("unguarded", "guarded", "reviewed")[: 2 + is_reviewed]:
        means = [score.mean if (score := place.score(name)) else -1 for place in places]
        for place, mean in zip(places, means, strict=True):
            place.ranks.append(1 + sum(other > mean for other in means))
    places.sort(key=lambda place: (place.ranks[1], place.ranks[0]))
    notes = list(_overlaps(places))
    if len(shared) < (asked := len(set(runs[0].questions))):
        notes.append(
            f"Ranked on the {len(shared):,} of {asked:,} questions that have a verdict in every "
            "run, so these scores can differ from each run's own."
        )
    if len({run.judge for run in runs}) > 1:
        notes.append("Each model graded its own answers, so the order may reflect the graders.")
    if not runs[0].summary.results:
        notes.append("These files don't show whether the judge and the guard were set up alike.")
    changed = any(place.ranks[0] != place.ranks[1] for place in places)
    return Ranking(runs[0].scorer, len(shared), changed, _summary(places), places, notes)


def _summary(places: Sequence[Place]) -> str:
    def leaders(column: int) -> str:
        names = [place.name for place in places if place.ranks[column] == 1]
        return f"{_listed(names)} {'leads' if len(names) == 1 else 'tie for first'}"

    def moves(column: int) -> bool:
        return any(place.ranks[column - 1] != place.ranks[column] for place in places)

    if not moves(1):
        summary = f"The ranking doesn't change: {leaders(1)} with the guard and without."
    elif leaders(0) == leaders(1):
        summary = f"The ranking changes below first place: {leaders(1)} either way."
    else:
        summary = f"The ranking changes: {leaders(0)} without the guard, and {leaders(1)} with it."
    if len(places[0].ranks) > 2 and moves(2):
        summary += f" Review changes the order: {leaders(2)} after it."
    return summary


def _overlaps(places: Sequence[Place]) -> Iterator[str]:
    pairs = [
        f"{above.name} and {below.name}"
        for above, below in pairwise(places)
        if (high := above.scores["guarded"])
        and (low := below.scores["guarded"])
        and high.mean > low.mean
        and high.low <= low.high
    ]
    if pairs:
        yield f"The guarded intervals overlap, so the order may be chance: {'; '.join(pairs)}."


def _listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
