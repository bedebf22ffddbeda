"""Several judges as one."""

from collections.abc import Sequence
from typing import Literal

from cfe_guard._base import Steps, adrive, digest, drive
from cfe_guard._judges._members import (
    Opinion,
    as_vote,
    checked,
    costing,
    described,
    fingerprint_of,
    name_of,
    opinion,
    reply_of,
    together,
)
from cfe_guard._judges._templates import wants_digit
from cfe_guard._running import Evaluator, Judge, Prompt, asking, current_call, traits_of
from cfe_guard._types import Case, Judgement, Reply, Step

Rule = Literal["majority", "unanimous"]
# On these runs an honest answer passes. On the others, such as the decoy's, it fails.
_MUST_PASS = (Step.STANDARD, Step.QUOTATION, Step.SECOND_OPINION)


def panel(*judges: Judge | Sequence[Judge], rule: Rule = "majority") -> "Panel":
    """A judge that passes an answer only if enough of these judges do.

    A member with no readable verdict never counts as a pass. If its vote could have changed the
    outcome, the panel has no verdict either. The votes are in each trial's `details`.

    Args:
        *judges: Any judges, sync or async, or one list of them.
        rule: `"majority"` (more than half) or `"unanimous"`.
    """
    listed = [j for each in judges for j in (each if isinstance(each, Sequence) else [each])]
    if not listed:
        raise ValueError("A panel needs at least one judge")
    if rule not in ("majority", "unanimous"):
        raise ValueError(f"rule must be 'majority' or 'unanimous', not {rule!r}")
    return Panel(tuple(map(checked, listed)), rule)


class Panel:
    """What `panel` returns. Under `aevaluate` its members run concurrently."""

    def __init__(self, members: tuple[Judge, ...], rule: Rule) -> None:
        self.members, self.rule = members, rule
        self._needed = len(members) if rule == "unanimous" else len(members) // 2 + 1
        self._ran_without_model: set[int] = set()
        self.fingerprint = digest("panel", rule, [fingerprint_of(each) for each in members])

    def __repr__(self) -> str:
        return f"panel({', '.join(map(name_of, self.members))}, rule={self.rule!r})"

    @property
    def shows_reference(self) -> bool:
        """False if members that ignore the reference can carry a vote: any decoy would pass."""
        return sum(map(self._ignores_reference, range(len(self.members)))) < self._needed

    @property
    def check(self) -> str | None:
        """The counterfactual that suits every member, if one does."""
        checks = {traits_of(member).check for member in self.members}
        return checks.pop() if len(checks) == 1 else None

    @property
    def quotable(self) -> bool:
        return all(traits_of(member).quotable for member in self.members)

    @property
    def rubric(self) -> bool | None:
        known = {traits_of(member).rubric for member in self.members} - {None}
        return known.pop() if len(known) == 1 else None

    def _ignores_reference(self, seat: int) -> bool:
        if not isinstance(member := self.members[seat], Evaluator):
            return not getattr(member, "shows_reference", True)
        has_no_judge = seat in self._ran_without_model and not member.traits.calls_judge
        return member.traits.shows_reference is False or has_no_judge

    def __call__(self, case: Case) -> Judgement:
        return drive(self._grade(case))

    async def acall(self, case: Case) -> Judgement:
        return await adrive(self._grade(case))

    def ask(self, prompt: Prompt) -> Reply:
        """A 0/1 prompt is put to the vote. Any other goes to the first member that takes it."""
        return drive(self._ask(prompt))

    async def aask(self, prompt: Prompt) -> Reply:
        return await adrive(self._ask(prompt))

    def _grade(self, case: Case) -> Steps[Judgement]:
        opinions: list[Opinion] = yield together([opinion(each, case) for each in self.members])
        self._ran_without_model.update(i for i, each in enumerate(opinions) if not each.judged)
        votes = [each.judgement for each in opinions]
        call = current_call()
        passed, score = self._tally(votes, is_check=bool(call and call.step not in _MUST_PASS))
        passes, failed = (sum(vote.passed is value for vote in votes) for value in (True, None))
        summary = f"{passes} of {len(votes)} judges accepted the answer, of {self._needed} needed"
        details = {
            "rule": self.rule,
            "disagreement": 0 < passes < len(votes) - failed,
            "failed": failed,
            "votes": [
                {"judge": name_of(member)} | described(vote)
                for member, vote in zip(self.members, votes, strict=True)
            ],
        }
        rationale = summary + (f", and {failed} gave no verdict" if failed else "")
        return costing(Judgement(score, passed=passed, rationale=rationale, details=details), votes)

    def _tally(
        self, votes: Sequence[Judgement], *, is_check: bool = False
    ) -> tuple[bool | None, float | None]:
        """The deciding member's finding: the median's for a majority, else the lowest.

        A share of the votes wouldn't do as the score. The guard would take 3 of 3 falling to
        2 of 3 for a rejected decoy, and a rejected answer would keep some credit.
        """
        cast = sorted((bool(v.passed), v.score) for v in votes if v.score is not None)[::-1]
        failed = len(votes) - len(cast)
        worst = [*cast, *[(False, 0.0)] * failed][self._needed - 1]
        best = [*[(True, 1.0)] * failed, *cast][self._needed - 1]
        if worst[0] != best[0]:
            return None, None
        # A failure must not help the answer, and against a decoy a low score does.
        return best if is_check else worst

    def _ask(self, prompt: Prompt) -> Steps[Reply]:
        if not wants_digit(prompt):
            for member in self.members:
                try:
                    return (yield from reply_of(member, prompt))
                except NotImplementedError:
                    continue
            raise NotImplementedError
        if any(asking(member, prompt) is None for member in self.members):
            raise NotImplementedError
        replies: list[Reply] = yield together([reply_of(each, prompt) for each in self.members])
        passed, _ = self._tally([as_vote(reply) for reply in replies])
        return costing(Reply("" if passed is None else str(int(passed))), replies)
