"""One chat completion, from a server that may refuse parts of the request."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from cfe_guard._base import JudgeError, Steps, encodable, excerpt
from cfe_guard._judges import Budget
from cfe_guard._running import Prompt
from cfe_guard.openai._endpoint import Endpoint
from openai import APIError, APIResponseValidationError, APIStatusError

_FORMAT = r"response.?format|json.?(?:schema|object|mode)|structured.?output|grammar"
# What a request can do without, and the words in which servers refuse each.
_OPTIONAL = {
    "json_schema": _FORMAT,
    "json_object": _FORMAT,
    "temperature": "temperature",
    "system": r"\bsystem\b|developer instruction|roles must alternate",
}
# Refusals that the graded text brings about. They must cost that case its credit, not end the run.
_UNGRADABLE = re.compile(
    r"context.(?:length|size|window)|(?:prompt|input) is too long"
    r"|content.(?:filter|policy|management)|invalid_prompt"
)
_FIRST_GUESS = 100


class Completion(NamedTuple):
    text: str
    fault: str = ""
    """Why the text can't be trusted to be the model's whole reply, if it can't."""
    input_tokens: int = 0
    output_tokens: int = 0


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
        self._refused: frozenset[str] = frozenset()
        self._reply_tokens = _FIRST_GUESS

    def complete(self, prompt: Prompt, schema: dict[str, Any] | None = None) -> Steps[Completion]:
        """Raises `JudgeError` if the server won't take this text, or the client's own errors."""
        prompt_tokens = _estimate(prompt)
        expected, cost = prompt_tokens + self._reply_tokens, 0
        self._budget.reserve(expected)
        try:
            completion = _read((yield from self._negotiate(prompt, schema)))
            # The cap must also hold on a server that reports no usage.
            self._reply_tokens = completion.output_tokens or _estimate(completion.text)
            cost = (completion.input_tokens or prompt_tokens) + self._reply_tokens
        except APIError as error:
            self._endpoint.scrub(error)
            raise
        finally:
            self._budget.spend(cost, expected)
        redact = self._endpoint.redact
        return completion._replace(text=redact(completion.text), fault=redact(completion.fault))

    def _negotiate(self, prompt: Prompt, schema: dict[str, Any] | None) -> Steps[Any]:
        offered = {
            "json_schema": schema is not None,
            "json_object": schema is not None,
            "temperature": self._temperature is not None,
            "system": bool(prompt.system),
        }
        parts = [part for part in _OPTIONAL if offered[part] and part not in self._refused]
        dropped: list[str] = []
        while True:
            try:
                response = yield self._endpoint.post(self._request(prompt, schema, parts))
            except APIStatusError as error:
                self._endpoint.scrub(error)
                dropped.append(_culprit(error, parts))
                parts.remove(dropped[-1])
            else:
                # Only a success shows that those parts were the trouble.
                self._refused = self._refused.union(dropped)
                return response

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


def _culprit(error: APIStatusError, parts: list[str]) -> str:
    """The part of the request to leave out next. Raises if that can't help."""
    if error.status_code in (401, 403, 429):
        raise error
    complaint = str(error.body).lower()
    invalid = error.status_code in (400, 413, 422)
    if invalid and _UNGRADABLE.search(complaint):
        said = excerpt(error.message, 160)
        raise JudgeError(f"the server won't take this text: {said}") from error
    for text in (str(error.param), complaint):
        if named := [part for part in parts if re.search(_OPTIONAL[part], text)]:
            return named[0]
    # Some servers don't say what they object to. Structured output is the likeliest.
    if invalid and parts and parts[0].startswith("json"):
        return parts[0]
    raise error


def _read(response: Any) -> Completion:
    """The client doesn't validate a body, and compatible servers stray from the format."""
    try:
        body = response.json()
    except ValueError:
        body = response.text
    if not isinstance(choices := _at(body, "choices"), list) or _at(body, "error"):
        said = _at(body, "error", "message") or "check base_url, which usually ends in /v1"
        message = f"The server's reply is not a chat completion: {said}"
        raise APIResponseValidationError(response, body, message=message)
    choice = choices[0] if choices else None
    content = _at(choice, "message", "content")
    pieces = [_at(part, "text") for part in content] if isinstance(content, list) else [content]
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    fault = ""
    if refusal := _at(choice, "message", "refusal"):
        fault = f"the model refused: {refusal}"
    elif (reason := _at(choice, "finish_reason")) in ("length", "content_filter", "error", "abort"):
        fault = f"the reply was cut off ({reason})"
    elif not text.strip():
        fault = "the reply is empty"
    counts = (_at(body, "usage", name) for name in ("prompt_tokens", "completion_tokens"))
    return Completion(text, fault, *(max(n, 0) if type(n) is int else 0 for n in counts))


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _estimate(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + 1
