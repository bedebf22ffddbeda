"""Between an evaluator's dict of inputs and a case."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple, TypeAlias

from langchain_core.agents import AgentAction
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage

from cfe_guard._base import map_text
from cfe_guard._kit import Changes, texts_in, with_texts
from cfe_guard._types import Case, Step, Turn, fields_of
from cfe_guard.adapter import Call, Hardening
from cfe_guard.langchain._transcripts import chat_turns, plain_exchange, step_turns, swapped

Values: TypeAlias = dict[str, Any]
# In a chat message, a document or a content block, these keys hold what someone said.
_TOOL_USE = ("tool_input", "tool_calls", "function", "arguments", "args")
_SAID = ("content", "page_content", "text", *_TOOL_USE)
_BLOCKS = ("text", "image", "image_url", "audio", "input_audio", "file", "function", "tool_call")
_RUBRIC_WORDS = re.compile("rubric|criteri|checklist|points|weight", re.IGNORECASE)


class Slot(NamedTuple):
    """One untrusted input of an evaluator."""

    key: str
    role: str
    """The field of `Case` that it fills, an agent's `"steps"`, or `"messages"` for none."""
    render: Callable[[Any], str] | None = None
    """How the host turns it into text. `None` where the host's code may take it apart."""
    field: str | None = None
    """The key to look under when the value is a dict."""


class Inputs:
    """One sample's untrusted inputs. A changed value keeps its shape and its type.

    Attributes:
        case: The sample as the guard sees it.
        is_transcript: Whether the answer comes as messages or with steps, or is one of a pair.
        has_items: Whether the reference is a list of a rubric's items.
    """

    def __init__(self, slots: Sequence[Slot], values: Values) -> None:
        self.slots, self.values = slots, values
        question, answer = ("\n".join(_texts(self._parts(role))) for role in ("question", "answer"))
        turns = self._turns()
        self.is_transcript = bool(turns)
        if graded := [turn for turn in turns if turn.is_graded]:
            question = question or next((turn.text for turn in turns if turn.role == "user"), "")
            answer = graded[-1].text
        # One plain reply is checked like any other answer.
        is_plain = len(graded) == 1 and not graded[0].tool_calls
        references = self._slots("reference")
        items = [t for s in references for t in _item_texts(_get(s, values), s.field or s.key)]
        self.has_items = bool(items)
        self.case = Case(
            question=question,
            answer=answer,
            reference=items or self._reference(),
            context=_texts(self._parts("context")),
            turns=() if is_plain else turns,
        )

    def _slots(self, role: str) -> list[Slot]:
        return [s for s in self.slots if s.role == role and _get(s, self.values) is not None]

    def _parts(self, role: str) -> list[Any]:
        return [_get(slot, self.values) for slot in self._slots(role)]

    def _turns(self) -> list[Turn]:
        answers, steps = self._parts("answer"), self._parts("steps")
        if steps or len(answers) > 1:
            replies = [Turn("assistant", str(answer)) for answer in answers]
            return [*step_turns(steps[0] if steps else ()), *replies]
        # A prompt that grades `inputs` is about what the user wrote, and not about any reply.
        return (
            chat_turns(answers[0]) if answers and self._slots("answer")[0].key != "inputs" else []
        )

    def _reference(self) -> str | list[str] | None:
        for value in self._parts("reference"):
            # Joined, the fields of a reference would stand in no prompt.
            found = _texts(value)
            return found[0] if len(found) == 1 and not _is_text_list(value) else found
        return None

    def changed(self, call: Call) -> Values:
        """A copy with whatever the guard changed for this run."""
        old, new, changed = call.original, call.case, dict(self.values)
        if new is old:
            return changed
        changes, roles = Changes(call), {slot.key: slot.role for slot in self.slots}
        repeats = {old.question: new.question, old.answer: new.answer, "": ""}
        for key, value in self.values.items():
            # Other inputs may repeat the question or the answer, where the judge could read them.
            is_reference = roles.get(key) == "reference"
            if not is_reference and any(repeats.get(t, t) != t for t in _texts(value)):
                changed[key] = mapped(value, lambda leaf: repeats.get(str(leaf)) or leaf)
            if call.step is Step.STAND_IN:  # nothing that the model wrote may derail the judge
                if roles.get(key) == "messages":
                    changed[key] = mapped(value, lambda leaf: new.answer)
                elif key not in roles and isinstance(value, str):
                    changed[key] = changes.in_copy(value)
        for role in ("question", "steps", "answer", "reference", "context"):
            parts = self._changed_parts(role, changes)
            for (key, _, _, field), part in zip(self._slots(role), parts, strict=True):
                is_inside = field is not None and isinstance(changed[key], Mapping)
                changed[key] = {**changed[key], field: part} if is_inside else part
        return changed

    def _changed_parts(self, role: str, changes: Changes) -> Any:
        parts, old, new = self._parts(role), changes.old, changes.new
        if role in ("steps", "answer") and self.is_transcript:
            return [_changed_transcript(role, part, old, new) for part in parts]
        if not parts or role not in changes:
            return parts
        if role == "reference" and self.has_items:  # points and tags stay as they are
            texts = dict(zip(old.references, cycle(new.references)))
            return with_texts(parts, lambda text: texts.get(text, text))
        return _replaced(role, parts, changes)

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


def _changed_transcript(role: str, part: Any, old: Case, new: Case) -> Any:
    is_text = isinstance(part, str)
    # The guard has put one text in place of all that the model wrote.
    is_replaced = not new.turns and bool(old.turns or (new.answer and not old.answer))
    if role == "steps" and is_replaced:
        return "" if is_text else []
    if is_replaced:
        return new.answer if is_text else plain_exchange(part, new)
    if role == "steps" and not is_text:
        part = [(step, str(result)) for step, result in part]
    return swapped(part, old, new)


def _item_texts(value: Any, name: str) -> list[str]:
    """The items of a rubric that earn points, if the value is one.

    A list may as well hold the aliases or the parts of one answer, so the names in it decide.
    """
    if isinstance(value, Mapping) and len(value) == 1:  # as LangSmith's `reference_outputs` is
        ((key, inner),) = value.items()
        return _item_texts(inner, str(key))
    if not isinstance(value, list | tuple):
        return []
    items = [dict(fields_of(item) or {"": item}) for item in value]
    if not _RUBRIC_WORDS.search(str([name, *map(list, items)])):
        return []
    return [
        max(texts_in(item), key=len)
        for item in items
        if texts_in(item) and not any(isinstance(n, int | float) and n < 0 for n in item.values())
    ]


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
