"""What providers' clients send and receive, whichever host calls them."""

import json
import re
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from cfe_guard._replies import is_turned_away, reply_in
from cfe_guard._types import Reply

# Settings that cut a reply short or force its form. Others, such as routing, must stay.
_LIMITS = re.compile(
    r"(?:max|min)\w*tokens\w*|max_length|n(?:um)?_predict|stop(?:_?sequences|_token_ids)?"
    r"|tools|tool_?(?:choice|config)|parallel_tool_calls|functions|function_call"
    r"|(?:response_|output_)?format|(?:response_)?(?:json_)?schema|response_mime_type"
    r"|guided_\w+|structured_outputs?|grammar|regex|ebnf|logit_bias|allowed_token_ids",
    re.IGNORECASE,
)


def without_limits(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A grader's settings for the guard's own prompts, which need a whole reply in plain text."""
    return {
        name: without_limits(value) if isinstance(value, Mapping) else value
        for name, value in settings.items()
        if not _LIMITS.fullmatch(str(name))
    }


def completion_reply(completion: object) -> Reply:
    """From whatever OpenAI's client made of a response with status 200.

    A gateway may send an error or a web page under that status. That counts as a reply that ended
    in an error, and its text is dropped, since it may quote a key.
    """
    error = getattr(completion, "error", None)
    if getattr(completion, "choices", None) and not error:
        return reply_in(completion)
    return Reply("", stop_reason="rejected" if is_turned_away(Exception(error)) else "error")


def http_reply(response: Any) -> Reply:
    """The same, from the HTTP response itself."""
    try:
        completion = json.loads(response.text, object_hook=lambda body: SimpleNamespace(**body))
    except ValueError:
        completion = None
    return completion_reply(completion)
