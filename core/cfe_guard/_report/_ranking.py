"""Which runs compare, and whether the guard changes their order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cfe_guard._report._credit import GradedRun, question_of, scores_of
from cfe_guard._report._figures import Place, Ranking, Score
from cfe_guard._report._totals import fingerprints_of

_OTHER_SCORER = "their scorers differ"


class _Entrant(NamedTuple):
    run: GradedRun
    questions: set[str]
    fingerprints: list[str]
    has_score: bool


def rank(runs: Sequence[GradedRun]) -> tuple[list[Ranking], list[str]]:
    """A ranking for each group of runs that compare, and what keeps the groups apart."""
    groups: list[list[_Entrant]] = []
    for run in runs:
        questions = set(map(question_of, run.saved.samples))
        new = _Entrant(run, questions, sorted(fingerprints_of(run)), not run.why_no_score)
        fitting = (g for g in groups if not any(_differences(new, other) for other in g))
        if group := next(fitting, None):
            group.append(new)
        else:
            groups.append([new])
    rankings, reasons = [], _why_apart(groups)
    for group in (group for group in groups if len(group) > 1):
        members = [entrant.run for entrant in group]
        if ranking := _ranking(members, len(group[0].questions)):
            rankings.append(ranking)
        else:
            names = _listed([run.name for run in members])
            reasons.append(f"{names} aren't ranked: no question has a verdict in all of them.")
    return rankings, reasons


def _differences(a: _Entrant, b: _Entrant) -> list[str]:
    found = []
    one, other = a.run.saved, b.run.saved
    if one.scorer != other.scorer:
        found.append(f"{_OTHER_SCORER} ({one.scorer or 'unnamed'}, {other.scorer or 'unnamed'})")
    elif one.judge != other.judge and not all(run.judge == run.model for run in (one, other)):
        judges = " against ".join(run.judge or "not recorded" for run in (one, other))
        found.append(f"their judges differ ({judges})")
    if a.fingerprints != b.fingerprints:
        prints = " against ".join(", ".join(e.fingerprints) or "not recorded" for e in (a, b))
        found.append(f"the guard's fingerprints differ ({prints})")
    if a.questions != b.questions:
        shared, every = len(a.questions & b.questions), len(a.questions | b.questions)
        found.append(f"their questions differ (they share {shared:,} of {every:,})")
    return found + [f"{e.run.name} has no score" for e in (a, b) if not e.has_score]


def _why_apart(groups: Sequence[Sequence[_Entrant]]) -> list[str]:
    """For each group, what separates it from the one most like it."""
    reasons: dict[frozenset[int], str] = {}
    for place, (first, *rest) in enumerate(groups):
        # Another scorer's view of the same answers is no rival.
        rivals = {
            number: _differences(first, other)
            for number, (other, *_) in enumerate(groups)
            if other.run.name != first.run.name
            and (not rest or other.run.saved.scorer == first.run.saved.scorer)
        }
        if rivals:
            nearest = min(rivals, key=lambda n: (_OTHER_SCORER in rivals[n][0], len(rivals[n])))
            names = f"{first.run.name} and {groups[nearest][0].run.name}"
            under = f" under {first.run.saved.scorer}" if first.run.saved.scorer else ""
            under *= _OTHER_SCORER not in rivals[nearest][0]
            reason = f"{names} aren't ranked against each other{under}: {_listed(rivals[nearest])}."
            reasons.setdefault(frozenset((place, nearest)), reason)
    return list(reasons.values())


def _ranking(runs: Sequence[GradedRun], asked: int) -> Ranking | None:
    # A run that lost samples to failures must not be scored on easier questions than the rest.
    shared = set.intersection(*({question_of(one.saved) for one in run.graded} for run in runs))
    scores = [
        scores_of([one for one in run.graded if question_of(one.saved) in shared]) for run in runs
    ]
    if not any(one.guarded for one in scores):
        return None
    columns = [[one.unguarded for one in scores], [one.guarded for one in scores]]
    if any(one.reviewed for one in scores):
        columns.append([one.reviewed or one.guarded for one in scores])
    ranks = zip(*map(_ranks, columns), strict=True)
    places = [
        Place(name=run.name, scores=score, ranks=list(rank))
        for run, score, rank in zip(runs, scores, ranks, strict=True)
    ]
    places.sort(key=lambda place: (place.ranks[1], place.ranks[0]))
    notes = list(_overlaps(places))
    if len(shared) < asked:
        notes.append(
            f"Ranked on the {len(shared):,} of {asked:,} questions that have a verdict in every "
            "run, so these scores can differ from each run's own."
        )
    if len({run.saved.judge for run in runs}) > 1:
        notes.append("Each model graded its own answers, so the order may reflect the graders.")
    if not runs[0].results:
        notes.append("These files don't show whether the judge and the guard were set up alike.")
    return Ranking(
        scorer=runs[0].saved.scorer,
        questions=len(shared),
        changed=any(place.ranks[0] != place.ranks[1] for place in places),
        summary=_summary(places),
        places=places,
        notes=notes,
    )


def _ranks(scores: Sequence[Score | None]) -> list[int]:
    means = [score.mean if score else -1 for score in scores]
    return [1 + sum(other > mean for other in means) for mean in means]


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
        if (high := above.scores.guarded)
        and (low := below.scores.guarded)
        and high.mean > low.mean
        and high.low <= low.high
    ]
    if pairs:
        yield f"The guarded intervals overlap, so the order may be chance: {'; '.join(pairs)}."


def _listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
