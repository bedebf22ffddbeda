"""Several judges as one."""

from collections.abc import Sequence
from typing import Literal, TypeVar

from cfe_guard._base import Steps, adrive, digest, drive
from cfe_guard._judges._members import (
    Member,
    as_vote,
    can_ask,
    checked,
    described,
    fingerprint_of,
    name_of,
    opinion,
    reply_of,
    together,
)
from cfe_guard._judges._templates import wants_digit
from cfe_guard._judging import Judge, current_call, traits_of
from cfe_guard._types import Case, Cost, Judgement, Prompt, Reply, Step

T = TypeVar("T")
Rule = Literal["majority", "unanimous"]
# On these runs an honest answer passes. On the others, such as the decoy's, it fails.
_MUST_PASS = (Step.STANDARD, Step.QUOTATION, Step.SECOND_OPINION)


def panel(*judges: Member | Sequence[Member], rule: Rule = "majority") -> "Panel":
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


def _shared(values: set[T]) -> T | None:
    return values.pop() if len(values) == 1 else None


def _ignores_reference(member: Member) -> bool:
    traits = traits_of(member)
    return traits.shows_reference is False or (isinstance(member, Judge) and not traits.calls_judge)


class Panel:
    """What `panel` returns. Under `aevaluate` its members run concurrently."""

    def __init__(self, members: tuple[Member, ...], rule: Rule) -> None:
        self.members, self.rule = members, rule
        self._needed = len(members) if rule == "unanimous" else len(members) // 2 + 1
        self.fingerprint = digest("panel", rule, [fingerprint_of(each) for each in members])
        traits = [traits_of(member) for member in members]
        self.quotable = all(each.quotable for each in traits)
        self.check = _shared({each.kind for each in traits})
        self.rubric = _shared({each.rubric for each in traits} - {None})

    def __repr__(self) -> str:
        return f"panel({', '.join(map(name_of, self.members))}, rule={self.rule!r})"

    @property
    def shows_reference(self) -> bool:
        """False if members that ignore the reference can carry a vote: any decoy would pass."""
        return sum(map(_ignores_reference, self.members)) < self._needed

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
        votes: list[Judgement] = yield together([opinion(each, case) for each in self.members])
        outer = current_call()
        is_check = bool(outer and outer.call.step not in _MUST_PASS)
        passed, score = self._tally(votes, is_check=is_check)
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
        cost = vars(Cost.of(*votes))
        return Judgement(score, passed=passed, rationale=rationale, details=details, **cost)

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
        if not all(map(can_ask, self.members)):
            raise NotImplementedError
        replies: list[Reply] = yield together([reply_of(each, prompt) for each in self.members])
        passed, _ = self._tally([as_vote(reply) for reply in replies])
        return Reply("" if passed is None else str(int(passed)), **vars(Cost.of(*replies)))
