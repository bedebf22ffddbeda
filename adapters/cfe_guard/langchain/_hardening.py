"""What only `harden=True` needs: fences around the inputs, and the notice and the reminder."""

from contextvars import Context
from functools import cache, partial
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import ParrotFakeChatModel
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.prompt_values import ChatPromptValue, PromptValue, StringPromptValue
from langsmith import tracing_context

from cfe_guard.adapter import Call
from cfe_guard.langchain._cases import Slot, Values, map_said
from cfe_guard.langchain._traffic import Traffic


def fenced(slots: list[Slot], values: Values, call: Call, shows_reference: bool) -> Values:
    def fence(label: str, leaf: Any) -> Any:
        # A number can give no orders, and the judge's code may calculate with it.
        return leaf if isinstance(leaf, int | float) else call.fence(label, str(leaf))

    values = dict(values)
    for key, role, render, _ in slots:
        if (value := values.get(key)) is not None:
            label = "context" if role == "reference" and not shows_reference else role
            value = render(value) if render and not isinstance(value, str) else value
            values[key] = map_said(value, partial(fence, label))
    return values


class HardenedTraffic(Traffic):
    """Hardens each prompt: a copy where the model has a `Tap`, and otherwise in a callback.

    Args:
        shared: The messages that a callback sees may belong to a prompt template. Then only
            those with a fence in them, which were made for this run, can be changed.
    """

    def __init__(self, call: Call, *, shared: bool) -> None:
        super().__init__(call)
        self._shared = shared

    def prepared(self, prompt: Any) -> Any:
        if isinstance(prompt, str):
            return self.call.frame(prompt)
        if isinstance(prompt, StringPromptValue):
            return StringPromptValue(text=self.call.frame(prompt.text))
        given = prompt.to_messages() if isinstance(prompt, PromptValue) else prompt
        if not all(isinstance(item, dict) and "role" in item for item in given):
            given = convert_to_messages([given] if isinstance(given, BaseMessage) else given)
        messages = map_said(given, lambda leaf: leaf)
        self._harden(messages, shared=False)
        return ChatPromptValue(messages=messages) if isinstance(prompt, PromptValue) else messages

    def on_chat_model_start(self, serialized: Any, messages: Any, **kwargs: Any) -> None:
        # Otherwise the prompt is reported as it was, and the guard warns that it isn't hardened.
        if edits_reach_model():
            self._harden(messages[0], shared=self._shared)
        super().on_chat_model_start(serialized, messages, **kwargs)

    def _harden(self, messages: list[Any], *, shared: bool) -> None:
        """In place. No system message is added, because a model that has none may refuse one."""
        call, places = self.call, [place for message in messages for place in _places(message)]
        if any(holder[key].startswith(call.notice) for holder, key, _ in places):
            return
        with_fence = [place for place in places if "</untrusted_" in place[0][place[1]]]
        if not (places := with_fence if shared else places):
            return
        for holder, key, _ in [] if call.fencing else places:
            holder[key] = call.defang(holder[key])
        holder, key, _ = (with_fence or places)[-1]
        holder[key] = call.remind(holder[key])
        holder, key, _ = next((place for place in places if place[2]), places[0])
        holder[key] = f"{call.notice}\n\n{holder[key]}"


def _places(message: Any) -> list[tuple[Any, Any, bool]]:
    """For each piece of a message's text: its holder, its key, and whether it is the system's."""
    fields = message if isinstance(message, dict) else vars(message)
    is_system = fields.get("role", fields.get("type")) in ("system", "developer")
    if not isinstance(content := fields.get("content"), list):
        return [(fields, "content", is_system)] if content else []
    return [
        (content, index, is_system) if isinstance(block, str) else (block, "text", is_system)
        for index, block in enumerate(content)
        if isinstance(block, str) or isinstance(block.get("text"), str)
    ]


@cache
def edits_reach_model() -> bool:
    """LangChain doesn't promise that a model sees a callback's edits, so that is tried once."""

    class Editor(BaseCallbackHandler):
        def on_chat_model_start(self, serialized: Any, messages: Any, **kwargs: Any) -> None:
            messages[0][0].content = "edited"

    def trial() -> bool:
        with tracing_context(enabled=False):
            reply = ParrotFakeChatModel(cache=False).invoke("plain", {"callbacks": [Editor()]})
        return reply.content == "edited"

    # An empty context keeps the trial out of the user's callbacks and traces.
    return Context().run(trial)
