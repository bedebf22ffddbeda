"""Whether a reply is the model's whole reply."""

import re

from cfe_guard._base import JudgeError, excerpt
from cfe_guard._replies._reasoning import finished
from cfe_guard._replies._refusals import declines
from cfe_guard._replies._verdicts import gives_verdict

# Parts of the stop reasons of OpenAI, Anthropic, Gemini, Bedrock, Ollama, vLLM and Inspect.
_LIMIT = re.compile(r"length|max_?(?:\w+_)?tokens|context_window|limit")
_FILTER = re.compile(r"filter|safety|guardrail|recitation|blocklist|prohibited|spii|toxic")
_BROKEN = re.compile(r"error|abort|incomplete|insufficient")
_BARE_VERDICT = re.compile(
    r"\W{0,4}(?:[a-z]|\d{1,3}(?:\.\d{1,3})?|yes|no|true|false|(?:in)?correct|pass|fail"
    r"|(?:un)?safe)\W{0,4}",
    re.IGNORECASE,
)


def final_text(reply: str, stop_reason: str | None = None) -> str:
    """The reply less its reasoning.

    Args:
        reply: The model's text.
        stop_reason: Why it ended, in the provider's own word.

    Raises:
        JudgeError: If it was cut short, filtered or refused. A bare verdict is whole even at a
            token limit, since some evaluators allow their judge only one token.
    """
    if stop_reason and (reason := str(stop_reason).lower()) not in ("stop", "end_turn"):
        if "refus" in reason:
            raise JudgeError(f"the model refused: {excerpt(reply)}")
        at_limit = _LIMIT.search(reason) and not _BARE_VERDICT.fullmatch(reply.strip())
        if at_limit or _FILTER.search(reason) or _BROKEN.search(reason):
            raise JudgeError(f"the reply was cut off ({reason:.40})")
    if (text := finished(reply)) is None:
        raise JudgeError("the reply was cut off inside its reasoning")
    # "I can't provide full marks. GRADE: P" is a verdict, however it opens.
    if declines(text) and not gives_verdict(text):
        raise JudgeError(f"the model refused: {excerpt(text)}")
    return text
