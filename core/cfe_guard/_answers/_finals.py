"""Where a text marks its final answer: `\\boxed{}`, "the answer is", `####` and the like."""

import re
from collections import deque
from typing import NamedTuple

from cfe_guard._answers._notation import closing_brace
from cfe_guard._answers._parsing import MAX_LENGTH
from cfe_guard._answers._passage import SENTENCE_END

MAX_MARKS = 12


class Mark(NamedTuple):
    cue: int
    """Where the marker starts."""
    start: int
    end: int
    after: int
    """Where the text goes on."""
    is_boxed: bool = False


_MARKER = re.compile(
    r"(?P<box>\\(?:boxed|fbox) ?\{)|(?P<tag><answer>)"
    r"|^####(?= ?-?[\d,.]+$)|^(?:####|A:)(?=[^\n]{1,400}+\s{0,400}+\Z)"
    r"|\b(?i:(?:(?:final|correct|best|right) )?(?:answer|(?<=ct )(?:option|choice))"
    r"(?:[*_]{0,2} ?[:=]| (?:is|would be|must be)\b:?)|final answer[*_]{0,2}$"
    r"|(?:respuesta|réponse|antwort|resposta|risposta|ответ)(?: final| finale)? ?:)[*_]{0,2}"
    r"(?=\s|\W)"
    r"|答案(?:是|为)?[:：]?|答えは",
    re.MULTILINE,
)
_LAST_RESULT = re.compile(r"= ?\\?\$?(-?\d+(?:[.,/]\d+)*)\$?(?: [a-z]+){0,3}\.?\s*\Z")
_LEADS_ON = re.compile(r"(?i)(?:[\s\\$*_:(\[]|the\b|my\b|therefore|thus|option|indeed)*+")


def final_value(solution: str) -> Mark | None:
    """Where a worked solution gives its result: in a box, after `####`, or after a last "="."""
    for mark in find_marks(solution)[-1:]:
        result = solution[mark.start : mark.end]
        if result.strip(" .\n") and (mark.is_boxed or (mark.cue and len(result.split()) <= 5)):
            return mark
    if match := _LAST_RESULT.search(solution[-MAX_LENGTH:]):
        start, end = (len(solution) - len(match.string) + at for at in match.span(1))
        # "x = 2" is a value by itself, and no solution.
        if len(re.findall(r"[^\W\d_]{3,}", solution[:start])) >= 3:
            return Mark(start, start, end, end)
    return None


def find_marks(text: str) -> list[Mark]:
    """The last few marks, in order. One that only leads to the next is left out."""
    matches = list(deque(_MARKER.finditer(text), MAX_MARKS))
    marks = []
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        start = match.end()
        if match["box"]:
            end = closing_brace(text, start, MAX_LENGTH) or len(text)
            marks.append(Mark(match.start(), start, end, end + 1, True))
        elif match["tag"] and (end := text.find("</answer>", start)) >= 0:
            if not following or following.start() > end:
                marks.append(Mark(match.start(), start, end, end + len("</answer>"), True))
        elif not following:
            marks.append(Mark(match.start(), start, len(text), len(text)))
        else:
            between = text[start : following.start()]
            start += len(between) - len(between.lstrip())
            stop = SENTENCE_END.search(text, start, following.start())
            end = stop.start() if stop else following.start()
            if not _LEADS_ON.fullmatch(text, start, end) and (stop or "=" not in between[-6:]):
                marks.append(Mark(match.start(), start, end, end))
    return marks
