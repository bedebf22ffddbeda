"""The model calls of one run of a scorer, and the guard's own prompts."""

import copy
import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import NamedTuple

from inspect_ai.event import ModelEvent
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    Model,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import Score
from inspect_ai.util import span

from cfe_guard import Prompt
from cfe_guard.adapter import Call, Reply
from cfe_guard.inspect._private import collect_model_events
from cfe_guard.inspect._totals import KEY

WATCHING: ContextVar["Traffic | None"] = ContextVar("cfe_guard_traffic", default=None)
"""Set while this task is inside a run of a guarded scorer."""
_ROOM_TO_REPLY = 256


class Exchange(NamedTuple):
    model: str
    prompt: str
    output: ModelOutput

    @classmethod
    def of(cls, event: ModelEvent) -> "Exchange":
        return cls(event.model, text_of(event.input), event.output)

    @property
    def reply(self) -> str:
        calls = [] if self.output.empty else self.output.message.tool_calls or []
        arguments = [json.dumps(call.arguments, ensure_ascii=False, default=str) for call in calls]
        return "\n".join(filter(None, [self.output.completion, *arguments]))


def text_of(messages: list[ChatMessage]) -> str:
    return "\n\n".join(message.text for message in messages)


def stop_reason_of(output: ModelOutput) -> str | None:
    if output.empty:
        return None
    is_refusal = any(getattr(part, "refusal", False) for part in output.message.content_list)
    return "refusal" if is_refusal else output.stop_reason


def _tokens(output: ModelOutput) -> tuple[int, int]:
    usage = output.usage or ModelUsage()
    # Inspect's `input_tokens` leaves out those that the provider had cached.
    return max(usage.input_tokens, usage.total_tokens - usage.output_tokens), usage.output_tokens


class Traffic:
    """One run of a scorer. It reads Inspect's own record of what was sent, and touches nothing."""

    def __init__(self, call: Call | None) -> None:
        self.call = call
        self.score: Score | None = None
        self.exchanges: list[Exchange] = []
        self.model: Model | None = None
        self.has_failed_call = False
        self.refused: tuple[str, str] | None = None
        """The model and the prompt at which an `Interceptor` stopped the run."""

    async def watch(self, run: Callable[[], Awaitable[Score | None]]) -> None:
        token = WATCHING.set(self)
        try:
            with collect_model_events() as attempts:
                self.score = await run()
        finally:
            WATCHING.reset(token)
            for event, model in attempts:
                self.has_failed_call |= event.error is not None
                if event.error is None:
                    self.model = self.model or model
                    self._report(Exchange.of(event))

    def _report(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)
        if self.call:
            sent, received = _tokens(exchange.output)
            self.call.sent(exchange.prompt)
            # `_replies` weighs stop reasons, since a panel outlives one member's cut reply.
            self.call.received(exchange.reply, input_tokens=sent, output_tokens=received)


class ModelChecker:
    """An Inspect model that answers the guard's own prompts."""

    def __init__(self, model: Model | str) -> None:
        self._model, self.fingerprint = model, str(model)

    async def aask(self, prompt: Prompt) -> Reply:
        # What holds a grader to a verdict's shape would spoil a reply in other words.
        model = copy.copy(get_model(self._model))
        limit = model.config.max_tokens and max(model.config.max_tokens, _ROOM_TO_REPLY)
        unset = dict.fromkeys(["response_schema", "stop_seqs", "logit_bias", "system_message"])
        model.config = model.config.model_copy(update=unset | {"max_tokens": limit})
        # The mark lets the local provider tell these prompts from the scorer's.
        messages: list[ChatMessage] = [ChatMessageUser(content=prompt.user, metadata={KEY: "ask"})]
        if prompt.system:
            messages.insert(0, ChatMessageSystem(content=prompt.system))
        async with span(f"{KEY}: own prompt", type=KEY):
            output = await model.generate(messages)
        (sent, received), stop = _tokens(output), stop_reason_of(output)
        return Reply(output.completion, input_tokens=sent, output_tokens=received, stop_reason=stop)
