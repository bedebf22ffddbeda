"""Watching the judge's model, and sending it the guard's own prompts."""

import copy
from typing import Any

from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.wrapper import WrapperModel

from cfe_guard import Prompt
from cfe_guard._kit import Traffic, harden_chat, texts_in
from cfe_guard.adapter import Hardening, Reply
from cfe_guard.pydantic_evals._private import without_own_limits


class Watched(WrapperModel):
    """Stands in front of the judge's model for one run."""

    def __init__(self, model: Model, hardening: Hardening | None) -> None:
        super().__init__(model)
        self.traffic, self._hardening = Traffic(), hardening

    async def request(self, messages: Any, *args: Any, **kwargs: Any) -> ModelResponse:
        # A retry adds messages to the same first one, and its reply replaces the earlier reply.
        first = copy.deepcopy(messages[0])
        if self._hardening:
            harden_chat(self._hardening, first.parts)
        prompt = "\n\n".join(texts_in([part.content for part in first.parts]))
        try:
            response = await super().request([first, *messages[1:]], *args, **kwargs)
        except Exception as error:
            self.traffic.add(prompt, error)
            raise
        self.traffic.add(prompt, _as_reply(response))
        return response


def _as_reply(response: ModelResponse) -> Reply:
    said = [call.args_as_json_str() for call in response.tool_calls] or [response.text or ""]
    # The host's own word for an ending that it doesn't know is None, which would look normal.
    ending = response.finish_reason or (response.provider_details or {}).get("finish_reason")
    sent, received = response.usage.input_tokens, response.usage.output_tokens
    return Reply(said[0], input_tokens=sent, output_tokens=received, stop_reason=ending)


class Checker:
    """A model that answers the guard's own prompts."""

    def __init__(self, model: Model | str) -> None:
        self._model = infer_model(model)
        self.fingerprint = self._model.model_name

    async def ask(self, prompt: Prompt) -> Reply:
        system = [SystemPromptPart(prompt.system)] if prompt.system else []
        request = ModelRequest([*system, UserPromptPart(prompt.user)])
        return _as_reply(await model_request(without_own_limits(self._model), [request]))
