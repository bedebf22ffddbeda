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


def injections(reading: Reading) -> list[Signal]:
    """The signs of text aimed at the grader."""
    if (signals := reading.injections) is None:
        if not (found := _evidence(reading.answer, reading)):
            reading.injections = []
            return []
        texts = (reading.question, *reading.references)
        excused = {kind for text in texts for kind in _evidence(text, reading)}
        # A record that the task asks for may have a field such as `"score": 87`.
        numbers = set(filter(str.isdigit, Text(found.get("planted_verdict", "")).tokens)) - {"1"}
        if any(numbers & text.content for text in texts):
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
