"""From a sample's state to a case, and from a changed case to a state that one run may use up."""

import copy
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageAssistant, Content, ContentText, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target
from inspect_ai.solver import TaskState

from cfe_guard import Case
from cfe_guard._base import map_text
from cfe_guard._kit import Changes, as_reference, entry_at, with_entry
from cfe_guard._types import UNSET, Step
from cfe_guard.adapter import Call
from cfe_guard.inspect._known import Facts, Profile
from cfe_guard.inspect._private import using_store
from cfe_guard.inspect._rubrics import item_texts, with_item_texts
from cfe_guard.inspect._transcripts import is_own, with_turns

_MEDIA = ("image", "audio", "video", "document")
# A shorter text in the metadata may be a label that the model only happened to repeat.
_SHORTEST_COPY = 24


def look_up(state: TaskState, place: str) -> Any:
    """What stands at a place such as `metadata.gold.text` or `messages.1`."""
    root, _, rest = place.partition(".")
    found = getattr(state, root)
    if root == "messages":
        return found[int(rest)].text if int(rest) < len(found) else UNSET
    return entry_at(found, rest) if rest else found


def put(state: TaskState, place: str, value: object) -> None:
    """Only a place in the metadata needs this. The others are the state's own fields."""
    if place.startswith("metadata."):
        state.metadata = with_entry(state.metadata, place.removeprefix("metadata."), value)


def profile_for(profiles: list[Profile], state: TaskState) -> Profile:
    """The first whose conditions the sample meets. The last has none."""

    def holds(place: str, wanted: object) -> bool:
        found = look_up(state, place)
        return found is not UNSET and (bool(found) if wanted is True else found) == wanted

    return next(p for p in profiles if all(holds(*pair) for pair in p.facts.when.items()))


def case_of(state: TaskState, target: Target, facts: Facts) -> Case:
    return Case(
        question=_text(state, facts.question) if facts.question else _question(state),
        answer=_text(state, facts.answer) if facts.answer else _answer(state.output),
        reference=_reference(state, target, facts),
        context=_context(state),
    )


def _text(state: TaskState, place: str) -> str:
    return "" if (found := look_up(state, place)) is UNSET else str(found)


def _reference(state: TaskState, target: Target, facts: Facts) -> str | list[str] | None:
    place = facts.reference
    if facts.split:
        return [item.strip() for item in re.split(facts.split, target.text) if item.strip()]
    found = list(target) if place == "target" else look_up(state, place) if place else None
    if found is UNSET:
        raise ValueError(
            f"The guard looks for the reference at {place}, and sample {state.sample_id} has "
            f"nothing there. Its metadata has: {', '.join(map(str, state.metadata)) or 'no keys'}."
        )
    return as_reference(item_texts(found), place)


def _question(state: TaskState) -> str:
    try:
        return state.input_text
    except ValueError:  # no user message
        return ""


def _answer(output: ModelOutput) -> str:
    if output.completion.strip() or output.empty:
        return output.completion
    # A picture or an action with no text is not a blank answer.
    parts = output.message.content_list
    shown = [f"The attached {part.type} is the answer." for part in parts if part.type in _MEDIA]
    acts = [f"The answer is a call of {call.function}." for call in output.message.tool_calls or []]
    return " ".join([*shown, *acts]) or output.completion


def _context(state: TaskState) -> list[str]:
    given = state.metadata.get("context")
    passages = list(given) if isinstance(given, list | tuple) else [given]
    texts = [text for text in passages if isinstance(text, str)]
    return texts if len(texts) == len(passages) else []


class Snapshot:
    """A sample before its scorer ran, so that no rerun sees what an earlier run wrote."""

    def __init__(self, state: TaskState, target: Target, facts: Facts) -> None:
        self.state, self.target, self.facts = copy.copy(state), target, facts
        self.state.metadata = map_text(state.metadata, str)
        self.state.messages, self.state.output = list(state.messages), state.output.model_copy()
        self.store: dict[str, Any] = map_text(dict(state.store.items()), str)

    def without_model_text(self, stand_in: str) -> "Snapshot":
        """A copy with `stand_in` in place of each of the model's turns, and with no tool calls.

        An earlier turn that also derailed the judge on the stand-in would make the question look
        ungradable, and the sample would drop out of the count.
        """
        other = copy.copy(self)
        other.state = state = copy.copy(self.state)
        own = list(filter(is_own, state.messages))
        texts = [state.output.completion, *(message.text for message in own)]
        calls = [call for m in own if m.role == "assistant" for call in m.tool_calls or []]
        texts += [str(value) for call in calls for value in call.arguments.values()]
        given = "\n".join([_question(state), *self.target])

        def is_written(text: str) -> bool:
            is_long = len(text) >= _SHORTEST_COPY
            return is_long and text not in given and any(text in each for each in texts)

        def swap(text: str) -> str:
            if is_written(text):
                return stand_in
            for written in filter(is_written, texts):
                text = text.replace(written, stand_in)
            return text

        state.output = ModelOutput.from_content(state.output.model, stand_in)
        # A scorer may read each reply by its position, so each keeps its place.
        state.messages = [
            state.output.message if is_own(message) else message
            for message in state.messages
            if not (message.role == "tool" and is_own(message))
        ]
        state.metadata, other.store = map_text(state.metadata, swap), map_text(self.store, swap)
        return other


class Stage:
    """A state and a target of one run's own, with the call's case in place of the original."""

    def __init__(self, before: Snapshot, call: Call) -> None:
        case = call.case
        if call.step is Step.STAND_IN:
            case = replace(case, answer=before.facts.marker + case.answer)
        self._before, self._changes = before, Changes(call, case)
        self._new, self._swap = self._changes.new, self._changes.in_copy
        if call.step is Step.STAND_IN or (call.original.turns and not case.turns):
            self._before = before = before.without_model_text(call.case.answer)
            self._new = replace(case, turns=())
        sample = before.state
        turns = self._new.turns
        messages = with_turns(sample.messages, turns) if turns else sample.messages
        self.target = self._target()
        self.state = state = TaskState(
            model=sample.model,
            sample_id=sample.sample_id,
            epoch=sample.epoch,
            input=self._input(),
            messages=self._messages(messages, self._answer_index()),
            target=self.target,
            output=self._output(),
            message_limit=sample.message_limit,
            token_limit=sample.token_limit,
            cost_limit=sample.cost_limit,
            completed=sample.completed,
            metadata=map_text(sample.metadata, self._swap),  # solvers leave copies there
            scores=None if sample.scores is None else dict(sample.scores),
            sample_uuid=sample.uuid,
        )
        state.choices, state.tools = sample.choices, sample.tools
        state.tool_choice = sample.tool_choice
        for key, value in before.store.items():
            state.store.set(key, map_text(value, self._swap))
        self._fill_places()

    async def score(self, scorer: Scorer) -> Score | None:
        with using_store(self.state.store):
            return await scorer(self.state, self.target)

    def fence(self, label: str, text: str) -> str:
        """Marks a value under `harden=True`."""
        return text

    def _fill_places(self) -> None:
        facts, case = self._before.facts, self._new
        for label, place, texts in (
            ("question", facts.question, [case.question]),
            ("answer", facts.answer, [case.answer]),
            ("reference", facts.reference, list(case.references)),
            ("context", "metadata.context", list(case.context)),
        ):
            values = [self.fence(label, text) for text in texts if place.startswith("metadata.")]
            if values and (label in self._changes or values != texts):
                old = look_up(self._before.state, place)
                is_list = isinstance(old, list | tuple)
                new = with_item_texts(old, values) if is_list else "\n\n".join(values)
                put(self.state, place, new)

    def _target(self) -> Target:
        target = self._before.target
        if self._before.facts.reference != "target":
            return Target([self._swap(text) for text in target])
        texts = self._new.references if "reference" in self._changes else target
        return Target([self.fence("reference", text) for text in texts])

    def _input(self) -> str | list[ChatMessage]:
        given = self._before.state.input
        if not isinstance(given, str):
            return self._messages(given, None)
        return self.fence("question", self._new.question if "question" in self._changes else given)

    def _output(self) -> ModelOutput:
        output = self._before.state.output
        if self._before.facts.answer:
            return output.model_copy(update={"completion": self._swap(output.completion)})
        text = self._new.answer if "answer" in self._changes else output.completion
        text = self.fence("answer", text)
        choices = [
            choice.model_copy(update={"message": self._answer_message(choice.message)})
            for choice in output.choices
        ]
        return output.model_copy(update={"completion": text, "choices": choices})

    def _answer_index(self) -> int | None:
        if place := self._before.facts.answer:
            return int(place.removeprefix("messages.")) if place.startswith("messages.") else None
        messages = self._before.state.messages
        return max((i for i, m in enumerate(messages) if m.role == "assistant"), default=None)

    def _messages(self, messages: list[ChatMessage], answer: int | None) -> list[ChatMessage]:
        # A transcript already has its changed answer, beside tool calls that must stay.
        in_answer = self._fenced_answer if self._new.turns else self._answer_message
        return [
            in_answer(message) if index == answer else self._message(message)
            for index, message in enumerate(messages)
        ]

    def _answer_message(self, message: ChatMessage) -> ChatMessage:
        if "answer" in self._changes:
            return ChatMessageAssistant(content=self.fence("answer", self._new.answer))
        return self._fenced_answer(message)

    def _fenced_answer(self, message: ChatMessage) -> ChatMessage:
        return self._rewritten(message, partial(self.fence, "answer"))

    def _message(self, message: ChatMessage) -> ChatMessage:
        if message.role == "system":  # the eval's own words
            return message.model_copy()
        changes, asked = self._changes, self._changes.old.question
        is_question = message.role == "user" and bool(asked.strip()) and asked in message.text
        if message.role == "user" and "question" in changes:
            text = changes.in_asked(message.text)
            media = [part for part in message.content_list if part.type != "text"]
            content = [ContentText(text=text), *media] if media else text
            message = message.model_copy(update={"content": content})
        elif message.role == "assistant" and self._new.answer != changes.old.answer == message.text:
            message = message.model_copy(update={"content": self._new.answer})
        label = "question" if is_question else "messages"
        return self._rewritten(message, partial(self.fence, label))

    def _rewritten(self, message: ChatMessage, change: Callable[[str], str]) -> ChatMessage:
        update: dict[str, Any] = {"content": map_content(message.content, change)}
        if message.role == "assistant" and message.tool_calls:
            update["tool_calls"] = [
                replace(call, arguments=map_text(call.arguments, self.argument))
                for call in message.tool_calls
            ]
        return message.model_copy(update=update)

    def argument(self, text: str) -> str:
        """A tool call's argument, as the scorer gets it."""
        return text


def map_content(content: str | list[Content], change: Callable[[str], str]) -> str | list[Content]:
    if isinstance(content, str):
        return change(content)
    return [
        part.model_copy(update={"text": change(part.text)}) if part.type == "text" else part
        for part in content
    ]
