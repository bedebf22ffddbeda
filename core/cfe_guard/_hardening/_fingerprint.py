"""A digest of every text that the guard adds to a prompt."""

from cfe_guard._base import digest
from cfe_guard._hardening import _fences, _quotation_prompt, _wording


def wording_digest() -> str:
    named = vars(_wording) | vars(_quotation_prompt)
    texts = {name: text for name, text in named.items() if name.isupper()}
    tags = _fences.Fence(lambda: "0").wrap("answer", "")
    return digest(texts, _fences.NOTICE, _fences.REMINDER, tags)
