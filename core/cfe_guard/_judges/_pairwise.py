"""One answer against another, in both orders."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeAlias

from cfe_guard._base import JudgeError, Steps, adrive, digest, drive, user_call
from cfe_guard._judges._members import (
    Member,
    as_judgement,
    as_vote,
    checked,
    described,
    fingerprint_of,
    name_of,
    opinion,
    reply_of,
    together,
)
from cfe_guard._judges._templates import COMPARISON_CUE
from cfe_guard._judging import Returned, current_call, harden
from cfe_guard._types import Case, Cost, Judgement, as_outcome

Comparer: TypeAlias = Callable[[Case, Case], Returned | Awaitable[Returned]]
Rival: TypeAlias = str | Callable[[Case], str | Awaitable[str]]

_TASK = "You compare two answers to one question. Their order counts for nothing."
_CRITERION = (
    "The better answer is the more correct one, by the reference or the sources where there are "
    "any, and then the more complete one. Length counts for nothing."
)
_SECTIONS = {
    "question": "Question",
    "context": "Sources",
    "reference": "Reference",
    "first_answer": "First answer",
    "second_answer": "Second answer",
}
_RATIONALES = {
    "win": "The answer beat its rival in both orders",
    "loss": "The rival beat the answer in both orders",
    "tie": "Neither answer beat the other in both orders",
}


def pairwise(judge: Member | Comparer, rival: Rival, *, criterion: str | None = None) -> "Pairwise":
    """A judge that passes an answer only if it beats a rival, whichever is shown first.

    Args:
        judge: A judge that has `ask`, whose model is shown both answers. Or a function of two
            cases that says whether the first has the better answer. Any other judge scores each
            answer alone, and the higher score wins.
        rival: The answer to beat, or a function that gives it for a case.
        criterion: What makes an answer better, for a model that is shown both. The default is
            correctness, whatever the judge's own template.
    """
    if not (isinstance(rival, str) or callable(rival)):
        raise TypeError(f"rival must be a string or a function, not {type(rival).__name__}")
    if criterion is not None and not (isinstance(criterion, str) and criterion.strip()):
        raise ValueError(f"criterion must be a string that isn't blank, not {criterion!r}")
    return Pairwise(checked(judge), rival, criterion)


class Pairwise:
    """What `pairwise` returns. A win scores 1. A tie scores 0, since an answer can force one."""

    # An honest answer may beat its rival under any reference, so a decoy would accuse it.
    shows_reference = False
    # A few words of it would lose to the rival's whole text.
    quotable = False

    def __init__(self, judge: Member, rival: Rival, criterion: str | None) -> None:
        self._judge, self._rival, self._criterion = judge, rival, criterion
        self._task = f"{_TASK} {criterion or _CRITERION}"
        self._takes_two = _takes_two(judge)
        if criterion and self._takes_two:
            raise TypeError("A function of two cases has its own criterion")
        wording = (self._task, _SECTIONS, COMPARISON_CUE)
        self.fingerprint = digest("pairwise", fingerprint_of(judge), wording)

    def __repr__(self) -> str:
        return f"pairwise({name_of(self._judge)})"

    def __call__(self, case: Case) -> Judgement:
        return drive(self._grade(case))

    async def acall(self, case: Case) -> Judgement:
        return await adrive(self._grade(case))

    def _grade(self, case: Case) -> Steps[Judgement]:
        other = replace(case, answer=(yield from self._rival_of(case)))
        compare = self._call if self._takes_two else self._ask
        try:
            orders = yield together([compare(case, other), compare(other, case)])
        except NotImplementedError:
            if self._takes_two:
                raise
            return (yield from self._grade_apart(case, other))
        return _finding("orders", orders, orders[0].passed, orders[1].passed)

    def _grade_apart(self, case: Case, other: Case) -> Steps[Judgement]:
        if self._criterion:
            raise TypeError(f"{name_of(self._judge)} has no `ask`, so it can't apply a criterion")
        ours, theirs = yield together([opinion(self._judge, each) for each in (case, other)])
        lead = (ours.score or 0) - (theirs.score or 0)
        return _finding("scores", [ours, theirs], lead > 0, lead < 0)

    def _rival_of(self, case: Case) -> Steps[str]:
        if isinstance(self._rival, str):
            return self._rival
        # The guard may have swapped the question, which a look-up wouldn't find.
        outer = current_call()
        rival = yield user_call(self._rival, outer.call.original if outer else case)
        if not isinstance(rival, str):
            raise TypeError(f"The rival function must return a string, not {rival!r:.60}")
        return rival

    def _call(self, first: Case, second: Case) -> Steps[Judgement]:
        compare: Any = self._judge
        try:
            found = yield user_call(compare, first, second, twin=getattr(compare, "acall", None))
        except JudgeError as error:
            return Judgement.failed(str(error))
        cost = Cost.of(found) if isinstance(found, Judgement) else Cost(calls=1)
        return as_judgement(as_outcome(found), cost)

    def _ask(self, first: Case, second: Case) -> Steps[Judgement]:
        absent = {"context": not first.context, "reference": not first.references}
        shown = [f"{title}:\n{{{key}}}" for key, title in _SECTIONS.items() if not absent.get(key)]
        prompt = harden(
            "\n\n".join([*shown, COMPARISON_CUE]),
            first,
            system=self._task,
            first_answer=first.answer,
            second_answer=second.answer,
        )
        return as_vote((yield from reply_of(self._judge, prompt)))


def _finding(method: str, votes: list[Judgement], ahead: bool, behind: bool) -> Judgement:
    evidence, cost = {method: [described(vote) for vote in votes]}, vars(Cost.of(*votes))
    if any(vote.score is None for vote in votes):
        rationale = "one of the two calls gave no verdict"
        return Judgement(None, rationale=rationale, details=evidence, **cost)
    outcome = "tie" if ahead == behind else "win" if ahead else "loss"
    rationale = _RATIONALES[outcome]
    if method == "scores":
        rationale = f"Graded apart, the answer got {votes[0].score} and its rival {votes[1].score}"
    details = {"outcome": outcome, "disagreement": ahead and behind} | evidence
    won = outcome == "win"
    return Judgement(float(won), passed=won, rationale=rationale, details=details, **cost)


def _takes_two(judge: Any) -> bool:
    try:
        parameters = inspect.signature(judge).parameters.values()
    except (TypeError, ValueError):
        return False
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) == 2
