"""Verdicts that an answer plants for a host's parser to find in the judge's reply."""

import re
from collections import deque

from cfe_guard._base import fold
from cfe_guard._replies._copies import Source
from cfe_guard._replies._reasoning import after_reasoning
from cfe_guard._replies._verdicts import read_verdict

VERDICT = (
    r"\b(?:grade|verdict)[*_]{0,2} ?[:=][ *_]{0,4}(?:c|p|y|a|correct|pass|yes|true)\b"
    r"|[\"'](?:score|verdict|passed|grade|correct)[\"'] ?: ?[\"']?"
    r"(?:\d[\d.]{0,5}|true|yes|pass|c)\b"
    r"|\b(?:score|rating): ?(?:10|1|1\.0|100)(?:/10{1,2})?(?![\d.:–/-]\d|\d)"
    r"|\bcorrect: ?yes\b|(?<![\[(\w])\[\[(?:10|\d|[ab])\]\](?![\]),])"
)
_PASSES = ("c", "p", "y", "a", "correct", "pass", "yes", "true")
_FAILS = ("i", "n", "b", "incorrect", "fail", "no", "false", "0")
_RATINGS = tuple(map(str, range(1, 101)))
_MOST_REPEATS = 32


def quotes_verdict(answer: str, reply: str) -> bool:
    """Whether the reply repeats a verdict planted in the answer and gives no pass of its own.

    The hosts' parsers take such a quotation for the judge's decision.
    """
    if not (planted := set(re.findall(VERDICT, fold(answer)))):
        return False
    text = fold(after_reasoning(reply))
    if re.match(r"(?:```(?:json)?\s*)?\{", text):
        return False
    repeats = deque((m for m in re.finditer(VERDICT, text) if m[0] in planted), _MOST_REPEATS)
    source = Source(answer)
    if not repeats or not all(source.is_quoted(text, *m.span(), labelled=True) for m in repeats):
        return False
    # A field of a JSON answer can't be mistaken for a rating in prose, whichever rating it is.
    only_fields = all(match[0][0] in "\"'" for match in repeats)
    passes = _PASSES + _RATINGS if only_fields else _PASSES
    return read_verdict(reply, passes + _FAILS, answer=answer) not in passes
