"""Words of any script, found in time linear in the text."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property


def wordset(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words: a character is a token.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff"
# `\w` leaves out the vowel signs of Hebrew, Arabic and Indic words.
_MARKS = "\u0591-\u05bd\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_NUMBER = r"(?:(?<![\w)-])-)?\d++(?:[.,]\d++)*+"
_TOKEN = re.compile(rf"{_NUMBER}|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])++")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_ACCENT = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？।]+")
UNSPACED = re.compile(f"[{_UNSPACED}]")

NUMBER_WORDS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
).split()
_DIGITS = {word: str(value) for value, word in enumerate(NUMBER_WORDS)}
QUESTION_WORDS = wordset("what which who whom whose when where why how")
STOP_WORDS = QUESTION_WORDS | wordset(
    "a an the of in on at to for by with from as and or is are was were be been am do does did "
    "has have had it its this that these those s i you he she they we his her their there"
)


def encodable(text: str) -> str:
    """Replace lone surrogates, which neither JSON nor HTTP can carry."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def excerpt(text: str, limit: int = 80) -> str:
    """Quote untrusted text in a message: short, on one line, with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "…")


def fold(text: str) -> str:
    """Drop case, accents, width and zero-width characters."""
    if text.isascii():
        return text.lower()
    # Normalising is quadratic in a run of combining marks, so it gets short pieces.
    pieces = (unicodedata.normalize("NFKD", text[i : i + 128]) for i in range(0, len(text), 128))
    return _ACCENT.sub("", "".join(pieces)).casefold().replace("−", "-")


class Text:
    """A string with its tokens, each view computed at most once."""

    def __init__(self, raw: str) -> None:
        self.raw = raw

    @cached_property
    def folded(self) -> str:
        return fold(self.raw)

    @cached_property
    def tokens(self) -> list[str]:
        found = _TOKEN.findall(_THOUSANDS.sub("", self.folded))
        return list(map(_DIGITS.get, found, found))

    @cached_property
    def content(self) -> frozenset[str]:
        return frozenset(self.tokens) - STOP_WORDS

    @cached_property
    def spaced(self) -> str:
        return f" {' '.join(self.tokens)} "

    @cached_property
    def phrase(self) -> str:
        """What to look for in another text's `spaced`: the tokens less a leading article."""
        tokens = self.tokens
        if len(tokens) > 1 and tokens[0] in ("the", "a", "an") and len(tokens[1]) > 1:
            tokens = tokens[1:]
        return f" {' '.join(tokens)} "

    @cached_property
    def sentences(self) -> list["Text"]:
        return [Text(part) for part in _SENTENCE_END.split(self.raw) if part.strip()]

    def holds(self, other: "Text") -> bool:
        """Whether `other` stands in this text as whole words."""
        if not other.tokens:
            return bool(symbol := other.folded.strip()) and symbol in self.folded
        return other.phrase in self.spaced

    def holds_any(self, others: Iterable["Text"]) -> bool:
        return any(map(self.holds, others))
