"""When two spellings are one name.

`Text.tokens` finds "C" in "C++". Here a symbol is a word, so that a match can be exact.
"""

import re

from cfe_guard._base import NUMBER_WORDS, STOP_WORDS, UNSPACED, fold

_UNSPACED = UNSPACED.pattern[1:-1]
_NUMBER = r"(?:(?<![\w)])[-.](?=\d))?\d+(?:[.,]\d+)*!?"
# Punctuation is a symbol where prose wouldn't put it: "!x", "-r", ".env", "f'", "n!".
_SYMBOL = (
    r"""[^\s.,:;!'"()«»。、।–—-]|(?<![^\s(])(?:!+|--?|\.)(?=[^\W\d]|\()"""
    r"|(?<=[a-zA-Z])(?<![\w'].)(?:'++(?!\w)|!)"
)
_LETTER = rf"[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0591-\u065f\u0900-\u0963]"
_WORD = re.compile(rf"{_NUMBER}|[{_UNSPACED}]|(?:{_LETTER})++|{_SYMBOL}")
_DIGITS = {word: str(value) for value, word in enumerate(NUMBER_WORDS)} | {"&": "and"}


def _words(text: str) -> list[tuple[str, str]]:
    """Each word of undressed text, folded and as it is written."""
    folded = ((fold(word) or word, word) for word in _WORD.findall(text))
    return [(_DIGITS.get(key, key), word) for key, word in folded]


def is_spelt_alike(given: str, wanted: str) -> bool:
    """Whether the words that two texts share differ only where case and accents mean nothing."""
    ours, theirs = _words(given), dict(_words(wanted))
    # The short words of a name are initials or particles.
    is_name = any(len(word) > 3 and word.istitle() for word in wanted.split())
    return all(
        word == theirs[key]
        or (len(key) < 3 and len(theirs) > 1 and (is_name or key in STOP_WORDS))
        or _is_one_word(word, theirs[key])
        for key, word in ours
        if key in theirs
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
    keys = [key for key, _ in _words(text)]
    if len(keys) > 1 and keys[0] in ("the", "a", "an") and len(keys[1]) > 1 and text[1:2] != ".":
        del keys[0]
    return tuple(keys) or (text.strip(),) * bool(text.strip())
