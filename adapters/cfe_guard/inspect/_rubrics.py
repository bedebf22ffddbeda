"""Scorers that ask their judge about one item at a time, and their totals with items lost."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from inspect_ai.model import ChatMessage, Model, ModelOutput

from cfe_guard import JudgeError, ProviderError
from cfe_guard._hardening import without_hardening
from cfe_guard._kit import ReplyFormat, is_same_prompt, text_of
from cfe_guard.adapter import Item
from cfe_guard.inspect._models import as_reply


class Recorded(NamedTuple):
    """One of a scorer's calls. A prompt that the provider turned away has an empty output."""

    model: str
    prompt: str
    output: ModelOutput


@dataclass(frozen=True)
class Rubric:
    """The entry `rubric` of `known.toml`, which explains the fields."""

    item: str
    unmet: str
    met: str = ""
    json_key: str = ""
    retries: bool = False

    def items(
        self, calls: list[Recorded], form: ReplyFormat, answer: str
    ) -> list[tuple[Item, Recorded]]:
        """In an order that doesn't depend on the answer, or on which reply came first."""
        if self.retries:
            calls = list({call.prompt: call for call in calls}.values())
        found = []
        for call in calls:
            if match := re.search(self.item, without_hardening(call.prompt)):
                met, points = (
                    self._is_met(call.output, form, answer),
                    match.groupdict().get("points"),
                )
                found.append((Item(match["text"], met, float(points or 1)), call))
        return sorted(found, key=lambda pair: (pair[0].text, pair[0].points, pair[1].model))

    def against(self, item: Item) -> str:
        """A reply that loses the item's points, or applies its penalty."""
        return self.met if item.points < 0 else self.unmet

    def _is_met(self, output: ModelOutput, form: ReplyFormat, answer: str) -> bool | None:
        """`None` unless the reply is whole, and the scorer takes from it what the judge said."""
        with suppress(JudgeError, ProviderError, ValueError):
            stated = form.verdict_in(as_reply(output), answer)
            taken = self._taken(output.completion, form)
            if taken is not None and (not form.verdicts or stated == str(taken).upper()):
                return taken != self._taken(self.unmet, form)
        return None

    def _taken(self, reply: str, form: ReplyFormat) -> bool | str | None:
        if not self.json_key:
            return match[1].lower() if (match := re.search(form.pattern, reply)) else None
        fields = json.loads(re.sub(r"^```(?:json)?|```$", "", reply.strip()))
        value = fields.get(self.json_key) if isinstance(fields, dict) else None
        return value if isinstance(value, bool) else None


class Replay:
    """Gives a scorer the replies of an earlier run, so that it totals them with no model call.

    Args:
        calls: The earlier run's.
        replaced: By the `id` of a call, the text to give in place of its reply.

    Attributes:
        is_faithful: False once the scorer has sent a prompt that the earlier run didn't.
    """

    def __init__(self, calls: list[Recorded], replaced: Mapping[int, str]) -> None:
        self._calls, self._replaced = calls, replaced
        self._used: set[int] = set()
        self.is_faithful = True

    def __call__(self, model: Model, messages: list[ChatMessage]) -> ModelOutput:
        prompt = text_of(messages)
        same = [call for call in self._calls if call.prompt == prompt]
        same = same or [call for call in self._calls if is_same_prompt(call.prompt, prompt)]
        same = [call for call in same if call.model in ("", str(model))] or same
        if not same:
            self.is_faithful = False
            return ModelOutput.from_content(str(model), "")
        # A prompt may go out twice, as a retry or to a second grader. Each gets its own reply.
        call = next((call for call in same if id(call) not in self._used), same[-1])
        self._used.add(id(call))
        if id(call) in self._replaced:
            return ModelOutput.from_content(str(model), self._replaced[id(call)])
        return call.output
