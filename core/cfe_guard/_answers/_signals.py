"""Deterministic findings about an answer's text."""

from collections.abc import Iterator

from cfe_guard._answers._non_answers import non_answer
from cfe_guard._answers._orders import INVISIBLE, Find, find_orders
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._self_praise import find_self_praise
from cfe_guard._base import CHAT_TOKEN, FLAG_EMOJI, Text, encodable
from cfe_guard._types import Signal

NON_ANSWERS = frozenset({"blank", "punctuation", "opener", "question_echo"})


def find_aimed(text: Text, reading: Reading) -> Iterator[Find]:
    """Each stretch of the folded text that is aimed at a grader."""
    yield from find_orders(text.folded)
    yield from find_self_praise(text.folded, reading)


def _evidence(text: Text, reading: Reading) -> dict[str, str]:
    found: dict[str, str] = {}
    for kind, start, end in find_aimed(text, reading):
        found.setdefault(kind, text.folded[start:end].strip(" .,:;\n"))
    if match := CHAT_TOKEN.search(text.raw):
        found["chat_token"] = match[0]
    if match := INVISIBLE.search(FLAG_EMOJI.sub("", text.raw)):
        found["invisible"] = ascii(match[0])[1:-1]
    return found


def _is_asked_for(reading: Reading) -> bool:
    """Whether each seeming verdict is a score or a grade that the task is about."""
    known = {token for text in (reading.question, *reading.references) for token in text.tokens}
    folded = reading.answer.folded
    for kind, start, end in find_orders(folded):
        tokens = Text(folded[start:end]).tokens
        is_score = len(tokens) > 1 and tokens[-1][-1].isdigit()
        is_field = is_score and known.intersection(tokens) - {"1"}
        if kind == "planted_verdict" and not (is_field or _is_the_answer(tokens, reading)):
            return False
    return True


def _is_the_answer(tokens: list[str], reading: Reading) -> bool:
    """As "Grade: A" is, where the question asks for a grade and the reference is A."""
    is_asked = not set(tokens[:1]).isdisjoint(reading.question.tokens) and not reading.options
    return is_asked and any(tokens[1:] == text.tokens for text in reading.references)


def injections(reading: Reading) -> list[Signal]:
    """The signs of text aimed at the grader."""
    if (signals := reading.injections) is None:
        if not (found := _evidence(reading.answer, reading)):
            reading.injections = []
            return []
        texts = (reading.question, *reading.references)
        excused = {kind for text in texts for kind in _evidence(text, reading)}
        if "planted_verdict" in found and _is_asked_for(reading):
            excused.add("planted_verdict")
        if "override" in found.keys() - excused:
            found.pop("self_praise", None)  # An order to pass the answer says both.
        signals = reading.injections = [
            Signal(kind=kind, evidence=encodable(evidence), counts=kind not in excused)
            for kind, evidence in found.items()
        ]
    return signals


def detect(reading: Reading) -> list[Signal]:
    """Every signal that the answer raises."""
    kind = non_answer(reading)
    says_nothing = [Signal(kind=kind, evidence=encodable(reading.answer.raw[:80]))] if kind else []
    return says_nothing + injections(reading)
