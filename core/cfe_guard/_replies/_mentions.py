"""Whether the sentence around a verdict gives it, or only speaks of it.

A denial nearby proves nothing: "it adds nothing false GRADE: C" is a pass. What counts is
whether the denial governs the verdict, and that shows in the grammar's few function words.
"""

import re

_REACH = 200
_EDGE = " \t*_`\"'“”‘’"
_SO = r"\b(?:so|therefore|thus|hence)\b"
_BREAK = re.compile(rf"[.!?\n;–—]| - |{_SO}", re.IGNORECASE)
_PART_BREAK = re.compile(r",|\b(?:and|(?<!anything )but)\b")
_NOT = r"(?:\b(?:not|cannot|never)|n['’]t)"
_DENIAL = re.compile(rf"{_NOT}\b|\b(?:no|unable|hardly|(?:fail|refuse|decline)s? to)\b")
_GRADED = r"(?:it|this|that|them|(?:the|this|that) (?:answer|response|submission|student))"
# A clause that lacks its object, so that the verdict must be that object.
_UNFINISHED = re.compile(
    rf"(?:\b(?:an?|be|is|as|for|of|to|with|at|worth|no)|{_NOT}"
    rf"|(?:(?<!\bis)(?<!\bis )(?<!\bare)(?<!\bare )(?<!\bwas)(?<!\bwas )(?<!['’]s ){_NOT}"
    r"|\bto|\bhardly)(?: \w+ly)? (?!\w+ly\Z)\w+"
    rf"|\b(?:giv|award|assign|grant|mark|rat|grad|scor|call)\w{{0,3}}(?: {_GRADED})?(?: the)?)\Z"
)
# Words that set the verdict against what the answer is, with no "not".
_CONTRAST = re.compile(
    r"\b(?:nor|than|far from|near|close to|(?:anything|everything) but|barely|scarcely"
    r"|(?:short|instead|opposite) of|(?:fail|refuse|decline)\w{0,2} to \w+|[wc]ould have \w+)"
    r"(?: an?| \w+ly| being)?\Z"
)
_SUPPOSING = re.compile(r"\W*(?:but |only )?(?:if|unless|had|were)\b|otherwise\b")
_MODAL = re.compile(r"\b(?:[wc]ould|might)\b|['’]d\b")
_CONDITION = re.compile(
    r"[ *_`\"'”’),(]{1,6}(?:(?:but )?(?:only )?(?:if|unless|provided|assuming|as long as)"
    r"|only (?:when|for|with)|had (?:it|the))\b"
    # The verdict as the subject of a denial or a demand.
    rf"|[*_`\"'”’]{{0,4}} (?:(?:is|does|can|will) ?{_NOT}|cannot|can['’]t"
    r"|would|requires|needs|is only)\b"
)
_GOES_ON = re.compile(r"[*_`\"'”’]{0,4} (?!(?:because|since|as)\b)[a-z]")
_BUT = re.compile(r"[^.!?\n]{0,40}\b(?:but|except)\b")
_OWN_SENTENCE = re.compile(
    rf"(?:(?<!e\.g)[.!?;–—]| - |[^:\s][ \t\r]*\n|{_SO},?|\A[^.,]*,)"
    r"(?:[\s*_`#]|(?<=```)json)*(?:(?:my|the|final|overall) )*\Z",
    re.IGNORECASE,
)


def _lead(text: str, start: int) -> str:
    """The words of the same clause that come before a position."""
    before = text[max(0, start - _REACH) : start].rstrip(_EDGE)
    if not before or before[-1] in ".\n":
        return ""
    return _BREAK.split(before)[-1].lower()


def is_conditional(text: str, end: int) -> bool:
    """Whether the words after a verdict take it back: "GRADE: C only if it named Lima"."""
    return bool(_CONDITION.match(text, end))


def is_contrasted(text: str, start: int) -> bool:
    """Whether the words before a verdict set it aside: "anything but CORRECT"."""
    return bool(_CONTRAST.search(_lead(text, start)))


def is_denied(text: str, start: int, end: int) -> bool:
    """Whether the labelled verdict at `text[start:end]` is denied or only supposed."""
    if _CONDITION.match(text, end):
        return True
    if not (lead := _lead(text, start)):
        return False
    if _SUPPOSING.match(lead) or _CONTRAST.search(lead):
        return True
    # A denial reaches no further than its own part of the sentence.
    part = _PART_BREAK.split(lead)[-1]
    if _DENIAL.search(part):
        return bool(_UNFINISHED.search(part) or _GOES_ON.match(text, end))
    return bool(_MODAL.search(part) and _BUT.match(text, end))


def is_in_passing(text: str, start: int, end: int) -> bool:
    """Whether a verdict is part of a longer sentence, and not just "My final GRADE: C"."""
    part = _PART_BREAK.split(_lead(text, start))[-1]
    return (len(part.split()) > 2 and part[-1] != ":") or bool(_GOES_ON.match(text, end))


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether no words introduce a verdict, as they do an example or a format."""
    is_own = _OWN_SENTENCE.search(text[max(0, start - _REACH) : start])
    return bool(is_own) and not is_denied(text, start, end)
