"""A list of chat messages in OpenAI's form, as the turns of a case."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cfe_guard._files._errors import Fault, quoted
from cfe_guard._types import ToolCall, Turn

_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}


def is_chat(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(m, dict) and "role" in m for m in value)


def turns_in(messages: list[Any]) -> tuple[Turn, ...]:
    """A tool's reply goes to the call whose id it gives, or else to the first that has none."""
    turns: list[Turn] = []
    waiting: dict[int, object] = {}  # the ids of the last turn's calls, by their place in it
    for message in messages:
        role = str(message.get("role")).strip().lower() if isinstance(message, dict) else ""
        if role in _ROLES:
            if message.get("function_call"):
                raise Fault("a message has a function_call. Save it under tool_calls")
            given = message.get("tool_calls") or []
            given = given if isinstance(given, list) else [given]
            turns.append(Turn(_ROLES[role], _text(message), list(map(_call, given))))
            waiting = {place: call.get("id") for place, call in enumerate(given)}
        elif role != "tool":
            raise Fault(f"a message's role is {quoted(role)}, not {', '.join(_ROLES)} or tool")
        elif not waiting:
            raise Fault("a tool's message follows no call of a tool")
        else:
            place = min(waiting, key=lambda at: waiting[at] != message.get("tool_call_id"))
            del waiting[place]
            calls = list(turns[-1].tool_calls)
            calls[place] = replace(calls[place], result=_text(message))
            turns[-1] = replace(turns[-1], tool_calls=calls)
    return tuple(turns)


def _text(message: dict[str, Any]) -> str:
    content, texts = message.get("content") or "", []
    for block in content if isinstance(content, list) else [content]:
        match block:
            case str(text) | {"text": str(text)}:
                texts.append(text)
            case _:
                raise Fault(f"a message holds {quoted(str(block))}, which isn't text")
    return "\n".join(texts)


def _call(call: object) -> ToolCall:
    match call:
        case {"function": {"name": str(name), "arguments": arguments}}:
            with suppress(TypeError, ValueError, RecursionError):
                arguments = json.loads(arguments)
            return ToolCall(name, arguments)
    raise Fault(f"the tool call {quoted(str(call))} has no function with a name and arguments")
