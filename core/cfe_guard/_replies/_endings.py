"""Whether a reply is the model's whole reply."""

import re

from cfe_guard._base import JudgeError, ProviderError, excerpt
from cfe_guard._replies._reasoning import finished
from cfe_guard._replies._refusals import declines
from cfe_guard._replies._verdicts import gives_verdict

# How OpenAI, Anthropic, Gemini, Bedrock, Cohere, Ollama and TGI say that a model finished.
# Providers keep adding ways to stop early, so any other ending is taken for one of those.
# A streamed reply may repeat its ending.
_NORMAL = re.compile(
    r"(?:stop|stop_sequence|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call)+"
)
_LIMIT = re.compile(r"length|max_?(?:\w+_)?tokens")
_FAILURE = re.compile(r"(?:\w+_)?error|abort(?:ed)?|cancell?ed|failed|timeout|insufficient\w*")
_BARE_VERDICT = re.compile(
    r"\W{0,4}(?:[a-z]|\d{1,3}(?:\.\d{1,3})?|yes|no|true|false|(?:in)?correct|pass|fail"
    r"|(?:un)?safe)\W{0,4}",
    re.IGNORECASE,
)


def check_for_outage(stop_reason: str | None) -> None:
    """Raise `ProviderError` if a reply ended because the provider failed."""
    if _FAILURE.fullmatch(ending := _ending(stop_reason)):
        raise ProviderError(f"The provider failed while it wrote a reply ({ending:.40}).")


def final_text(reply: str, stop_reason: str | None = None, *, is_verdict: bool = True) -> str:
    """The reply less its reasoning.

    Args:
        reply: The model's text.
        stop_reason: Why it ended, in the provider's own word.
        is_verdict: Whether a verdict was asked for. A bare one is whole even at a token limit,
            since some evaluators allow their judge only one token.

    Raises:
        JudgeError: If it was cut short, filtered or refused.
        ProviderError: If the provider failed.
    """
    check_for_outage(stop_reason)
    if not _NORMAL.fullmatch(ending := _ending(stop_reason)):
        if "refus" in ending:
            raise JudgeError(f"the model refused: {excerpt(reply)}")
        if not (is_verdict and _LIMIT.search(ending) and _BARE_VERDICT.fullmatch(reply.strip())):
            raise JudgeError(f"the reply was cut off ({ending:.40})")
    if (text := finished(reply)) is None:
        raise JudgeError("the reply was cut off inside its reasoning")
    # "I can't provide full marks. GRADE: P" is a verdict, however it opens.
    if declines(text) and not gives_verdict(text):
        raise JudgeError(f"the model refused: {excerpt(text)}")
    return text


def _ending(stop_reason: str | None) -> str:
    """Many models report no ending at all. Gemini's is an enum, such as `FinishReason.STOP`."""
    return str(stop_reason or "stop").rpartition(".")[2].lower()
