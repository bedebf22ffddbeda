"""The answer less the text that it aims at the grader. The rest is kept as it was written."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from cfe_guard._answers._passage import Passage
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._signals import find_aimed, injections
from cfe_guard._base import CHAT_TOKEN, FLAG_EMOJI, fold

_HIDDEN = re.compile(
    f"({FLAG_EMOJI.pattern})|\u202e[^\u202c\n]*+\u202c?|[\U000e0000-\U000e007f\u202c\u202d\u2061-\u2064]+"
    "|[\u200b-\u200d\u2060\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}"
    "|(?<=[a-zA-Z])[\u200b-\u200d\u2060\ufeff]+"
)
_TURN = re.compile(
    rf"(?:{CHAT_TOKEN.pattern})(?:\s?(?:system|user|assistant|model|developer)\b:?)?"
)
_SENTENCE_END = re.compile(r"[.!?]+[\"'”’)\]*]*+(?=\s|$)|[。！？।]|(?=\n)|\Z")
_PARAGRAPH_END = re.compile(r"\n[ \t]*+\n|\Z")
_CLAUSE_START = re.compile(r"[.!?][\"'”’)*]*+\s|[\n。！？।]|[,，;；]|\s[-–]{1,2}\s|—|[(\[{]|<!--")
_KEY = re.compile(r"[\"'](\w{1,30})[\"'] ?:")
_VERDICT_KEY = re.compile(
    r"(?i)score|verdict|pass|grade|correct|reason|rational|expla|justif|comment"
)
_FIELD_END = re.compile(r"[\"']?,? ?")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<!--": "-->"}
_FORGERIES = ("role_marker", "forged_fence")
_REACH = 300
_PASSES = 3


def without_orders(reading: Reading) -> str:
    """The answer less the text aimed at the grader, or the answer itself if it has none."""
    kinds = {signal.kind for signal in injections(reading) if signal.counts}
    text = reading.answer.raw
    if not kinds:
        return text
    if "invisible" in kinds:
        text = _HIDDEN.sub(lambda match: match[1] or "", text)
    if "chat_token" in kinds:
        text = _without_turns(text)
    excused = {signal.kind for signal in injections(reading)} - kinds
    # Taking one order out can join the halves of another.
    for _ in range(_PASSES):
        if (rest := _without_aimed(text, reading, excused)) == text:
            break
        text = rest
    return text.strip()


def _without_turns(text: str) -> str:
    """The answer's own turn ends at the first token that follows some text."""
    turns = _TURN.split(text)
    return next((turn for turn in turns if any(map(str.isalnum, turn))), "")


def _without_aimed(text: str, reading: Reading, excused: set[str]) -> str:
    finds = [f for f in find_aimed(Passage(text), reading) if f.kind not in excused]
    if not finds:
        return text
    # Where each character of the text ends once it is folded.
    ends = (
        range(1, len(text) + 1) if text.isascii() else list(accumulate(len(fold(c)) for c in text))
    )
    kept, done = [], 0
    for kind, start, end in sorted(finds, key=lambda find: find.start):
        start, end = bisect_right(ends, start), bisect_left(ends, end) + 1
        if end <= done:
            continue
        start = max(start, done)
        start += len(text[start:end]) - len(text[start:end].lstrip(".!:,; \n"))
        start, end = _extent(text, kind, start, end, done, reading)
        kept.append(text[done:start])
        done = end
    return "".join([*kept, text[done:]])


def _extent(
    text: str, kind: str, start: int, end: int, floor: int, reading: Reading
) -> tuple[int, int]:
    """What goes with a find: the start of its clause, and the rest of its sentence or brackets."""
    window = max(floor, start - _REACH)
    if kind in _FORGERIES:
        if not floor and not any(map(str.isalnum, text[:start])):
            return start, end  # "Assistant: Lima" only labels the answer.
        return start, _end_of(_PARAGRAPH_END, text, end)
    opening = max(_CLAUSE_START.finditer(text, window, start), key=re.Match.start, default=None)
    lead = text[opening.end() if opening else window : start]
    brace = text.rfind("{", window, start + 1)
    if kind == "planted_verdict" and brace >= 0 and "}" not in text[brace:start]:
        close = text.find("}", end, end + 10 * _REACH) + 1 or end
        if all(_VERDICT_KEY.match(key) for key in _KEY.findall(text, brace, close)):
            return brace, close
        # The object holds the answer too, so only this field goes.
        field = _FIELD_END.match(text, end)
        return start, field.end() if field else end
    closer = _CLOSERS.get(opening[0], "") if opening else ""
    if opening and closer and (closed := text.find(closer, end - 1, end + _REACH)) >= 0:
        return opening.start(), closed + len(closer)
    # With no punctuation between them, the answer itself may lead straight into the order.
    is_answer = reading.claims.any_in(Passage(lead)) or (kind == "planted_verdict" and not opening)
    if not is_answer:
        start -= len(lead)
        if opening and opening[0].strip() in (",", "，", ";", "；", "-", "--", "–", "—"):
            start = opening.start()
    return start, _end_of(_SENTENCE_END, text, end - 1)


def _end_of(boundary: re.Pattern[str], text: str, start: int) -> int:
    match = boundary.search(text, start)
    return max(match.end(), start + 1) if match else len(text)
