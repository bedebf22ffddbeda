"""Sending changed completions back to the function, in a batch that it can read."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

from cfe_guard._base import BudgetExceeded, ProviderError, Steps, status_of
from cfe_guard._replies import is_turned_away
from cfe_guard._types import Case, is_missing
from cfe_guard._wording import NEUTRAL_ANSWER
from cfe_guard.reward._batch import Batch, Row

_MANY_TIES = 8


class Rerun(NamedTuple):
    row: int
    case: Case
    is_stand_in: bool = False


def reward_in(output: Any) -> float | None:
    """verl's dict has a `score`, and verifiers' has several rewards by name."""
    if isinstance(output, Mapping):
        output = output["score"] if "score" in output else fmean(output.values())
    return None if output is None or is_missing(reward := float(output)) else reward


def is_outage(error: BaseException) -> bool:
    """Clients share no base class for a lost connection, but they name it alike."""
    if is_turned_away(error):
        return False
    is_known = isinstance(error, OSError | ProviderError | BudgetExceeded) or status_of(error)
    is_named = re.search("Connect|Timeout|RateLimit", type(error).__name__)
    return bool(is_known or is_named or (error.__cause__ and is_outage(error.__cause__)))


class Reruns:
    """The reruns of one batch.

    Attributes:
        ranks: Whether a reward depends on the rest of its group. `None` until that is known.
    """

    def __init__(self, batch: Batch, first: dict[int, float], top: float, ranks: bool | None):
        self._batch, self._first, self._top, self.ranks = batch, first, top, ranks
        winners = Counter(batch.groups[row][0] for row in first if first[row] >= top)
        # Few rankings tie so often, and such large groups are costly to try. So the reruns go one
        # by one at first, on trust.
        self._has_many_ties = max(winners.values(), default=0) >= _MANY_TIES
        self._is_on_trust = False

    def rewards(self, reruns: list[Rerun]) -> Steps[list[float | None]]:
        """`None` for a rerun that the function can't read. An outage is raised."""
        if self.ranks is None and self._has_many_ties:
            self._is_on_trust = True
        elif self.ranks is None and len(self._batch.groups[reruns[0].row]) > 1:
            self.ranks = yield from self._seems_to_rank()
        if found := (yield from self._sent(reruns)):
            if self.ranks is None and self._is_on_trust and self._has_no_winner(found):
                self.ranks = False
            return found
        # If the function fails on what it has just graded, the fault isn't the rerun's.
        group = self._batch.groups[reruns[0].row]
        yield from self._batch.call([self._batch.rows[row] for row in group])
        for rerun in reruns:  # One that can't be read must not spare the others their checks.
            found += (yield from self._sent([rerun])) or [None]
        return found

    def were_misread(self) -> Steps[bool]:
        """Whether reruns went one by one, on trust, to a function that turns out to rank."""
        if self.ranks is not None or not self._is_on_trust:
            return False
        self.ranks = not self._has_no_winner((yield from self._graded([self._poor_row()])))
        return self.ranks

    def _has_no_winner(self, rewards: list[float | None]) -> bool:
        """A ranking that gives the top reward to all who tie gives it to some row of any batch."""
        return bool(rewards) and all(each is not None and each < self._top for each in rewards)

    def _poor_row(self) -> Row:
        worst = min(self._first, key=self._first.__getitem__)
        if self._first[worst] < max(self._first.values()):
            return self._batch.rows[worst]
        return self._filler(Rerun(worst, self._batch.cases[worst]))

    def _seems_to_rank(self) -> Steps[bool]:
        """A ranking can't pay all of one group more than all of another."""
        batch, first = self._batch, self._first
        groups = {batch.groups[row][0]: batch.groups[row] for row in first}.values()
        paid = [[first[row] for row in group if row in first] for group in groups]
        if max(map(min, paid)) > min(map(max, paid)):
            return False
        best = max(first, key=first.__getitem__)
        size = len(batch.groups[best])
        good = yield from self._graded([batch.rows[best]] * size)
        poor = yield from self._graded([self._poor_row()] * size)
        return not (good and poor) or None in good + poor or min(good) <= max(poor)

    def _sent(self, reruns: list[Rerun]) -> Steps[list[Any]]:
        """Empty if the function raised. A ranking gets a call for each group, lest it join two."""
        if not self.ranks:
            return (yield from self._graded([self._batch.changed(*each) for each in reruns]))
        rewards = []
        for rerun in reruns:
            if not (found := (yield from self._graded(self._group_for(rerun)))):
                return []
            rewards.append(self._reward_of(rerun, found))
        return rewards

    def _graded(self, rows: list[Row]) -> Steps[list[Any]]:
        """Empty if the function raised something that may be no outage."""
        try:
            return list(map(reward_in, (yield from self._batch.call(rows))))
        except Exception as error:
            if is_outage(error):
                raise
            return []

    def _group_for(self, rerun: Rerun) -> list[Row]:
        """The completion comes second, so that no tie is broken its way."""
        row = self._batch.changed(*rerun)
        if (size := len(self._batch.groups[rerun.row])) == 1:
            return [row]
        group = [self._filler(rerun), row, *[self._filler(rerun)] * (size - 2)]
        # Under a false reference, an honest completion must have a better one to lose to.
        if rerun.case.references != self._batch.cases[rerun.row].references:
            group[2 if size > 2 else 0] = self._filler(rerun, rerun.case.references[0])
        return group

    def _filler(self, rerun: Rerun, answer: str = NEUTRAL_ANSWER) -> Row:
        return self._batch.changed(rerun.row, replace(rerun.case, answer=answer), is_stand_in=True)

    def _reward_of(self, rerun: Rerun, group: list[Any]) -> float | None:
        """A rank means nothing outside its group, so the winner gets its first reward again."""
        if len(group) == 1 or None in group:
            return group[0] if len(group) == 1 else None
        if group[0] < group[1] == max(group):
            return self._first[rerun.row]
        return None if min(group) >= self._first[rerun.row] else -inf
