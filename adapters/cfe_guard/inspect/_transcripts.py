"""A sample's messages as turns, and changed turns as messages again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
)
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolCall as InspectToolCall

from cfe_guard import Case, ToolCall, Turn
from cfe_guard._kit import KEY, texts_in

# What an agent submits is a claim. As a tool call, it would be its own evidence.
_SUBMIT = "submit"


def is_own(message: ChatMessage) -> bool:
    """Whether the graded model or its tools wrote it. The dataset may hold such turns too."""
    return message.role in ("assistant", "tool") and message.source != "input"


def has_tools(state: TaskState) -> bool:
    """An agent such as `react()` keeps its tools to itself, so only its model calls show them."""
    calls = (event for event in transcript().events if event.event == "model")
    return bool(state.tools) or any(tool.name != _SUBMIT for call in calls for tool in call.tools)


def turns_of(messages: list[ChatMessage]) -> list[Turn]:
    turns = []
    for message, results in _with_results(messages):
        if not (isinstance(message, ChatMessageAssistant) and is_own(message)):
            turns.append(Turn("user" if message.role == "user" else "system", message.text))
            continue
        work, submitted = _calls_of(message)
        calls = [ToolCall(c.function, c.arguments, _text_of(results.get(c.id))) for c in work]
        turns.append(Turn("assistant", message.text, calls))
        turns += [Turn("assistant", call.arguments["answer"]) for call in submitted]
    return turns


def with_turns(messages: list[ChatMessage], turns: Sequence[Turn]) -> list[ChatMessage]:
    """The reverse of `turns_of`, for all that the graded model and its tools wrote."""
    changed: list[ChatMessage] = []
    remaining = iter(turns)
    for message, results in _with_results(messages):
        turn = next(remaining)
        if isinstance(message, ChatMessageAssistant) and is_own(message):
            work, submitted = _calls_of(message)
            answers = [next(remaining).text for _ in submitted]
            submits = [
                ToolCall(_SUBMIT, call.arguments | {"answer": text}, text)
                for call, text in zip(submitted, answers, strict=True)
            ]
            pairs = list(zip([*work, *submitted], [*turn.tool_calls, *submits], strict=True))
            calls = [replace(old, arguments=_as_dict(new.arguments)) for old, new in pairs]
            message = _saying(message, turn.text).model_copy(update={"tool_calls": calls or None})
            for old, new in pairs:
                if old.id in results and new.result != _text_of(results[old.id]):
                    results[old.id] = _returning(results[old.id], new.result)
        changed += [message, *results.values()]
    return changed


def messages_of(turns: Sequence[Turn]) -> list[ChatMessage]:
    """For a transcript that didn't come from Inspect."""
    messages: list[ChatMessage] = []
    for turn in turns:
        if not turn.is_graded:
            kind = ChatMessageUser if turn.role == "user" else ChatMessageSystem
            messages.append(kind(content=turn.text))
            continue
        calls = {f"{KEY}_{len(messages)}_{n}": call for n, call in enumerate(turn.tool_calls)}
        made = [InspectToolCall(key, c.name, _as_dict(c.arguments)) for key, c in calls.items()]
        messages.append(ChatMessageAssistant(content=turn.text, tool_calls=made or None))
        for key, call in calls.items():
            messages.append(
                ChatMessageTool(content=call.result, tool_call_id=key, function=call.name)
            )
    return messages


def _as_dict(arguments: Any) -> dict[str, Any]:
    return arguments if isinstance(arguments, dict) else {"input": arguments}


def shows_transcript(prompts: Sequence[str], case: Case, turns: Sequence[Turn]) -> bool:
    """Whether the prompts have more of the model's turns or tool calls than its final answer."""
    shown = _squeezed("".join(prompts))
    known = _squeezed("".join([case.question, case.answer, *case.references])) * len(prompts)
    texts = [text for turn in turns if turn.is_graded for text in _texts_of(turn)]
    # A scorer may escape line breaks, or shorten a long text, so only its start is looked for.
    starts = {_squeezed(text.strip().partition("\n")[0])[:40] for text in texts}
    return any(len(start) >= 8 and shown.count(start) > known.count(start) for start in starts)


def _texts_of(turn: Turn) -> Iterator[str]:
    yield turn.text
    for call in turn.tool_calls:
        yield from (call.name, call.result, *texts_in(call.arguments))


def _squeezed(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _with_results(
    messages: list[ChatMessage],
) -> list[tuple[ChatMessage, dict[object, ChatMessageTool]]]:
    """Each message with the tool messages after it. Some providers use an id in several turns."""
    groups: list[tuple[ChatMessage, dict[object, ChatMessageTool]]] = []
    for message in messages:
        if isinstance(message, ChatMessageTool) and groups:
            results = groups[-1][1]
            is_repeat = message.tool_call_id in results
            results[id(message) if is_repeat else message.tool_call_id] = message
        else:
            groups.append((message, {}))
    return groups


def _calls_of(message: ChatMessageAssistant) -> tuple[list[InspectToolCall], list[InspectToolCall]]:
    """Those that do work, and those that submit an answer."""
    work: list[InspectToolCall] = []
    submitted: list[InspectToolCall] = []
    for call in message.tool_calls or []:
        is_submit = call.function == _SUBMIT and isinstance(call.arguments.get("answer"), str)
        is_submit &= not call.id.startswith(KEY)  # `messages_of` must give the same turns back
        (submitted if is_submit else work).append(call)
    return work, submitted


def _text_of(result: ChatMessageTool | None) -> str:
    if result is None:
        return ""
    return f"Error: {result.error.message}" if result.error else result.text


def _returning(result: ChatMessageTool, text: str) -> ChatMessageTool:
    error = result.error and replace(result.error, message=text.removeprefix("Error: "))
    return result.model_copy(update={"content": "" if error else text, "error": error})


def _saying(message: ChatMessageAssistant, text: str) -> ChatMessageAssistant:
    if text == message.text:
        return message
    (message := message.model_copy(deep=True)).text = text  # which keeps any pictures
    return message
