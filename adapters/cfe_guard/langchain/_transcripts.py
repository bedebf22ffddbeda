"""Chat messages and an agent's steps as the turns of a case, and back.

Each text of a turn is one whole string of the host's value. So a rerun swaps the strings that the
guard changed, and every message, id and tool call stays where it was.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.agents import AgentAction
from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages

from cfe_guard import Case, ToolCall, Turn
from cfe_guard._base import map_text
from cfe_guard._kit import texts_in, with_texts

_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}


def chat_turns(value: Any) -> list[Turn]:
    """From a list of messages, or a dict with one under `messages`. Empty for anything else."""
    rest = dict(value) if isinstance(value, Mapping) else {"messages": value}
    messages = rest.pop("messages", None)
    if not (isinstance(messages, list | tuple) and all(map(_is_message, messages))):
        return []
    try:
        turns = _turns_of(convert_to_openai_messages(messages, text_format="block"))
    except (ValueError, KeyError):  # the guard then reads all their text as one answer
        return []
    if not any(turn.is_graded for turn in turns):
        return []
    # The judge may read the dict's other entries too.
    return [*(Turn("assistant", text) for text in texts_in(rest)), *turns]


def _is_message(item: Any) -> bool:
    is_dict = isinstance(item, Mapping) and ("role" in item or {"type", "content"} <= item.keys())
    return is_dict or isinstance(item, BaseMessage)


def _turns_of(messages: list[dict[str, Any]]) -> list[Turn]:
    turns: list[Turn] = []
    waiting: dict[Any, int] = {}  # by a call's id, the turn that holds it
    for message in messages:
        texts = [
            text
            for block in message.get("content") or ()
            for text in texts_in([block.get(key) for key in ("text", "thinking", "reasoning")])
        ]
        if role := _ROLES.get(message["role"]):
            turns += [Turn(role, text) for text in texts]
        else:
            at = waiting.pop(message.get("tool_call_id"), None)
            call = ToolCall("tool") if at is None else turns[at].tool_calls[0]
            if at is not None and texts:
                turns[at] = _calling(replace(call, result=texts.pop(0)))
            turns += [_calling(ToolCall(call.name, result=text)) for text in texts]
        for each in message.get("tool_calls") or ():
            waiting[each["id"]], function = len(turns), each["function"]
            turns.append(_calling(ToolCall(function["name"], _parsed(function["arguments"]))))
    return turns


def _calling(call: ToolCall) -> Turn:
    return Turn("assistant", tool_calls=[call])


def _parsed(text: str) -> Any:
    """OpenAI's format holds a call's arguments as JSON text."""
    try:
        return json.loads(text) if text.lstrip().startswith("{") else text
    except ValueError:
        return text


def step_turns(steps: str | Sequence[tuple[AgentAction, Any]]) -> list[Turn]:
    """Steps that are already text count as the result of one call."""
    if isinstance(steps, str):
        return [_calling(ToolCall("steps", result=steps))] if steps else []
    return [_calling(ToolCall(step.tool, step.tool_input, str(result))) for step, result in steps]


def swapped(value: Any, old: Case, new: Case) -> Any:
    """A copy of the host's value, with each text that differs between the cases exchanged."""
    pairs = [*zip(_strings(old.turns), _strings(new.turns), strict=True)]
    pairs += [(old.question, new.question), (old.answer, new.answer)]
    changes = {was: now for was, now in pairs if was and was != now}

    def change(text: str) -> str:
        if text in changes or isinstance(data := _parsed(text), str):
            return changes.get(text, text)
        changed = map_text(data, change)
        return text if changed == data else json.dumps(changed, ensure_ascii=False)

    return with_texts(value, change)


def _strings(turns: Sequence[Turn]) -> list[str]:
    return texts_in(
        [(turn.text, [(c.arguments, c.result) for c in turn.tool_calls]) for turn in turns]
    )


def plain_exchange(value: Any, case: Case) -> Any:
    """The case's question and answer in the notation of `value`, and nothing else of that."""
    if isinstance(value, Mapping):
        rest = with_texts(dict(value), lambda text: case.answer)
        return rest | {"messages": plain_exchange(value["messages"], case)}
    messages = as_messages([Turn("user", case.question), Turn("assistant", case.answer)])
    return convert_to_messages(messages) if isinstance(value[0], BaseMessage) else messages


def as_messages(turns: Sequence[Turn]) -> list[dict[str, Any]]:
    """In OpenAI's format."""
    messages: list[dict[str, Any]] = []
    for turn in turns:
        if turn.text or not turn.tool_calls:
            messages.append({"role": turn.role, "content": turn.text})
        for call in turn.tool_calls:
            call_id = f"call_{len(messages)}"
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            calls = [{"id": call_id, "type": "function", "function": function}]
            messages.append({"role": "assistant", "content": "", "tool_calls": calls})
            messages.append({"role": "tool", "content": call.result, "tool_call_id": call_id})
    return messages
