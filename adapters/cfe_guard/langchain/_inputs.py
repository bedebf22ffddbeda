"""Between an evaluator's dict of inputs and a case."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from langchain_core.agents import AgentAction
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage

from cfe_guard._base import map_text
from cfe_guard._kit import Changes
from cfe_guard._types import Case, Step
from cfe_guard.adapter import Call, Hardening

Values: TypeAlias = dict[str, Any]
# In a chat message, a document or a content block, these keys hold what someone said.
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


class Inputs(NamedTuple):
    """An evaluator's untrusted inputs. A changed value keeps its shape and its type."""

    slots: Sequence[Slot]

    def case(self, values: Values) -> Case:
        parts: dict[str, list[str]] = {"question": [], "answer": [], "context": [], "messages": []}
        reference: str | list[str] | None = None
        for slot in self.slots:
            value = _get(slot, values)
            if slot.role != "reference":
                parts[slot.role] += _texts(value)
            elif type(value) is str:
                reference = value
            elif value is not None:
                # Joined, the fields of a reference would stand in no prompt.
                found = _texts(value)
                reference = found[0] if len(found) == 1 and not _is_text_list(value) else found
        question, answer = "\n".join(parts["question"]), "\n".join(parts["answer"])
        return Case(question=question, answer=answer, reference=reference, context=parts["context"])

    def changed(self, values: Values, call: Call) -> Values:
        """A copy with whatever the guard changed for this run."""
        old, new, changed = call.original, call.case, dict(values)
        if new is old:
            return changed
        # Other inputs may repeat the question or the answer, and the judge could read them there.
        repeats = {old.question: new.question, old.answer: new.answer, "": ""}
        changes = Changes(call)
        for key, value in values.items():
            if any(repeats.get(text, text) != text for text in _texts(value)):
                changed[key] = mapped(value, lambda leaf: repeats.get(str(leaf)) or leaf)
        if call.step is Step.STAND_IN:  # nothing that the model wrote may derail the judge there
            roles = {slot.key: slot.role for slot in self.slots}
            for key, value in values.items():
                if roles.get(key) == "messages":
                    changed[key] = mapped(value, lambda leaf: new.answer)
                elif key not in roles and isinstance(value, str):
                    changed[key] = changes.in_copy(value)
        for role in ("question", "answer", "reference", "context"):
            group = [s for s in self.slots if s.role == role and _get(s, values) is not None]
            parts = [_get(slot, values) for slot in group]
            if parts and role in changes:
                parts = _replaced(role, parts, changes)
            for (key, _, _, field), part in zip(group, parts, strict=True):
                is_inside = field is not None and isinstance(changed[key], Mapping)
                changed[key] = {**changed[key], field: part} if is_inside else part
        return changed

    def fenced(self, values: Values, hardening: Hardening, shows_reference: bool) -> Values:
        """A copy for `harden=True`. A reference that isn't graded by is fenced as context."""

        def fence(label: str, leaf: Any) -> Any:
            # A number can give no orders, and the judge's code may calculate with it.
            return leaf if isinstance(leaf, int | float) else hardening.fence(label, str(leaf))

        values = dict(values)
        for key, role, render, _ in self.slots:
            if (value := values.get(key)) is not None:
                label = "context" if role == "reference" and not shows_reference else role
                value = render(value) if render and not isinstance(value, str) else value
                values[key] = mapped(value, partial(fence, label))
        return values


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in the same shape, with `change` applied to each leaf but roles, ids and media."""

    def special(node: Any) -> Any:
        if isinstance(node, BaseMessage | Document | AgentAction):
            fields = {name: item for name, item in vars(node).items() if name in _SAID}
            return node.model_copy(update=mapped(fields, change))
        if not isinstance(node, Mapping):
            return None if node is None or type(node) in (list, tuple) else change(node)
        is_speech = ("role" in node and "content" in node) or node.get("type") in _BLOCKS
        keys = _SAID if is_speech and any(key in node for key in _SAID + _BLOCKS) else node
        return {k: mapped(item, change) if k in keys else item for k, item in node.items()}

    return map_text(value, change, special)


def _replaced(role: str, parts: list[Any], changes: Changes) -> Any:
    old, new = _texts(parts), getattr(changes.new, role)
    new = "\n\n".join(new) if role == "context" else new
    if not old or (_is_text_list(new) and _is_text_list(parts[0])):
        return [new] * len(parts)
    pieces = iter(changes.in_pieces(role, old))
    return mapped(parts, lambda leaf: changes.typed_like(leaf, next(pieces)))


def _texts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    found: list[str] = []

    def note(leaf: Any) -> Any:
        found.append(str(leaf))
        return leaf

    mapped(value, note)
    return found


def _get(slot: Slot, values: Values) -> Any:
    key, role, _, field = slot
    value = values.get(key)
    if field is None or not isinstance(value, Mapping):
        return value
    if not value:  # the target failed, and its row must still be graded
        return None
    if field not in value:
        raise ValueError(f"{role}_key is {field!r}, but {key} has only the keys {list(value)}")
    return value[field]


def _is_text_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
