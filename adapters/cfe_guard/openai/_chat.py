"""One chat completion, from a server that may refuse parts of the request."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from cfe_guard import JudgeError, Prompt
from cfe_guard.adapter import Budget, Effect, Steps, encodable, excerpt, is_turned_away
from cfe_guard.openai._endpoint import Endpoint
from cfe_guard.openai._features import Features, culprit
from cfe_guard.openai._responses import Completion, at, read_response
from openai import APIError, APIResponseValidationError, APIStatusError

_FIRST_GUESS = 100
_FIRST_PAUSE = 0.5  # seconds


class Chat:
    """One model at one endpoint. It remembers what the server refused."""

    def __init__(
        self,
        endpoint: Endpoint,
        model: str,
        temperature: float | None,
        extra_body: Mapping[str, Any],
        budget: Budget,
    ) -> None:
        self._endpoint = endpoint
        self._model = model
        self._temperature = temperature
        self._extra_body = dict(extra_body)
        self._budget = budget
        self._features = Features()
        self._reply_tokens = _FIRST_GUESS

    def complete(self, prompt: Prompt, schema: dict[str, Any] | None = None) -> Steps[Completion]:
        """Raises `JudgeError` if the server won't take this text, or the client's own errors."""
        prompt_tokens = _estimate(prompt)
        expected, cost = prompt_tokens + self._reply_tokens, 0
        self._budget.reserve(expected)
        try:
            completion = yield from self._negotiate(prompt, schema)
            # The cap must also hold on a server that reports no usage.
            self._reply_tokens = completion.output_tokens or _estimate(completion.text)
            cost = (completion.input_tokens or prompt_tokens) + self._reply_tokens
        finally:
            self._budget.spend(cost, expected)
        redact = self._endpoint.redact
        return completion._replace(text=redact(completion.text), fault=redact(completion.fault))

    def _negotiate(self, prompt: Prompt, schema: dict[str, Any] | None) -> Steps[Completion]:
        offered = {
            "json_schema": schema is not None,
            "json_object": schema is not None,
            "temperature": self._temperature is not None,
            "system": bool(prompt.system),
        }
        parts = self._features.usable(part for part, is_offered in offered.items() if is_offered)
        dropped: dict[str, bool] = {}
        while True:
            try:
                completion = yield from self._send(self._request(prompt, schema, parts))
            except APIError as error:
                self._endpoint.scrub(error)
                # Groq checks the model's JSON itself: this is a bad reply, not a bad request.
                if at(error.body, "code") == "json_validate_failed":
                    text = str(at(error.body, "failed_generation") or "")
                    return Completion(text, "the server found the model's JSON invalid")
                if is_turned_away(error):
                    said = excerpt(error.message, 160)
                    raise JudgeError(f"the server won't take this text: {said}") from error
                if not (isinstance(error, APIStatusError) and (found := culprit(error, parts))):
                    raise
                part, dropped[part] = found
                parts.remove(part)
            else:
                # Only a success shows that those parts were the trouble.
                self._features.learn(parts, dropped)
                return completion

    def _send(self, request: dict[str, Any]) -> Steps[Completion]:
        """OpenRouter reports a provider's outage under a 200, which the client doesn't retry."""
        for attempt in range(self._endpoint.retries):
            try:
                return read_response((yield self._endpoint.post(request)))
            except APIResponseValidationError as error:
                code = at(error.body, "error", "code")
                passes = type(code) is int and (code in (408, 429) or code >= 500)
                if not passes or is_turned_away(error):
                    raise
            yield Effect(time.sleep, asyncio.sleep, (_FIRST_PAUSE * min(2**attempt, 16),))
        return read_response((yield self._endpoint.post(request)))

    def _request(
        self, prompt: Prompt, schema: dict[str, Any] | None, parts: list[str]
    ) -> dict[str, Any]:
        messages = (prompt if "system" in parts else Prompt(str(prompt))).messages
        request: dict[str, Any] = {
            "model": self._model,
            "messages": [each | {"content": encodable(each["content"])} for each in messages],
            "extra_body": self._extra_body,
        }
        if "temperature" in parts:
            request["temperature"] = self._temperature
        if "json_schema" in parts:
            named = {"name": "grade", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        elif "json_object" in parts:
            request["response_format"] = {"type": "json_object"}
        return request


def _estimate(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + 1
