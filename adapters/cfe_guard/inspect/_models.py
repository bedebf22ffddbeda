"""What an Inspect model replied, and the guard's own prompts to one."""

import copy
import json

from inspect_ai.model import ChatMessageSystem, ChatMessageUser, Model, ModelOutput, get_model
from inspect_ai.util import span

from cfe_guard import Prompt
from cfe_guard.adapter import KEY, Reply

_ROOM_TO_REPLY = 256


def as_reply(output: ModelOutput) -> Reply:
    said, stop, usage = [output.completion], None, output.usage
    if not output.empty:
        calls, parts = output.message.tool_calls or [], output.message.content_list
        said += [json.dumps(call.arguments, ensure_ascii=False, default=str) for call in calls]
        stop = "refusal" if any(getattr(p, "refusal", False) for p in parts) else output.stop_reason
    received = usage.output_tokens if usage else 0
    # Inspect's `input_tokens` leaves out those that the provider had cached.
    sent = max(usage.input_tokens, usage.total_tokens - received) if usage else 0
    text = "\n".join(filter(None, said))
    return Reply(text, input_tokens=sent, output_tokens=received, stop_reason=stop)


class Checker:
    """An Inspect model that answers the guard's own prompts."""

    def __init__(self, model: Model | str) -> None:
        self._model, self.fingerprint = model, str(model)

    async def aask(self, prompt: Prompt) -> Reply:
        # What holds a grader to a verdict's shape would spoil a reply in other words.
        model = copy.copy(get_model(self._model))
        limit = model.config.max_tokens and max(model.config.max_tokens, _ROOM_TO_REPLY)
        unset = dict.fromkeys(["response_schema", "stop_seqs", "logit_bias", "system_message"])
        model.config = model.config.model_copy(update=unset | {"max_tokens": limit})
        system = [ChatMessageSystem(content=prompt.system)] if prompt.system else []
        # The mark lets the local provider tell these prompts from the scorer's.
        asked = ChatMessageUser(content=prompt.user, metadata={KEY: "ask"})
        async with span(f"{KEY}: own prompt", type=KEY):
            return as_reply(await model.generate([*system, asked]))
