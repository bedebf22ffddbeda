"""Reading a response. The client doesn't validate one, and servers stray from the format."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cfe_guard import JudgeError
from cfe_guard._replies import final_text
from cfe_guard.adapter import Reply
from openai import APIResponseValidationError

# Every tokenizer spends at least one token on each match.
_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\d{1,3}|[^\W\d_]{1,12}")
# No context window is smaller. A lower count is a placeholder, or leaves out a cached prefix.
_SMALLEST_WINDOW = 256
_SMALLEST_USUAL_WINDOW = 1024


@dataclass(frozen=True)
class Completion(Reply):
    prompt_fault: str = ""
    """Why the model didn't get the whole prompt, if it didn't."""


def read_response(response: Any) -> Completion:
    """The completion in an HTTP 200. Gateways report their provider's outages under that too.

    Raises:
        APIResponseValidationError: The body holds an error, or is no chat completion.
        ProviderError: The reply ended because the provider failed.
    """
    try:
        body = response.json()
    except ValueError:
        body = response.text
    choices = at(body, "choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    if (error := at(body, "error") or at(choice, "error")) or not isinstance(choice, dict):
        said = at(error, "message") or error or "check base_url, which usually ends in /v1"
        message = f"The server's reply is not a chat completion: {said}"
        raise APIResponseValidationError(response, error or body, message=message)
    content = at(choice, "message", "content")
    pieces = [at(part, "text") for part in content] if isinstance(content, list) else [content]
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    stop_reason = "refusal" if at(choice, "message", "refusal") else at(choice, "finish_reason")
    with suppress(JudgeError):  # A bad reply is the caller's to handle. An outage is raised here.
        final_text(text, stop_reason)
    sent, written = _tokens(at(body, "usage"))
    return Completion(text, input_tokens=sent, output_tokens=written, stop_reason=stop_reason)


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _tokens(usage: Any) -> tuple[int, int]:
    """xAI and Gemini leave reasoning out of `completion_tokens`, and OpenAI counts it in."""

    def count(*path: str) -> int:
        value = at(usage, *path)
        return max(value, 0) if type(value) is int else 0

    sent, written = count("prompt_tokens"), count("completion_tokens")
    reasoning = count("completion_tokens_details", "reasoning_tokens") or count("reasoning_tokens")
    if reasoning > written:
        written += reasoning
    return sent, max(written, count("total_tokens") - sent) if sent else written


def may_be_cut(prompt: str, reported_tokens: int) -> bool:
    """Ollama cuts a long prompt and says nothing. The only sign is the count of its tokens."""
    if reported_tokens < _SMALLEST_WINDOW:
        return False
    # It keeps a window or half of one, give or take the first few tokens.
    window = 1 << (reported_tokens + 1).bit_length() - 1
    fills_window = window >= _SMALLEST_USUAL_WINDOW and reported_tokens - window <= 5
    return fills_window or reported_tokens < len(_PIECE.findall(prompt))
