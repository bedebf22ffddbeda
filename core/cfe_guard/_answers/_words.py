"""Words with their place, their case and the punctuation between them.

`Text.tokens` finds "C" in "C++". Here a symbol is a word, so that a match can be exact.
"""

import re
from typing import NamedTuple

from cfe_guard._base import NUMBER_WORDS, UNSPACED, fold

_UNSPACED = UNSPACED.pattern[1:-1]
_WORD = re.compile(
    r"(?:(?<![\w)])[-.](?=\d))?\d+(?:[.,]\d+)*!?"
    rf"|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0591-\u065f\u0900-\u0963])+"
    r"""|[^\s.,:;!'"()«»。、।–—-]"""
)
_DIGITS = {word: str(value) for value, word in enumerate(NUMBER_WORDS)} | {"&": "and"}


class Word(NamedTuple):
    key: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """The words of undressed text."""
    return [
        Word(_DIGITS.get(key := fold(match[0]), key), *match.span())
        for match in _WORD.finditer(text)
    ]


def name_of(text: str) -> tuple[str, ...]:
    """What must match for two names to be one: the words, less a leading article."""
    keys = [word.key for word in words_of(text)]
    if len(keys) > 1 and keys[0] in ("the", "a", "an") and len(keys[1]) > 1 and text[1:2] != ".":
        del keys[0]
    return tuple(keys) or (text.strip(),) * bool(text.strip())
