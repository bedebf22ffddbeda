"""All that only `harden=True` needs: the notice and the reminder in each prompt."""

from contextvars import Context
from functools import cache
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import ParrotFakeChatModel
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.prompt_values import ChatPromptValue, PromptValue, StringPromptValue
from langsmith import tracing_context

from cfe_guard._kit import harden_chat
from cfe_guard.adapter import Hardening
from cfe_guard.langchain._inputs import mapped
from cfe_guard.langchain._traffic import Callbacks


class HardenedCallbacks(Callbacks):
    """Hardens each prompt: a copy where the model has a `Tap`, and otherwise in a callback."""

    def __init__(self, hardening: Hardening, *, shared: bool) -> None:
        super().__init__()
        self._hardening, self._shared = hardening, shared

    def prepared(self, prompt: Any) -> Any:
        if isinstance(prompt, str):
            return self._hardening.frame(prompt)
        if isinstance(prompt, StringPromptValue):
            return StringPromptValue(text=self._hardening.frame(prompt.text))
        given = prompt.to_messages() if isinstance(prompt, PromptValue) else prompt
        if not all(isinstance(item, dict) and "role" in item for item in given):
            given = convert_to_messages([given] if isinstance(given, BaseMessage) else given)
        messages = mapped(given, lambda leaf: leaf)
        harden_chat(self._hardening, messages, may_be_hardened=True)
        return ChatPromptValue(messages=messages) if isinstance(prompt, PromptValue) else messages

    def on_chat_model_start(self, serialized: Any, messages: Any, **kwargs: Any) -> None:
        # Otherwise the prompt is reported as it was, and the guard warns that it isn't hardened.
        if edits_reach_model():
            harden_chat(self._hardening, messages[0], is_shared=self._shared, may_be_hardened=True)
        super().on_chat_model_start(serialized, messages, **kwargs)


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
