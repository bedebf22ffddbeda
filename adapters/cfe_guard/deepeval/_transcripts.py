"""Conversations, tool calls and traces as the core's turns, and its changes put back in them."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from cfe_guard import Case, ToolCall, Turn
from cfe_guard._base import map_text
from cfe_guard._kit import texts_in, with_texts
from cfe_guard.deepeval._private import TRACE
from deepeval.test_case import MCPToolCall
from deepeval.tracing.utils import make_json_serializable

TOOLS = ("tools_called", "mcp_tools_called")
# A shorter text may stand inside another by chance, so only its whole copies are replaced.
_DISTINCTIVE = 20


def turns_in(name: str, value: Any) -> Iterator[Turn]:
    """One graded field of a test case or a turn. Each of its texts is a turn by itself."""
    if name == TRACE:
        yield from _span_turns(value, texts_in(value.get("input")), texts_in(value.get("output")))
    elif name in TOOLS:
        for tool in value:
            if isinstance(tool, MCPToolCall):
                yield _calling(tool.name, tool.args, tool.result)
            else:
                yield from _saying(tool.reasoning)
                yield _calling(tool.name, tool.input_parameters, tool.output)
    elif name == "retrieval_context":
        yield from _saying(list(map(passage_text, value)))
    else:
        yield from _saying(value)


def passage_text(passage: object) -> str:
    return str(getattr(passage, "context", passage))


def _span_turns(span: Mapping[str, Any], asked: list[str], replies: list[str]) -> Iterator[Turn]:
    kind, given, output = span.get("type"), span.get("input"), span.get("output")
    # A function of no declared type is work, unless all it does is to write the final reply.
    is_work = kind in ("tool", "retriever") or (
        kind not in ("llm", "agent") and not (replies and set(replies) <= set(texts_in(output)))
    )
    if not is_work and kind != "llm":  # what one agent tells another; a model's input is a copy
        yield from _saying([text for text in texts_in(given) if text not in asked])
    for child in span.get("children", ()):
        yield from _span_turns(child, asked, replies)
    yield from turns_in("tools_called", span.get("tools_called", ()))
    if is_work:
        yield _calling(str(span.get("name")), given, span.get("error") or output)
    else:
        yield from _saying(output)


def _saying(value: Any) -> list[Turn]:
    return [Turn("assistant", text) for text in texts_in(value)]


def _calling(name: str, arguments: Any, result: Any) -> Turn:
    if not isinstance(result, str | None):
        # The core changes `arguments` string by string, so there a result keeps its structure.
        arguments, result = {"arguments": arguments, "result": result}, None
    call = ToolCall(name, _as_data(arguments or {}), result or "")
    return Turn("assistant", tool_calls=[call])


def _as_data(value: Any) -> Any:
    """As plain JSON data. DeepEval's own function would alter strings, which must match later."""

    def convert(part: Any) -> Any:
        if isinstance(part, BaseModel):
            return _as_data(vars(part))
        if type(part) in (dict, list, tuple):
            return None
        return make_json_serializable(part)  # type: ignore[no-untyped-call]

    return map_text(value, str, convert)


def graded_texts(case: Case) -> list[str]:
    """Every string that the model wrote or got back from a tool, in order."""
    turns = [turn for turn in case.turns if turn.is_graded]
    calls = [[call.arguments, call.result] for turn in turns for call in turn.tool_calls]
    return texts_in([[turn.text for turn in turns], calls]) if case.turns else [case.answer]


def replacements(old: Case, new: Case) -> dict[str, str]:
    """Each graded text that differs in a rerun, with what takes its place."""
    pairs = zip(graded_texts(old), graded_texts(new), strict=True)
    if (changed := {was: now for was, now in pairs if was != now}) or old.answer == new.answer:
        return changed
    # Only the answer differs, as with a planted fault. Each turn may be graded alone, so each
    # gets what was added.
    before, found, after = new.answer.partition(old.answer or "\0")
    texts = [turn.text for turn in old.turns if turn.is_graded and turn.text]
    return {text: before + text + after if found else new.answer for text in texts}


def replaced(name: str, value: Any, changed: Mapping[str, str]) -> Any:
    """A copy of a field with these texts changed. A trace also has them inside later prompts."""

    def change(text: str) -> str:
        if text in changed or name != TRACE:
            return changed.get(text, text)
        for was, now in changed.items():
            text = text.replace(was, now) if len(was) >= _DISTINCTIVE else text
        return text

    return with_texts(value, change)


def asked_otherwise(trace: dict[str, Any], question: str) -> dict[str, Any]:
    """A trace with this question in place of its input, and of the copies in its prompts."""
    asked = [text for text in texts_in(trace.get("input")) if len(text) >= _DISTINCTIVE]
    return {**replaced(TRACE, trace, dict.fromkeys(asked, question)), "input": question}


def emptied(name: str, value: Any, case: Case) -> Any:
    """A field with only the case's answer in it. Calls stay, or a metric may skip its judge."""
    if name == TRACE:
        return {"name": "agent", "input": case.question, "output": case.answer, "children": []}
    if name in TOOLS:  # the model chose the arguments' names too
        key = "args" if name == "mcp_tools_called" else "input_parameters"
        value = [tool.model_copy(update={key: {"text": ""}}) for tool in value]
    return with_texts(value, lambda _: case.answer)
