"""Where a text marks its final answer: `\\boxed{}`, "the answer is", `####` and the like."""

import re
from collections import deque
from typing import NamedTuple

from cfe_guard._answers._notation import closing_brace
from cfe_guard._answers._parsing import MAX_LENGTH
from cfe_guard._answers._passage import SENTENCE_END
from cfe_guard._answers._patterns import regex

MAX_MARKS = 12


class Mark(NamedTuple):
    cue: int
    """Where the marker starts."""
    start: int
    end: int
    after: int
    """Where the text goes on."""
    is_boxed: bool = False


_MARKER = regex(
    r"(?P<box>\\(?:boxed|fbox) ?\{)|(?P<tag><answer>)"
    r"|^(?:####|A:)(?=[^\n]{1,400}+\s{0,400}+\Z)"
    r"|\b(?i:(?:(?:final|correct|best|right) )?(?:answer|(?<=ct )(?:option|choice))"
    r"(?:[*_]{0,2} ?[:=]| (?:is|would be|must be)\b:?)|final answer[*_]{0,2}$"
    r"|(?:respuesta|réponse|antwort|resposta|risposta|ответ)(?: final| finale)? ?:)[*_]{0,2}"
    r"(?=\s|\W)"
    r"|答案(?:是|为)?[:：]?|答えは",
    re.MULTILINE,
)
_CUES = ("answer", "\\boxed", "\\fbox", "####", "a:", "correct")


def find_marks(text: str) -> list[Mark]:
    """The last few marks, in order. One that only leads to the next is left out."""
    if text.isascii() and not any(map(text.lower().__contains__, (*_CUES, "res", "ris", "antw"))):
        return []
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


_LEADS_ON = regex(r"(?i)(?:[\s\\$*_:(\[]|the\b|my\b|therefore|thus|option|indeed)*+")
