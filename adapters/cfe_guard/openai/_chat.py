"""One chat completion, from a server that may refuse parts of the request."""

import asyncio
import re
import time
from dataclasses import replace
from typing import Any

from cfe_guard import Prompt, ProviderError
from cfe_guard._base import Effect, Steps, encodable, error_summary
from cfe_guard._judges import Budget
from cfe_guard._replies import is_turned_away
from cfe_guard.openai._endpoint import Endpoint
from cfe_guard.openai._responses import Completion, at, read_response
from openai import APIError, APIResponseValidationError, APIStatusError

_FIRST_PAUSE = 0.5  # seconds
_FORMAT = r"response.?format|json.?(?:schema|object|mode)|structured.?output|grammar"
# The parts that a request can do without, and the words in which servers refuse each.
_OPTIONAL = {
    "json_schema": _FORMAT,
    "json_object": _FORMAT,
    "temperature": "temperature",
    "system": r"\bsystem\b|developer instruction|roles must alternate",
}


class Chat:
    """One model at one endpoint. It remembers which parts of a request the server refused."""

    def __init__(
        self, endpoint: Endpoint, model: str, temperature: float | None, budget: Budget
    ) -> None:
        self._endpoint, self._model, self._budget = endpoint, model, budget
        self._temperature = temperature
        self._refused: set[str] = set()
        self._reply_tokens = 100  # a guess, until there is a reply to go by

    def complete(
        self, prompt: Prompt, extra_body: dict[str, Any], schema: dict[str, Any] | None
    ) -> Steps[Completion]:
        prompt_tokens = _estimate(prompt)
        expected, cost = prompt_tokens + self._reply_tokens, 0
        self._budget.reserve(expected)
        try:
            reply = yield from self._negotiate(prompt, extra_body, schema)
            # The cap must also hold on a server that reports no usage.
            self._reply_tokens = reply.output_tokens or _estimate(reply.text)
            cost = (reply.input_tokens or prompt_tokens) + self._reply_tokens
        finally:
            self._budget.spend(cost, expected)
        return replace(reply, text=self._endpoint.redact(reply.text))

    def _negotiate(
        self, prompt: Prompt, extra_body: dict[str, Any], schema: dict[str, Any] | None
    ) -> Steps[Completion]:
        """Send the request, leaving out one optional part after another until it is accepted."""
        wanted = [schema, schema, self._temperature is not None, prompt.system]
        parts = [part for part, is_wanted in zip(_OPTIONAL, wanted, strict=True) if is_wanted]
        parts = [part for part in parts if part not in self._refused]
        refused = set()
        while True:
            request = self._request(prompt, schema, parts) | {"extra_body": extra_body}
            try:
                reply = yield from self._send(request)
            except APIError as error:
                self._endpoint.redact_error(error)
                # Groq checks the model's JSON itself: this is a bad reply, not a bad request.
                if at(error.body, "code") == "json_validate_failed":
                    return Completion("", stop_reason="invalid_json")
                if is_turned_away(error):
                    fault = f"the server won't take this text: {error_summary(error)}"
                    return Completion("", prompt_fault=fault)
                if not isinstance(error, APIStatusError):
                    raise
                part, is_certain = _part_to_drop(error, parts)
                if part is None:
                    raise
                parts.remove(part)
                if is_certain:
                    refused.add(part)
            else:
                # Only a success shows that those parts were the trouble.
                self._refused |= refused
                return reply

    def _send(self, request: dict[str, Any]) -> Steps[Completion]:
        """The client retries other outages, but not those that arrive under HTTP 200."""
        for attempt in range(self._endpoint.retries):
            try:
                return read_response((yield self._endpoint.post(request)))
            except (APIResponseValidationError, ProviderError) as error:
                if is_turned_away(error):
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
        }
        if "temperature" in parts:
            request["temperature"] = self._temperature
        if "json_schema" in parts:
            named = {"name": "grade", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        elif "json_object" in parts:
            request["response_format"] = {"type": "json_object"}
        return request


def _part_to_drop(error: APIStatusError, parts: list[str]) -> tuple[str | None, bool]:
    """The part that the error may be about, and whether the server surely refused it."""
    # llama.cpp reports a chat template's objection as a 500.
    if error.status_code in (400, 404, 422, 500, 501):
        for text in (str(at(error.body, "param")), str(error.body).lower()):
            if named := [part for part in parts if re.search(_OPTIONAL[part], text)]:
                return named[0], error.status_code < 500
    # Some servers don't say what they object to. Structured output is the likeliest.
    if error.status_code in (400, 422) and parts and parts[0].startswith("json"):
        return parts[0], False
    return None, False


def _estimate(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + 1
