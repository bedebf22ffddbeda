"""Reading a response. The client doesn't validate one, and servers stray from the format."""

from typing import Any, NamedTuple

from cfe_guard import JudgeError
from cfe_guard.adapter import final_text
from openai import APIResponseValidationError


class Completion(NamedTuple):
    text: str
    fault: str = ""
    """Why the text can't be trusted to be the model's whole reply, if it can't."""
    input_tokens: int = 0
    output_tokens: int = 0


def read_response(response: Any) -> Completion:
    """Raises the client's `APIResponseValidationError` if the body is no chat completion."""
    try:
        body = response.json()
    except ValueError:
        body = response.text
    if not isinstance(choices := at(body, "choices"), list) or at(body, "error"):
        said = at(body, "error", "message") or "check base_url, which usually ends in /v1"
        message = f"The server's reply is not a chat completion: {said}"
        raise APIResponseValidationError(response, body, message=message)
    choice = choices[0] if choices else None
    content = at(choice, "message", "content")
    pieces = [at(part, "text") for part in content] if isinstance(content, list) else [content]
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    return Completion(text, _fault(choice, text), *_tokens(at(body, "usage")))


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _fault(choice: Any, text: str) -> str:
    if refusal := at(choice, "message", "refusal"):
        return f"the model refused: {refusal}"
    try:
        return "" if final_text(text, at(choice, "finish_reason")) else "the reply is empty"
    except JudgeError as error:
        return str(error)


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
