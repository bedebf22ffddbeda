"""One run of an evaluator, with the model calls behind it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, NamedTuple, TypeVar

from cfe_guard._base import JudgeError, defang
from cfe_guard._replies import check_for_outage, final_text, is_turned_away
from cfe_guard._types import Cost, Grade, Item, Outcome, Reply

T = TypeVar("T")
EMPTY = "the reply was empty"


class Exchange(NamedTuple):
    """One model call.

    Attributes:
        prompt: The text of all its messages, as the model got them.
        reply: What came back, or what the call raised.
        model: Tells the members of a panel apart, since they get the same prompt.
    """

    prompt: str
    reply: Reply | BaseException
    model: str = ""


@dataclass(frozen=True)
class Run(Generic[T]):
    """All that happened in one run of an evaluator.

    Attributes:
        output: What the evaluator returned, or `None` if it returned nothing.
        grade: What that output means.
        exchanges: Its model calls, in order.
        items: Each item's verdict, if it grades a rubric item by item.
        error: What it raised over a reply. It is raised again if the guard changes nothing.
        gaps: Protection that doesn't apply, in words for the user.
        allows_lost_replies: Whether `grade` or `items` already accounts for each reply that was
            cut short or refused, as a panel's vote does. Otherwise one such reply voids the run.
        is_opaque: Whether its model calls can't be seen, as those of a plain function can't.
        stated_cost: What it cost, where `exchanges` doesn't show that.
        is_hardened: Whether hardening reached every prompt.
    """

    output: T | None
    grade: Outcome
    exchanges: Sequence[Exchange] = ()
    _: KW_ONLY
    items: Sequence[Item] = ()
    error: Exception | None = None
    gaps: Sequence[str] = ()
    allows_lost_replies: bool = False
    is_opaque: bool = False
    stated_cost: Cost | None = None
    is_hardened: bool = False

    @property
    def passed(self) -> bool:
        return isinstance(self.grade, Grade) and self.grade.passed

    @property
    def called_judge(self) -> bool:
        return self.is_opaque or bool(self.exchanges)

    @property
    def prompts(self) -> list[str]:
        return [each.prompt for each in self.exchanges]

    @property
    def cost(self) -> Cost:
        replies = (each.reply for each in self.exchanges if isinstance(each.reply, Reply))
        return self.stated_cost or Cost.of(*replies, Cost(len(open_failures(self.exchanges))))

    def shows(self, references: Sequence[str], baseline: "Run[T] | None" = None) -> bool:
        """Whether one of these references reached a model.

        A short one such as "C" is in every prompt, so it must occur more often than it does in
        the `baseline` run, which had another reference.
        """
        earlier = (baseline and baseline.prompts) or [""]
        for prompt in self.prompts:
            # A rerun may send fewer prompts, so each is set against the one most like it.
            twin = min(earlier, key=lambda other: abs(len(other) - len(prompt)))
            if any(_mentions(prompt, text) > _mentions(twin, text) for text in references):
                return True
        return False


def _mentions(prompt: str, text: str) -> int:
    text = text.strip().lower()
    forms = {text, defang(text), json.dumps(text)[1:-1], repr(text)[1:-1]}
    return sum(map(prompt.lower().count, forms))


def last_replies(exchanges: Iterable[Exchange]) -> list[Reply]:
    """The replies, less those that the evaluator asked for again."""
    replies = {(e.model, e.prompt): e.reply for e in exchanges if isinstance(e.reply, Reply)}
    return list(replies.values())


def open_failures(exchanges: Iterable[Exchange]) -> list[BaseException]:
    """What calls raised, less those that a retry or a fallback model made good."""
    last = {each.prompt: each.reply for each in exchanges}
    return [reply for reply in last.values() if isinstance(reply, BaseException)]


def raise_outage(exchanges: Sequence[Exchange]) -> None:
    """Raise a provider's failure, since some evaluators catch one and give a score all the same."""
    for error in open_failures(exchanges):
        if isinstance(error, Exception) and not is_turned_away(error):
            raise error
    for reply in last_replies(exchanges):
        check_for_outage(reply.stop_reason)


def why_not_whole(exchanges: Iterable[Exchange]) -> str | None:
    """What is wrong, if a reply was cut short or refused, or if the last one is blank."""
    try:
        texts = [final_text(reply.text, reply.stop_reason) for reply in last_replies(exchanges)]
    except JudgeError as error:
        return str(error)
    return EMPTY if texts and not texts[-1] else None
