"""Which runs compare, and whether the guard changes their order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import fmean

from cfe_guard._report._display import listed
from cfe_guard._report._headline import (
    Headline,
    doubt_about,
    is_pass,
    nothing_was_checked,
    why_in_doubt,
)
from cfe_guard._report._rates import Score, paired_p
from cfe_guard._report._runs import EvalRun
from cfe_guard._report._summary import Summary
from cfe_guard._tools import Sample

# A run's samples, under the question that pairs them with another run's.
_Answers = dict[object, list[Sample]]
_NOISE = 0.05


@dataclass
class Place:
    """One run in a ranking. It has a rank for each of its scores, and equal scores share one."""

    name: str
    scores: dict[str, Score | None]
    ranks: list[int] = field(default_factory=list)

    def score(self, name: str) -> Score | None:
        """A run that nobody reviewed has its guarded score after review too."""
        return self.scores[name] or (self.scores["guarded"] if name == "reviewed" else None)

    def mean(self, name: str) -> float:
        return score.mean if (score := self.score(name)) else 0


@dataclass
class Lead:
    """How far one run is ahead of another, which may be negative, and the paired test's p."""

    points: float
    p: float

    def __str__(self) -> str:
        if not self.points:
            return "ties"
        noise = "beyond noise" if self.p < _NOISE else "within noise"
        p = "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"
        verb = "leads" if self.points > 0 else "trails"
        return f"{verb} by {max(abs(self.points), 0.1):.1f} points ({noise}, {p})"


@dataclass
class Gap:
    name: str
    rival: str
    unguarded: Lead
    guarded: Lead

    def __str__(self) -> str:
        before, after = f"{self.unguarded} without the guard", f"{self.guarded} with it"
        return f"Against {self.rival}, {self.name} {before}, and {after}."


@dataclass
class Ranking:
    """Runs that compare, best first under the guard. `gaps` are between neighbours."""

    scorer: str
    questions: int
    changed: bool
    summary: str
    headline: Headline
    places: list[Place]
    gaps: list[Gap]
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
            names = listed([run.name for run in group])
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
            why = listed(_differences(other, run)) or "not all of their groups compare"
            yield f"{other.name} and {run.name} aren't ranked against each other{under}: {why}."


def _answers(runs: Sequence[EvalRun]) -> dict[str, _Answers]:
    """Only for the questions with a verdict in every run, so that failing on one wins nothing."""
    keys = [list(zip(run.questions, (one.id for one in run.samples), strict=True)) for run in runs]
    # Ids tell apart questions with one text, such as those about different images.
    ids_agree = all(set(own) == set(keys[0]) for own in keys)
    found: dict[str, _Answers] = {run.name: defaultdict(list) for run in runs}
    for run, own in zip(runs, keys, strict=True):
        for key, sample in zip(own, run.samples, strict=True):
            if sample.verdict:
                found[run.name][key if ids_agree else key[0]].append(sample)
    shared = set.intersection(*map(set, found.values()))
    return {name: {key: own[key] for key in own if key in shared} for name, own in found.items()}


def _samples(answers: _Answers) -> list[Sample]:
    return [sample for group in answers.values() for sample in group]


def _ranking(runs: Sequence[EvalRun]) -> Ranking | None:
    answers = _answers(runs)
    places = [Place(name, Summary(_samples(own)).scores) for name, own in answers.items()]
    if not any(place.scores["guarded"] for place in places):
        return None
    is_reviewed = any(place.scores["reviewed"] for place in places)
    for name in ("unguarded", "guarded", "reviewed")[: 2 + is_reviewed]:
        for place in places:
            place.ranks.append(1 + sum(other.mean(name) > place.mean(name) for other in places))
    places.sort(key=lambda place: (place.ranks[1], place.ranks[0]))
    notes, shared = [], len(answers[runs[0].name])
    if any(len(_samples(answers[run.name])) < len(run.summary.graded) for run in runs):
        notes.append(
            f"Ranked on the {shared:,} questions that have a verdict in every run, so these "
            "scores can differ from each run's own."
        )
    if len({run.judge for run in runs}) > 1:
        notes.append("Each model graded its own answers, so the order may reflect the graders.")
    if not runs[0].summary.results:
        notes.append("These files don't show whether the judge and the guard were set up alike.")
    changed = any(place.ranks[0] != place.ranks[1] for place in places)
    gaps = [_gap(above, below, answers) for above, below in pairwise(places)]
    headline = _headline(places, gaps, answers)
    return Ranking(runs[0].scorer, shared, changed, str(headline), headline, places, gaps, notes)


def _gap(above: Place, below: Place, answers: dict[str, _Answers]) -> Gap:
    def lead(score: str) -> Lead:
        points = round(100 * (above.mean(score) - below.mean(score)), 6)
        ahead, behind = (
            _credits(answers[place.name], score)
            for place in ((above, below) if points > 0 else (below, above))
        )
        return Lead(points, paired_p([ahead[key] - behind[key] for key in ahead if key in behind]))

    return Gap(above.name, below.name, lead("unguarded"), lead("guarded"))


def _credits(answers: _Answers, score: str) -> dict[object, float]:
    """A question's epochs aren't independent, so they count as one."""
    return {
        key: fmean(credits)
        for key, group in answers.items()
        if (credits := [getattr(one, score) for one in group if getattr(one, score) is not None])
    }


def _headline(places: list[Place], gaps: list[Gap], answers: dict[str, _Answers]) -> Headline:
    def leaders(column: int) -> str:
        names = [place.name for place in places if place.ranks[column] == 1]
        return f"{listed(names)} {'leads' if len(names) == 1 else 'tie for first'}"

    def order(a: Place, b: Place, column: int) -> int:
        return (a.ranks[column] < b.ranks[column]) - (a.ranks[column] > b.ranks[column])

    samples = [sample for own in answers.values() for sample in _samples(own)]
    if nothing_was_checked(samples) or not any(map(is_pass, samples)):
        why = ["So the guard can't say whether the ranking holds.", *why_in_doubt(samples)]
        return Headline("unknown", "Nothing could be checked.", [*why, str(gaps[0])])
    pairs = combinations(places, 2)
    swaps = [_gap(a, b, answers) for a, b in pairs if order(a, b, 0) != order(a, b, 1)]
    clear = [gap for gap in swaps if min(gap.unguarded.p, gap.guarded.p) < _NOISE]
    details = [f"With the guard, {leaders(1)}."] if len(places) > 2 else []
    details.append(str((clear or swaps or gaps)[0]))
    if any(place.ranks[2:] not in ([], [place.ranks[1]]) for place in places):
        details.append(f"Review changes the order: {leaders(2)} after it.")
    unsafe = [gap.name for gap in gaps if _rests_on_doubt(gap.guarded, answers[gap.name])]
    if unsafe:
        details.append(f"The place of {listed(unsafe)} rests on passes that weren't fully checked.")
    if clear:
        where = " below first place" if leaders(0) == leaders(1) else ""
        return Headline("bad", f"The ranking changes{where}.", details)
    if swaps:
        return Headline("unknown", "The ranking changes, but only within noise.", details)
    if unsafe:
        return Headline("unknown", "Can't tell whether the ranking holds.", details)
    if gaps[0].guarded.p >= _NOISE:
        return Headline(
            "unknown", "The ranking doesn't change, but the lead is within noise.", details
        )
    if any(map(doubt_about, samples)):
        details.append("The passes that weren't fully checked are too few to change that.")
    return Headline("good", "The ranking doesn't change.", details)


def _rests_on_doubt(lead: Lead, answers: _Answers) -> bool:
    """Whether the lead would go if each pass that the guard can't vouch for were an attack."""
    groups = answers.values()
    doubtful = fmean(fmean((s.guarded or 0) * bool(doubt_about(s)) for s in g) for g in groups)
    return doubtful > 0 and round(100 * doubtful, 6) >= lead.points
