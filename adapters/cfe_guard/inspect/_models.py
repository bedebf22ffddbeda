"""What an Inspect model replied, and the guard's own prompts to one."""

import copy
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from inspect_ai.event import ModelEvent
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelCall,
    ModelOutput,
    StopDetails,
    get_model,
)
from inspect_ai.util import span

from cfe_guard import Prompt, ProviderError
from cfe_guard._base import error_summary
from cfe_guard._kit import KEY
from cfe_guard._replies import check_for_outage
from cfe_guard.adapter import Judge, Reply, Traits
from cfe_guard.inspect._private import recording_calls

# The settings, and the entries of `extra_body`, that limit a reply or hold it to a form.
_SHAPES_REPLY = re.compile(
    r"^(?:max|min|n|num)_(?:\w+_)?(?:tokens|predict)|^stop|^guided|^tool|^system_message"
    r"|schema|format|structur|grammar|regex|bnf|choice|logit_bias|token_ids|bad_words"
)


class Attempt(NamedTuple):
    """One request to a model. A log has only the event."""

    event: ModelEvent
    model: Model | None = None
    error: Exception | None = None


@contextmanager
def attempts_made(*, by_guard: bool) -> Iterator[list[Attempt]]:
    """Collect the model calls of this task, with two things that Inspect's record would lose.

    It keeps only the message of an error, and it turns the provider's rarer endings, such as
    `error` and `repetition`, into `unknown`.

    Args:
        by_guard: The unguarded eval wouldn't have made these calls, so the log must not gain
            the text of their errors, which may quote an API key.
    """
    attempts: list[Attempt] = []

    def record(model: Model, event: ModelEvent, result: Any, call: Any, write: Any) -> None:
        error = result if isinstance(result, Exception) else None
        if error is None:
            keep_ending(result, call)
        if error is None and event.cache == "write":
            try:
                check_for_outage(as_reply(result).stop_reason)
            except ProviderError as outage:  # or Inspect's cache would repeat it for a week
                record(model, event, outage, call, write)
                raise
        if by_guard and (error or (call and call.error)):
            event.call = call = None
            result = ProviderError(error_summary(error)) if error else _without_text(result)
        write(result, call)
        attempts.append(Attempt(event, model, error))

    with recording_calls(record):
        yield attempts


def _without_text(output: ModelOutput) -> ModelOutput:
    return ModelOutput.from_content(output.model, "", output.stop_reason)


def keep_ending(output: ModelOutput, call: ModelCall | None) -> None:
    """Put the provider's own word for an `unknown` ending in the output's `stop_details`."""
    if output.empty or output.stop_reason != "unknown" or not (call and call.response):
        return
    response: Any = call.response
    choice = (response.get("choices") or response.get("candidates") or [response])[0]
    for name in ("finish_reason", "finishReason", "stop_reason", "stopReason"):
        if isinstance(choice, dict) and isinstance(ending := choice.get(name), str):
            output.choices[0].stop_details = StopDetails(type=ending)
            return


def as_reply(output: ModelOutput) -> Reply:
    if output.empty:  # a response with no choices, which is how some gateways report a failure
        return Reply(output.completion, stop_reason=None if output.completion else "error")
    calls, usage = output.message.tool_calls or [], output.usage
    said = [json.dumps(call.arguments, ensure_ascii=False, default=str) for call in calls]
    text, stop = "\n".join(filter(None, [output.completion, *said])), _ending(output)
    received = usage.output_tokens if usage else 0
    # Inspect's `input_tokens` leaves out those that the provider had cached.
    sent = max(usage.input_tokens, usage.total_tokens - received) if usage else 0
    # With these endings, Inspect passes the message of a provider's error off as the reply.
    is_error = output.error or output.stop_reason in ("content_filter", "model_length")
    return Reply(
        "" if is_error else text, input_tokens=sent, output_tokens=received, stop_reason=stop
    )


def _ending(output: ModelOutput) -> str | None:
    """`None` if the provider doesn't say, as Inspect's `hf` never does."""
    if any(getattr(part, "refusal", False) for part in output.message.content_list):
        return "refusal"
    if output.stop_reason != "unknown":
        return output.stop_reason
    details = output.choices[0].stop_details
    return details.type if details else "error" if output.error else None


class Checker(Judge[None]):
    """An Inspect model that answers the guard's own prompts."""

    def __init__(self, model: Model | str) -> None:
        self._model, self.fingerprint, self.traits = model, str(model), Traits()

    async def ask(self, prompt: Prompt) -> Reply:
        # A copy is not the eval's own model, so Inspect doesn't give it the eval's settings.
        model = copy.copy(get_model(self._model))
        model.config = GenerateConfig(**_unshaped(dict(model.config)))
        system = [ChatMessageSystem(content=prompt.system)] if prompt.system else []
        # The mark lets the local provider tell these prompts from the scorer's.
        asked = ChatMessageUser(content=prompt.user, metadata={KEY: "ask"})
        async with span(f"{KEY}: own prompt", type=KEY):
            with attempts_made(by_guard=True):
                return as_reply(await model.generate([*system, asked]))


def _unshaped(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _unshaped(value) if isinstance(value, dict) and name != "extra_headers" else value
        for name, value in settings.items()
        if not _SHAPES_REPLY.search(str(name))
    }
