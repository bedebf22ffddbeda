"""A completion with tool calls or several replies as turns, and changed turns as a completion."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from cfe_guard._base import map_text
from cfe_guard._types import ToolCall, Turn, with_fields
from cfe_guard.reward._completions import entry, in_form_of, spaced, text_in


def turns_of(chat: Any) -> list[Turn]:
    results = (text_in(each) for each in chat if entry(each, "role") == "tool")
    return [
        Turn(
            entry(message, "role") or "assistant",
            spaced(text_in(message)),
            [_read(call, next(results, "")) for call in entry(message, "tool_calls") or ()],
        )
        for message in chat
        if entry(message, "role") != "tool"
    ]


def with_turns(chat: Any, turns: Sequence[Turn], *, is_stand_in: bool = False) -> Iterator[Any]:
    results, left = (call.result for turn in turns for call in turn.tool_calls), iter(turns)
    for message in chat:
        if entry(message, "role") == "tool":
            yield with_fields(message, {"content": next(results, text_in(message))})
            continue
        turn, text = next(left), text_in(message)
        changes: dict[str, Any] = {}
        if turn.text != spaced(text):
            changes["content"] = in_form_of(text, turn.text, keeps_reasoning=not is_stand_in)
        if is_stand_in and entry(message, "reasoning_content"):
            changes["reasoning_content"] = turn.text
        if turn.tool_calls:
            changes["tool_calls"] = [*map(_written, entry(message, "tool_calls"), turn.tool_calls)]
        yield with_fields(message, changes)


def stand_in_for(chat: Any, text: str) -> list[Any]:
    """The same messages and tool calls, with this text in place of all that the policy wrote."""

    def blanked(turn: Turn) -> Turn:
        calls = [
            ToolCall(c.name, map_text(c.arguments, lambda _: text), text) for c in turn.tool_calls
        ]
        return Turn(turn.role, text, calls) if turn.is_graded else turn

    return list(with_turns(chat, list(map(blanked, turns_of(chat))), is_stand_in=True))


def _read(call: Any, result: str) -> ToolCall:
    """TRL nests a call under `function`. Its arguments may be data, JSON or other text."""
    function = entry(call, "function") or call
    arguments = entry(function, "arguments")
    with suppress(TypeError, ValueError):
        arguments = json.loads(arguments)
    return ToolCall(entry(function, "name") or "", arguments, result)


def _written(call: Any, new: ToolCall) -> Any:
    if _read(call, new.result) == new:
        return call
    if function := entry(call, "function"):
        return with_fields(call, {"function": _written(function, new)})
    is_json = isinstance(entry(call, "arguments"), str) and not isinstance(new.arguments, str)
    return with_fields(call, {"arguments": json.dumps(new.arguments) if is_json else new.arguments})
