"""Sending one of the guard's own prompts to a model."""

from typing import Any

from cfe_guard._base import JudgeError, Steps, call_method, error_summary, user_call
from cfe_guard._replies import is_turned_away
from cfe_guard._types import Prompt, Reply


def ask(model: Any, prompt: Prompt) -> Steps[Reply]:
    """The reply of anything that has `ask` or `aask`, or else of a function of the prompt.

    Raises:
        NotImplementedError: If it has no model to ask.
        JudgeError: If the provider won't take this text.
    """
    try:
        if hasattr(model, "ask") or hasattr(model, "aask"):
            reply = yield from call_method(model, "ask", prompt)
        else:
            reply = yield user_call(model, prompt)
    except Exception as error:
        if isinstance(error, JudgeError) or not is_turned_away(error):
            raise
        raise JudgeError(error_summary(error)) from error
    return reply if isinstance(reply, Reply) else Reply(str(reply))
