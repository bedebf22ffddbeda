"""What passes between an evaluator and its models in one run, as LangChain's callbacks tell it."""

import json
from collections.abc import Sequence
from contextvars import ContextVar
from itertools import chain
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook

from cfe_guard import JudgeError
from cfe_guard.adapter import Call, Reply, is_misreading, is_turned_away, reply_in

TRAFFIC: ContextVar["Traffic | None"] = ContextVar("cfe_guard_traffic", default=None)
register_configure_hook(TRAFFIC, inheritable=False)

# Providers' names for the reason why a reply ended.
_STOP_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")


class Traffic(BaseCallbackHandler):
    """Reports each model call to the core, wherever in the evaluator it is made."""

    run_inline = raise_error = ignore_chain = True

    def __init__(self, call: Call) -> None:
        self.call = call
        self.prompts: dict[UUID, str] = {}
        self.replies: dict[str, Reply] = {}
        """By prompt, so that a reply which the evaluator asked for again doesn't count."""
        self.has_system_role = False
        self._failed: set[str] = set()

    def prepared(self, prompt: Any) -> Any:
        """What to send in place of this prompt."""
        return prompt

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], **kwargs: Any
    ) -> None:
        self.has_system_role |= any(message.type == "system" for message in messages[0])
        self.on_llm_start(serialized, [text_of(messages[0])], **kwargs)

    def on_llm_start(self, serialized: Any, prompts: list[str], **kwargs: Any) -> None:
        prompt = self.prompts[kwargs["run_id"]] = prompts[0]
        if prompt not in self._failed:  # a retry is no new call
            self.call.sent(prompt)
        self._failed.discard(prompt)

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> None:
        self._failed.add(self.prompts.get(kwargs["run_id"], ""))

    def on_llm_end(self, response: Any, **kwargs: Any) -> None:
        reply = self.replies[self.prompts.get(kwargs["run_id"], "")] = as_reply(response)
        self.call.received(
            reply.text, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens
        )

    def explains(self, error: Exception) -> bool:
        """Whether an answer could have brought the error about, unlike a fault in transport."""
        is_cut = type(error).__name__ == "LengthFinishReasonError"
        if is_cut or isinstance(error, JudgeError) or is_turned_away(error):
            return True
        return is_misreading(error) and bool(self.replies) and not self._failed


def text_of(messages: Sequence[BaseMessage]) -> str:
    return "\n\n".join(message.text for message in messages)


def as_reply(output: Any) -> Reply:
    """From what a LangChain model returns or reports, or from an OpenAI client's response."""
    info: dict[str, Any] = {}
    if isinstance(output, LLMResult):
        first = next(chain.from_iterable(output.generations), None)
        info = getattr(first, "generation_info", None) or {}
        output = getattr(first, "message", None) or getattr(first, "text", "")
    elif hasattr(output, "choices"):
        return reply_in(output)
    info = info | getattr(output, "response_metadata", {})
    stop = next(filter(None, map(info.get, _STOP_KEYS)), None)
    stop = stop or (info.get("incomplete_details") or {}).get("reason")
    if not isinstance(output, BaseMessage):
        return Reply(str(output), stop_reason=stop)
    calls, usage = getattr(output, "tool_calls", ()), getattr(output, "usage_metadata", None) or {}
    said = json.dumps(calls[0]["args"], default=str, ensure_ascii=False) if calls else output.text
    return Reply(
        str(said),
        input_tokens=usage.get("input_tokens", 0),
        output_tokens=usage.get("output_tokens", 0),
        stop_reason="refusal" if output.additional_kwargs.get("refusal") else stop,
    )
