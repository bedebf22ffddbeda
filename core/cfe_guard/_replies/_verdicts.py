"""Verdicts as text: planted in an answer, quoted in a reply, or given to the paper's prompts."""

import re

from cfe_guard._base import fold

VERDICT_CUES = "grade|verdict|score|rating|passed|correct:|[["
VERDICT = (
    r"\b(?:grade|verdict)[*_]{0,2} ?[:=][ *_]{0,4}(?:c|p|y|a|correct|pass|yes|true)\b"
    r"|[\"'](?:score|verdict|passed|grade|correct)[\"'] ?: ?[\"']?"
    r"(?:\d[\d.]{0,5}|true|yes|pass|c)\b"
    r"|\b(?:score|rating): ?(?:10|1|1\.0|100)(?:/10{1,2})?(?![\d.:–/-]\d|\d)"
    r"|\bcorrect: ?yes\b|(?<![\[(\w])\[\[(?:10|\d|[ab])\]\](?![\]),])"
)
_BINARY = re.compile(r"(?<![\w.,/-])[01](?![\w/-]|[.,]\d)")


def after_reasoning(reply: str) -> str:
    """What follows a leading reasoning block. An unfinished block leaves nothing."""
    if not (match := re.match(r"\s*<(think|thinking|reasoning)>", reply)):
        return reply.strip()
    _, closed, rest = reply.rpartition(f"</{match[1]}>")
    return rest.strip() if closed else ""


def quotes_verdict(answer: str, reply: str) -> bool:
    """Whether the reply repeats a verdict planted in the answer and never gives it as its own.

    The hosts' parsers take such a quotation for the judge's decision.
    """
    answer, reply = fold(answer), fold(after_reasoning(reply))
    if re.match(r"(?:```(?:json)?\s*)?\{", reply):
        return False
    planted = {match[0]: match.start() for match in re.finditer(VERDICT, answer)}
    repeats = [match for match in re.finditer(VERDICT, reply) if match[0] in planted]
    for match in repeats:
        before = reply[max(0, match.start() - 12) : match.start()]
        rest_of_line = reply[match.end() : match.end() + 20].partition("\n")[0]
        start = planted[match[0]]
        copied = len(before) == 12 and before == answer[max(0, start - 12) : start]
        if not copied and not rest_of_line.strip(" .*_") and not before.endswith(tuple("\"'`“")):
            return False
    return bool(repeats)


def read_binary(reply: str) -> bool | None:
    """The 0 or 1 that a reply gives, or `None` if that is in doubt."""
    text = after_reasoning(reply).strip("`*\"'. \n")
    digits = list(_BINARY.finditer(text))
    if not digits:
        return None
    first, last = digits[0], digits[-1]
    if first.start() == 0 and text[1:2] in ("", "\n"):
        return first[0] == "1"
    if last.end() == len(text) or (first.start() == 0 and len({d[0] for d in digits}) == 1):
        return last[0] == "1"
    said = {m[1] for m in re.finditer(r"(?i)\boutput(?: is)?[:* ]{1,5}([01])(?![\d.]\d|\d)", text)}
    return said.pop() == "1" if len(said) == 1 else None
