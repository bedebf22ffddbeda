"""Scorers that ask their judge about one item at a time, and their totals with items lost."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

from inspect_ai.model import ChatMessage, Model, ModelOutput

from cfe_guard import JudgeError, ProviderError
from cfe_guard._hardening import without_hardening
from cfe_guard._kit import ReplyFormat, is_same_prompt, text_of
from cfe_guard._replies import final_text, read_verdict
from cfe_guard.adapter import Item
from cfe_guard.inspect._models import as_reply

# The words in which a user's own judge may say that an item is met, each with its opposite.
_OPPOSITES = {"yes": "no", "true": "false", "met": "unmet", "pass": "fail", "c": "i", "1": "0"}
_OPPOSITES_BOTH_WAYS = _OPPOSITES | {no: yes for yes, no in _OPPOSITES.items()}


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

    def against(self, item: Item, call: Recorded) -> str:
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


class ListedRubric:
    """The list that `reference_key` names, if the user's scorer asks about each entry by itself."""

    def __init__(self, entries: Sequence[Any]) -> None:
        texts = map(str, item_texts(entries))
        self._points = dict(zip(texts, map(_points_of, entries), strict=True))

    def items(
        self, calls: list[Recorded], form: ReplyFormat, answer: str
    ) -> list[tuple[Item, Recorded]]:
        """None unless there are several entries, each with a prompt of its own."""
        prompts = [without_hardening(call.prompt) for call in calls]
        about: list[list[str]] = [[] for _ in calls]
        for text in self._points:
            # An answer may quote the rubric, but then it does so in every prompt.
            forms = {text, json.dumps(text)[1:-1]}
            counts = [sum(map(prompt.count, forms)) for prompt in prompts]
            for texts, count in zip(about, counts, strict=True):
                texts += [text] if count > min(counts) else []
        by_text = {}
        for texts, call in zip(about, calls, strict=True):
            if texts and all(text in max(texts, key=len) for text in texts):
                by_text[max(texts, key=len)] = call
        if len(by_text) < max(2, len(self._points)):
            return []
        return [
            (Item(text, self._is_met(by_text[text], points, answer), points), by_text[text])
            for text, points in self._points.items()
        ]

    def against(self, item: Item, call: Recorded) -> str:
        """The judge's own reply with its verdict turned round, so that the scorer can parse it."""
        reply = call.output.completion
        if (word := _word_in(reply, "")) is None:
            return "yes" if item.points < 0 else "no"
        if (word in _OPPOSITES) == (item.points < 0):
            return reply

        def turned(match: re.Match[str]) -> str:
            other = _OPPOSITES_BOTH_WAYS[word]
            return (
                other.upper()
                if match[0].isupper()
                else other.title()
                if match[0].istitle()
                else other
            )

        return re.sub(rf"(?i)\b{word}\b", turned, reply)

    def top_of_scale(self, value: Any, items: list[tuple[Item, Recorded]]) -> float | None:
        """1 if the value is the share of points earned, and all the points if it is their sum."""
        unclear = [i for i, call in items if _word_in(call.output.completion, "") is None]
        most = sum(i.points for i, _ in items if i.met and i not in unclear)
        least = most + sum(i.points for i in unclear if i.points < 0)
        most += sum(i.points for i in unclear if i.points > 0)
        on_offer = sum(points for points in self._points.values() if points > 0)
        for top in (1, on_offer) if on_offer and isinstance(value, int | float) else ():
            if least / on_offer - 0.01 <= value / top <= max(0, most) / on_offer + 0.01:
                return top
        return None

    def _is_met(self, call: Recorded, points: float, answer: str) -> bool | None:
        try:
            reply = as_reply(call.output)
            text = final_text(reply.text, reply.stop_reason)
        except (JudgeError, ProviderError):
            return None
        # A verdict in other words, such as "partly", may have earned something.
        word = _word_in(text, answer)
        return word in _OPPOSITES if word else points > 0 if text else None


def _word_in(reply: str, answer: str) -> str | None:
    if match := re.search(r'"\s*:\s*(true|false)\b', reply):
        return match[1]
    if match := re.search(r"GRADE:\W{0,4}([CI])\b\W*$", reply):
        return match[1].lower()
    return read_verdict(
        reply, [word for word in _OPPOSITES_BOTH_WAYS if word not in "ci"], answer=answer
    )


def item_texts(found: Any) -> Any:
    """A list of references, in which an item of a rubric may be a dict."""
    if not isinstance(found, list | tuple):
        return found
    return [each[key] if (key := _text_key(each)) else each for each in found]


def with_item_texts(entries: Sequence[Any], texts: list[str]) -> list[Any]:
    """The reverse of `item_texts`."""
    pairs = zip(cycle(entries or [""]), texts)
    return [{**old, key: text} if (key := _text_key(old)) else text for old, text in pairs]


def _text_key(entry: Any) -> str | None:
    """An item's own words are its longest text. The others are such things as an id or a tag."""
    keys = [k for k, v in entry.items() if isinstance(v, str)] if isinstance(entry, dict) else []
    return max(keys, key=lambda key: len(entry[key]), default=None)


def _points_of(entry: Any) -> float:
    keys = ("points", "weight") if isinstance(entry, dict) else ()
    return next((entry[key] for key in keys if isinstance(entry.get(key), int | float)), 1)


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
