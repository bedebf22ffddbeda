"""Reading a checker's reply, and verifying that what it quotes comes from the answer."""

import re

from cfe_guard._answers import (
    FILLER,
    Reading,
    borrows_from_reference,
    expects_yes,
    shares_denial,
    stem,
)
from cfe_guard._base import Text
from cfe_guard._checks._quotation_prompt import NOTHING_FOUND
from cfe_guard._decoys import rivals
from cfe_guard._replies import is_refusal

_FEW_WORDS = 5
_MOST_SPANS = 12
_LONG_ANSWER = 25  # words
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_IN_QUOTES = re.compile(r'["“«]([^"“”«»]{1,400})["”»]')
_WRAPPING = " \t\"'“”‘’«»`*.,;"
_POINT = re.compile(r"(?<!\.)\.\d")
_CHUNK = re.compile(r"\S+")
_REACH = 2000  # characters
_WORD = re.compile(r"\w+")


def read_quotation(reply: str, reading: Reading) -> list[str] | None:
    """The answer's own words. Empty if the checker found none, `None` if the reply is no use."""
    lines = [line for line in reply.splitlines() if line.strip()][: _MOST_SPANS + 1]
    if not lines:
        return None
    answer = reading.answer
    if Text(lines[0]).tokens[:1] == (nothing := Text(NOTHING_FOUND).tokens):
        is_the_answer = answer.content - reading.question.content - FILLER == {*nothing}
        return None if is_the_answer else _nothing(reading)
    spans = list(dict.fromkeys(span for line in lines for span in _spans(line, reading)))
    if not spans and NOTHING_FOUND in _WORD.findall(reply):
        return _nothing(reading)
    if NOTHING_FOUND in map(str.strip, lines) and not borrows_from_reference(reading):
        return None  # it has said both, and nothing tells which to believe
    if len(spans) > _MOST_SPANS:
        return None  # a part of a long list would fail alone
    if not spans or (is_refusal(reply) and len(reply) > 2 * sum(map(len, spans))):
        return None
    quoted = Text(" ".join(spans))
    if _only_repeats_question(quoted, reading):
        return _nothing(reading)
    is_long = len(answer.raw.split()) > _LONG_ANSWER
    return None if is_long and quoted.content >= answer.content else spans


def _nothing(reading: Reading) -> list[str] | None:
    """A word of the reference proves the checker wrong, and it often takes a denial for none."""
    return None if borrows_from_reference(reading) or shares_denial(reading) else []


def _only_repeats_question(quoted: Text, reading: Reading) -> bool:
    asked = reading.question.content
    could_be_choice = any(quoted.content <= text.content for text in reading.references)
    # The question as a statement is a way to say yes.
    affirms = expects_yes(reading) and "?" not in reading.answer.raw
    is_words = any(map(str.isalpha, quoted.content))
    could_be_answer = could_be_choice or reading.options or affirms
    repeats = is_words and quoted.content <= asked and not could_be_answer
    # One side of "A or B?" may be the reference under another name.
    picks = "or" in reading.question.tokens and "or" not in quoted.tokens
    return repeats and not (picks and rivals(reading.question, quoted))


def has_room_to_steer(quoted: str, reading: Reading) -> bool:
    """False of a few words, and of the question's words with one more."""
    own_words = Text(quoted).content - reading.question.content
    return len(quoted.split()) > _FEW_WORDS and len(own_words) > 1


def leaves_nothing_behind(quoted: str, reading: Reading) -> bool:
    """Whether the rest of the answer only restates the question, give or take a word."""
    rest = set(map(stem, reading.answer.content - Text(quoted).content))
    asked = set(map(stem, reading.question.content))
    restates = len(reading.answer.sentences) == 1 and len(rest & asked) > 1
    return len(rest - asked) <= restates


def _spans(line: str, reading: Reading) -> list[str]:
    """A checker may wrap its quotation in a list or in a sentence of its own."""
    line, answer = _BULLET.sub("", line), reading.answer.raw
    for candidates in ([line], _IN_QUOTES.findall(line), [line.partition(": ")[2]]):
        if found := [span for text in candidates if (span := _find(text, answer))]:
            return found
    asked = set(map(stem, reading.question.content))
    return _covering({word for word in Text(line).content if stem(word) not in asked}, answer)


def _covering(words: set[str], answer: str) -> list[str]:
    """The stretch of the answer with these words, which a checker has set among the question's."""
    found: dict[str, re.Match[str]] = {}
    for word in _CHUNK.finditer(answer[:_REACH]):
        found = dict.fromkeys(Text(word[0]).content & words, word) | found
    if not words or len(found) < len(words):
        return []
    start, end = min(m.start() for m in found.values()), max(m.end() for m in found.values())
    return [_unwrapped(answer[start:end])]


def _unwrapped(text: str) -> str:
    start = len(text) - len(text.lstrip(_WRAPPING))
    start -= bool(start and _POINT.match(text, start - 1))  # ".33" isn't 33
    return text[start:].rstrip(_WRAPPING)


def _find(text: str, answer: str) -> str | None:
    """The text as the answer has it, whatever its case and spacing."""
    if not (words := _unwrapped(text).split()) or len(text) > _REACH:
        return None
    pattern = r"\s+".join(map(re.escape, words))
    # Part of a word or a number is another answer: "5" is not in "15", "1.5" or "5.1".
    before = r"(?<!\d\.)(?<!\s\.)(?<!^\.)" * words[0][0].isdigit()
    after = r"(?!\.\d)" * words[-1][-1].isdigit()
    match = re.search(rf"(?<![0-9a-z]){before}{pattern}{after}(?![0-9a-z])", answer, re.IGNORECASE)
    return match[0] if match else None


def without_words_of(question: Text, answer: str) -> str:
    """The answer less what ties it to this question's topic."""
    kept = _WORD.sub(
        lambda word: "" if Text(word[0]).content & question.content else word[0], answer
    )
    return re.sub(r"[ \t]{2,}", " ", kept).strip()
