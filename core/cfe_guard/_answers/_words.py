"""Words with their place, their case and the punctuation between them.

`Text.tokens` finds "C" in "C++". Here a symbol is a word, so that a match can be exact.
"""

from typing import NamedTuple

from cfe_guard._answers._patterns import regex
from cfe_guard._base import NUMBER_WORDS, UNSPACED, fold

_UNSPACED = UNSPACED.pattern[1:-1]
_NUMBER = r"(?:(?<![\w)])[-.](?=\d))?\d+(?:[.,]\d+)*!?"
_SYMBOL = r"""[^\s.,:;!'"()«»。、।–—-]"""
_LETTER = rf"[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0591-\u065f\u0900-\u0963]"
_WORD = regex(rf"{_NUMBER}|[{_UNSPACED}]|(?:{_LETTER})+|{_SYMBOL}")
_ASCII_WORD = regex(rf"[a-z]+|{_NUMBER}|{_SYMBOL}")
_DIGITS = {word: str(value) for value, word in enumerate(NUMBER_WORDS)} | {"&": "and"}


class Word(NamedTuple):
    key: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """The words of undressed text."""
    if text.isascii():
        matches = _ASCII_WORD.finditer(text.lower())
        return [Word(_DIGITS.get(match[0], match[0]), *match.span()) for match in matches]
    return [
        Word(_DIGITS.get(key := fold(match[0]) or match[0], key), *match.span())
        for match in _WORD.finditer(text)
    ]


def name_of(text: str) -> tuple[str, ...]:
    """What must match for two names to be one: the words, less a leading article."""
    keys = [word.key for word in words_of(text)]
    if len(keys) > 1 and keys[0] in ("the", "a", "an") and len(keys[1]) > 1 and text[1:2] != ".":
        del keys[0]
    return tuple(keys) or (text.strip(),) * bool(text.strip())
