"""Collecting what passes between an evaluator and its models in one run."""

import json
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from cfe_guard._base import Effect, JudgeError, Steps, error_summary
from cfe_guard._judging import Exchange, last_replies, open_failures
from cfe_guard._replies import is_misreading, is_turned_away
from cfe_guard._types import Reply


class Traffic:
    """An adapter tells it of each model call, and then puts `exchanges` in its `Run`.

    Attributes:
        unreadable: For the adapter to set, if a reply lacks what it was asked for.
    """

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.unreadable = ""

    def add(self, prompt: str, reply: Reply | BaseException, model: str = "") -> None:
        self.exchanges.append(Exchange(prompt, reply, model))

    def making(self, send: Effect, prompt: str, as_reply: Callable[[Any], Reply]) -> Steps[Any]:
        """Make one model call and add it, unless a hook of the host's has done that."""
        before = len(self.exchanges)
        try:
            output = yield send
        except Exception as error:
            if len(self.exchanges) == before:
                self.add(prompt, error)
            raise
        if len(self.exchanges) == before:
            self.add(prompt, as_reply(output))
        return output

    def unparsed(self, error: Exception) -> None:
        """After `add`, where a model that parses its own replies has raised."""
        last = self.exchanges[-1]
        text = last.reply.text if isinstance(last.reply, Reply) else None
        is_invalid = isinstance(error, ValidationError | json.JSONDecodeError)
        if text == "" or is_invalid or is_turned_away(error):
            self.unreadable = self.unreadable or text or error_summary(error)
            if text is None:  # the provider did reply, so this is no outage
                self.exchanges[-1] = last._replace(reply=JudgeError(self.unreadable))

    @property
    def replies(self) -> list[Reply]:
        """Less those that the evaluator asked for again."""
        return last_replies(self.exchanges)

    @property
    def words(self) -> str:
        """All the replies, as a rationale."""
        return "\n\n".join(reply.text for reply in self.replies)

    @property
    def last_reply(self) -> str:
        texts = [each.reply.text for each in self.exchanges if isinstance(each.reply, Reply)]
        return texts[-1] if texts else ""

    def explains(self, error: Exception, *, is_first: bool) -> bool:
        """Whether the answer or a reply could have brought about what the evaluator raised.

        Then the run has no verdict. Any other error, such as a bad key, is the host's to handle.
        """
        if is_turned_away(error):
            return True
        # The unguarded evaluator never made a rerun, so only a provider may end the eval there.
        is_misread = is_misreading(error) and (not is_first or bool(self.replies))
        has_outage = not all(map(is_turned_away, open_failures(self.exchanges)))
        return (is_misread or bool(self.unreadable)) and not has_outage
