"""A digest of every text that the guard adds to a prompt."""

from cfe_guard._base import digest
from cfe_guard._hardening import _fences, _wording


def wording_digest() -> str:
    texts = {name: text for name, text in vars(_wording).items() if name.isupper()}
    return digest(texts, _fences.NOTICE, _fences.REMINDER, _fences.Fence("0").wrap("answer", ""))
