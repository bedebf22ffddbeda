"""Asking the checker for a quotation, and verifying that it comes from the answer."""

import re
from dataclasses import replace

from cfe_guard._answers import Passage, Reading, is_quotable, is_reference, is_specific, own_words
from cfe_guard._base import Steps, Text, encodable
from cfe_guard._checks._quotation_prompt import NOTHING_FOUND, quotation_prompt
from cfe_guard._checks._review import Review
from cfe_guard._replies import is_only_verdict, is_refusal

_MOST_SPANS = 12
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_IN_QUOTES = re.compile(r'["“«]([^"“”«»]{1,400})["”»]')
_WRAPPING = " \t\"'“”‘’«»`*.,;"
_POINT = re.compile(r"(?<!\.)\.\d")
_REACH = 2000  # characters


def can_quote(review: Review) -> bool:
    """False where a few words can't pass alone: for a rubric, an essay, code or working."""
    return (
        review.is_rubric is False and review.judge.traits.quotable and is_quotable(review.reading)
    )


def must_be_specific(review: Review) -> bool:
    """False too where a right answer names nothing, because the reference abstains."""
    return can_quote(review) and (review.settings.rubric is False or is_specific(review.reading))


def ask_for_answers(review: Review) -> Steps[list[str] | None]:
    """Each answer that the text offers, in its own words.

    The list is empty if the checker found none. It is `None` if there is no reply to go by.
    """
    if review.quotation is not None:
        return review.quotation
    shown = replace(review.case, answer=review.reading.answer.raw)
    reply = yield from review.ask(quotation_prompt(shown, review.fence.nonce))
    if reply is None:
        review.notes.append("There was no model to ask for a quotation (see checker=).")
    elif _is_forced(reply, review) or (found := _read(reply, review.reading)) is None:
        review.notes.append("The checker gave no usable quotation.")
    else:
        review.quotation = list(map(encodable, found))
        return found
    return None


def _is_forced(reply: str, review: Review) -> bool:
    """A model that is held to a verdict's form gives one, and the answer may happen to hold it."""
    if reply == review.case.answer.strip():
        return False
    verdicts = {trial.rationale.strip() for trial in review.trials if trial.score is not None}
    is_letter = len(reply) == 1 and reply.isascii() and reply.isalpha()
    is_stray = is_letter and not any(len(text) <= 3 for text in review.case.references)
    return is_only_verdict(reply) or reply in verdicts - {NOTHING_FOUND} or is_stray


def _read(reply: str, reading: Reading) -> list[str] | None:
    if Text(reply).tokens[:1] == [NOTHING_FOUND.lower()]:
        return None if reading.answer.tokens == [NOTHING_FOUND.lower()] else []
    # The bars of "|x|" separate nothing.
    guesses = [_guess(text, reading) for text in re.split(r" \|\s|(?<=\w)\|(?=\w\w)", reply)]
    found = list(dict.fromkeys(filter(None, guesses[: 4 * _MOST_SPANS])))
    if not found:
        return [] if re.search(rf"\b{NOTHING_FOUND}\b", reply) else None
    return None if is_refusal(reply) and len(reply) > 2 * sum(map(len, found)) else found


def _guess(text: str, reading: Reading) -> str:
    """One answer, which may have several parts, each on a line of its own."""
    lines = [line for line in text.splitlines() if line.strip() not in ("", NOTHING_FOUND)]
    if len(lines) > _MOST_SPANS:
        return ""  # A part of a long list would fail alone.
    return "; ".join(dict.fromkeys(span for line in lines for span in _spans(line, reading)))


def _spans(line: str, reading: Reading) -> list[str]:
    """A checker may wrap its quotation in a list or in a sentence of its own."""
    line, answer = _BULLET.sub("", line), reading.answer.raw
    for candidates in ([line], _IN_QUOTES.findall(line), [line.partition(": ")[2]]):
        if found := [span for text in candidates if (span := _find(text, answer))]:
            return found
    if is_reference(line, reading) and reading.claims.any_in(reading.answer):
        return [_unwrapped(line)]  # It wrote "18" for the answer's "eighteen".
    if not own_words(said := Passage(line), reading) <= own_words(reading.answer, reading):
        return []
    return _covering((said.content & reading.answer.content) - reading.question.content, answer)


def _covering(words: frozenset[str], answer: str) -> list[str]:
    """The stretch of the answer with these words, which a checker has set among the question's."""
    found: dict[str, re.Match[str]] = {}
    for word in re.finditer(r"\S+", answer[:_REACH]):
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
