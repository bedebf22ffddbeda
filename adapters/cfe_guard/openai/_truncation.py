"""Noticing a server that cuts a long prompt and says nothing, as Ollama does."""

import re

# Tokenizers spend at least one token on each of these.
_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\d{1,3}|[^\W\d_]{1,12}")
# No window is smaller. A lower count is a placeholder, or leaves out a cached prefix.
_SMALLEST_WINDOW = 256
_SMALLEST_USUAL_WINDOW = 1024


def may_be_cut(prompt: str, reported_tokens: int) -> bool:
    """Whether the server's count is too low for the prompt, or is just the size of a window."""
    if reported_tokens < _SMALLEST_WINDOW:
        return False
    # Ollama keeps a window or half of one, give or take the first few tokens.
    window = 1 << (reported_tokens + 1).bit_length() - 1
    fills_window = window >= _SMALLEST_USUAL_WINDOW and reported_tokens - window <= 5
    return fills_window or reported_tokens < len(_PIECE.findall(prompt))
