"""The reply in a response of a provider's own client."""

from typing import Any

from cfe_guard._types import Reply


def reply_in(response: object, text: str = "") -> Reply:
    """From a response of the OpenAI, Anthropic, Gemini or Ollama client.

    `text` is the reply as the host read it, for a response that has no `message`.
    """
    choice = (_first(response, "choices", "candidates") or [response])[0]
    usage = getattr(response, "usage", None)
    stop_reason = _first(choice, "finish_reason", "stop_reason", "done_reason")
    return Reply(
        str(getattr(getattr(choice, "message", None), "content", text) or ""),
        input_tokens=_first(usage, "prompt_tokens") or 0,
        output_tokens=_first(usage, "completion_tokens") or 0,
        stop_reason=stop_reason and str(stop_reason),
    )


def _first(holder: object, *names: str) -> Any:
    return next(filter(None, (getattr(holder, name, None) for name in names)), None)
