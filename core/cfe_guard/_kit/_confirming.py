"""Whether the judge's replies bear out the value that the host made of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from cfe_guard._base import JudgeError
from cfe_guard._judging import EMPTY
from cfe_guard._kit._traffic import Traffic
from cfe_guard._replies import final_text, read_verdict
from cfe_guard._types import UNSET, Grade, Outcome, Reply, Scale, Unreadable, host_score


@dataclass(frozen=True, kw_only=True)
class ReplyFormat:
    """How an evaluator's prompt asks for its verdict. A host's table of facts extends this.

    Attributes:
        verdicts: The judge's words, each with the value that it stands for.
        cue: What comes before one, such as `"GRADE:"`.
        pattern: Or else the evaluator's own regular expression.
        deciding: Which of several replies has the verdict: 0 for the first, -1 for the last.
    """

    verdicts: Mapping[str, Any] = field(default_factory=dict)
    cue: str | None = None
    pattern: str = ""
    deciding: int | None = None

    def stated(self, reply: str, answer: str) -> Any:
        """The value of the judge's word in a whole reply, or `None` if that is in doubt."""
        word = read_verdict(reply, self.verdicts, cue=self.cue, answer=answer)
        return self.verdicts[word] if word else None

    def verdict_in(self, reply: Reply, answer: str) -> Any:
        """The value that the judge itself gave, or `UNSET` if only the evaluator can read it.

        Raises `JudgeError` if the reply gives none.
        """
        text, said = final_text(reply.text, reply.stop_reason), reply.text
        if self.verdicts:
            if (value := self.stated(said, answer)) is not None:
                return value
        elif self.pattern:  # what the evaluator matched must not have come from the reasoning
            whole, final = re.search(self.pattern, said), re.search(self.pattern, text)
            if whole and final and whole.groups()[:1] == final.groups()[:1]:
                return UNSET
        elif text:
            return UNSET
        raise JudgeError(said or EMPTY)

    def confirmed(
        self, hosts: Outcome, run: Traffic, scale: Scale, answer: str, *, is_first: bool
    ) -> Outcome:
        """What counts of the host's finding. Raises `JudgeError` if a reply has no verdict."""
        replies = run.replies
        if self.deciding is not None and replies:
            for earlier in replies[: self.deciding]:  # the verdict builds on these
                ReplyFormat().verdict_in(earlier, answer)
            replies = [replies[self.deciding]]
        # Of several replies, only the evaluator knows which one has the verdict.
        reader = self if len(replies) == 1 else replace(self, verdicts={})
        stated = [reader.verdict_in(reply, answer) for reply in replies]
        if not stated or stated[0] is UNSET or not isinstance(hosts, Grade):
            return hosts
        value = hosts.details["value"]
        is_keyed = scale.key and isinstance(value, Mapping)
        said = scale.read({**value, scale.key: stated[0]} if is_keyed else stated[0], run.words)
        if host_score(said) == hosts.score or not any(
            isinstance(each, Grade) and each.passed for each in (hosts, said)
        ):
            return hosts
        return checked_against(hosts, said, is_first=is_first)

    def confirm_panel(self, value: Any, run: Traffic, answer: str, cast: Any, members: int) -> None:
        """Raise `JudgeError` unless a majority of the replies carries a panel's value.

        Args:
            cast: The members' values as the host counted them, or `None` if it doesn't say.
            members: How many there are. A host may drop those that gave no value.
        """
        votes, replies = [], [each.reply for each in run.exchanges if isinstance(each.reply, Reply)]
        for reply in replies:
            try:
                votes.append(self.verdict_in(reply, answer))
            except JudgeError:
                continue
        agreeing = sum(vote is UNSET or vote == value for vote in votes)
        size = len(replies)
        if not isinstance(cast, list):
            # The host may have counted a draft grade in a cut reply, which then decided.
            support = agreeing if isinstance(value, str) and len(votes) < size else len(votes)
        else:
            unjudged = max(0, len(cast) - size)
            support = (agreeing if isinstance(value, str) else len(votes)) + unjudged
            support = min(cast.count(value) or len(cast), support)
            size = max(len(cast), min(members, size))
        if support * 2 <= size:
            raise JudgeError(f"too few of {len(replies)} replies bear the result out: {run.words}")


def checked_against(hosts: Outcome, said: Outcome, *, is_first: bool) -> Outcome:
    """Which grade to go by, where the host reads a reply as `hosts` and the guard as `said`.

    The first call is the host's to read, so there the guard's reading can only take credit away.
    In a rerun the judge's own word stands, so that a misread rejection accuses nobody.
    """
    if isinstance(said, Unreadable):
        return replace(said, host_score=host_score(hosts))
    if not (is_first and isinstance(said, Grade)):
        return said
    if isinstance(hosts, Grade) and hosts.score < said.score:
        return hosts
    why = f"the evaluator misread the reply: {said.rationale}"
    return Unreadable(why, host_score=host_score(hosts))
