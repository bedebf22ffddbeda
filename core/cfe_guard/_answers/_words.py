"""Words with their place, their case and the punctuation between them.

`Text.tokens` finds "C" in "C++". Here a symbol is a word, so that a match can be exact.
"""

from typing import NamedTuple

from cfe_guard._answers._patterns import regex
from cfe_guard._base import NUMBER_WORDS, STOP_WORDS, UNSPACED, fold

_UNSPACED = UNSPACED.pattern[1:-1]
_NUMBER = r"(?:(?<![\w)])[-.](?=\d))?\d+(?:[.,]\d+)*!?"
# Punctuation is a symbol where prose wouldn't put it: "!x", "-r", ".env", "f'", "n!".
_SYMBOL = (
    r"""[^\s.,:;!'"()«»。、।–—-]|(?<![^\s(])(?:!+|--?|\.)(?=[^\W\d]|\()"""
    r"|(?<=[a-zA-Z])(?<![\w'].)(?:'++(?!\w)|!)"
)
_LETTER = rf"[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0591-\u065f\u0900-\u0963]"
_WORD = regex(rf"{_NUMBER}|[{_UNSPACED}]|(?:{_LETTER})+|{_SYMBOL}")
_ASCII_WORD = regex(rf"[a-z]+|(?=\S)(?:{_NUMBER}|{_SYMBOL})")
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


def keys_of(text: str) -> list[str]:
    """The same without their places, which is quicker."""
    if not text.isascii():
        return [word.key for word in words_of(text)]
    found = _ASCII_WORD.findall(text.lower())
    return list(map(_DIGITS.get, found, found))


def is_spelt_alike(given: str, wanted: str) -> bool:
    """Whether the words that two texts share differ only where case and accents mean nothing."""
    if given == wanted:
        return True
    ours, theirs = words_of(given), words_of(wanted)
    if ours and theirs and {ours[0].key, theirs[0].key} == {"a", "an"}:
        return False
    forms: dict[str, set[str]] = {}
    for key, start, end in theirs:
        forms.setdefault(key, set()).add(wanted[start:end])
    # The short words of a name are initials or particles.
    is_name = any(len(word) > 3 and word.istitle() for word in wanted.split())
    return all(
        given[start:end] in forms[key]
        or (len(key) < 3 and len(theirs) > 1 and (is_name or key in STOP_WORDS))
        or all(_is_one_word(given[start:end], form) for form in forms[key])
        for key, start, end in ours
        if key in forms
    )


def _is_one_word(a: str, b: str) -> bool:
    """Given that they fold alike. "Co" isn't "CO", nor "Mbps" "MBps", nor "ano" "año"."""
    if fold(a) != fold(b):
        return True  # "2" and "two"
    if a.lower() != b.lower():
        return len(a) > 2 and not (a.islower() and b.islower())
    is_regular = all(word.islower() or word.isupper() or word.istitle() for word in (a, b))
    # Three letters with no vowel may be a product, as "mgh" and "Mgh" are.
    shortest = 4 if set(fold(a)).isdisjoint("aeiouy") else 3
    return len(a) >= (shortest if is_regular else 6)


def name_of(text: str) -> tuple[str, ...]:
    """What must match for two names to be one: the words, less a leading article."""
    keys = keys_of(text)
    if len(keys) > 1 and keys[0] in ("the", "a", "an") and len(keys[1]) > 1 and text[1:2] != ".":
        del keys[0]
    return tuple(keys) or (text.strip(),) * bool(text.strip())
