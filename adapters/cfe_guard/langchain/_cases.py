"""Between an evaluator's named inputs and the core's `Case`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from langchain_core.agents import AgentAction
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage

from cfe_guard import Case
from cfe_guard.adapter import Call, Changes, map_text

Values: TypeAlias = dict[str, Any]

# In a message, document or content block, these keys hold what someone said.
_TOOL_USE = ("tool_input", "tool_calls", "function", "arguments", "args")
_SAID = ("content", "page_content", "text", *_TOOL_USE)
_BLOCKS = ("text", "image", "image_url", "audio", "input_audio", "file", "function", "tool_call")


class Slot(NamedTuple):
    """One untrusted input of an evaluator."""

    key: str
    role: str
    """The field of `Case` that it fills, or `"messages"` for none."""
    render: Callable[[Any], str] | None = None
    """How the host turns it into text. `None` where the host's code may take it apart."""
    field: str | None = None
    """The key to look under when the value is a dict."""

    def get(self, values: Values) -> Any:
        value = values.get(self.key)
        if self.field is None or not isinstance(value, Mapping):
            return value
        if self.field not in value:
            raise ValueError(
                f"{self.role}_key is {self.field!r}, but {self.key} has only the keys {list(value)}"
            )
        return value[self.field]

    def set(self, values: Values, part: Any) -> None:
        is_inside = self.field is not None and isinstance(values[self.key], Mapping)
        values[self.key] = {**values[self.key], self.field: part} if is_inside else part


def as_case(slots: list[Slot], values: Values) -> Case:
    parts: dict[str, list[str]] = {"question": [], "answer": [], "context": [], "messages": []}
    reference: str | list[str] | None = None
    for slot in slots:
        value = slot.get(values)
        if slot.role != "reference":
            parts[slot.role] += texts(value)
        elif value is not None:
            # Joined, the fields of a reference would stand in no prompt.
            found = texts(value)
            reference = found[0] if len(found) == 1 and not is_text_list(value) else found
    question, answer = "\n".join(parts["question"]), "\n".join(parts["answer"])
    return Case(question=question, answer=answer, reference=reference, context=parts["context"])


def as_values(slots: list[Slot], case: Case) -> Values:
    """The inputs for a case that no host supplied."""
    given = vars(case) | {"context": "\n\n".join(case.context)}
    return {slot.key: given.get(slot.role) or "" for slot in slots}


def swapped(slots: list[Slot], values: Values, call: Call) -> Values:
    """The inputs with whatever the guard changed for this run, each in its own shape."""
    old, new = call.original, call.case
    if new is old:
        return dict(values)
    # Other inputs may repeat the question or the answer, and the judge could read them there.
    repeats = {old.question: new.question, old.answer: new.answer, "": ""}
    changed, changes = dict(values), Changes(call)
    for key, value in values.items():
        if any(repeats.get(text, text) != text for text in texts(value)):
            changed[key] = map_said(value, lambda leaf: repeats.get(str(leaf)) or leaf)
    for role in ("question", "answer", "reference", "context"):
        group = [slot for slot in slots if slot.role == role and slot.get(values) is not None]
        parts = [slot.get(values) for slot in group]
        if parts and role in changes:
            parts = _replaced(role, parts, changes)
        for slot, part in zip(group, parts, strict=True):
            slot.set(changed, part)
    return changed


def _replaced(role: str, parts: list[Any], changes: Changes) -> Any:
    old, new = texts(parts), getattr(changes.new, role)
    new = "\n\n".join(new) if role == "context" else new
    if not old or (is_text_list(new) and is_text_list(parts[0])):
        return [new] * len(parts)
    pieces = iter(changes.in_pieces(role, old))
    return map_said(parts, lambda leaf: changes.typed_like(leaf, next(pieces)))


def map_said(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in the same shape, with `change` applied to each leaf but roles, ids and media."""

    def special(node: Any) -> Any:
        if isinstance(node, BaseMessage | Document | AgentAction):
            fields = {name: item for name, item in vars(node).items() if name in _SAID}
            return node.model_copy(update=map_said(fields, change))
        if not isinstance(node, Mapping):
            return None if node is None or type(node) in (list, tuple) else change(node)
        is_speech = ("role" in node and "content" in node) or node.get("type") in _BLOCKS
        keys = _SAID if is_speech and any(key in node for key in _SAID + _BLOCKS) else node
        return {key: map_said(item, change) if key in keys else item for key, item in node.items()}

    return map_text(value, change, special)


def texts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    found: list[str] = []

    def note(leaf: Any) -> Any:
        found.append(str(leaf))
        return leaf

    map_said(value, note)
    return found


def is_text_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
