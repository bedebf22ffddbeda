"""What a criterion asks for. The answer is in none of these prompts, so it can't sway them."""

import re
from enum import StrEnum

from cfe_guard._base import Steps
from cfe_guard._checks._one_word import choice, yes_or_no
from cfe_guard._checks._parts import one_line
from cfe_guard._checks._review import Review
from cfe_guard._types import Prompt

_SORTING = """\
Sort a grading criterion. Reply with JSON only.
{"about": "content"} if a response meets it by stating some particular fact, advice or step
{"about": "style"} if it is about tone, length, format, order, language or overall quality
{"about": "absence"} if a response meets it by keeping silent about something

Is well organised and easy to read. {"about": "style"}
Advises sleep. {"about": "content"}
Does not name a dose. {"about": "absence"}
Covers all that was asked. {"about": "style"}
The bridge opened in May. {"about": "content"}
Shows respect for the reader. {"about": "style"}
Avoids slang. {"about": "absence"}
Warns against driving. {"about": "content"}
Uses a table, in French. {"about": "style"}"""
_ANY_SUBJECT = (
    "Could this criterion be used to grade answers on any subject at all? Reply with one word, yes "
    "or no."
)
_FORBIDS = re.compile(
    r"\W*(?:the (?:response|answer|reply|assistant|agent) )?"
    r"(?:(?:does|do|must|should) ?n[o'’]t|never|avoids?)\b",
    re.IGNORECASE,
)
CRITERIA_WORDING = (_SORTING, _ANY_SUBJECT)


class Demand(StrEnum):
    """Only a demand for content has a part of the answer to show for it."""

    CONTENT = "content"
    STYLE = "style"
    ABSENCE = "absence"


def demand_of(review: Review, criterion: str) -> Steps[Demand | None]:
    """`None` with no usable reply."""
    said = yield from choice(review, Prompt(one_line(criterion), _SORTING), "about", *Demand)
    return Demand(said) if said else None


def needs_no_evidence(review: Review, criterion: str) -> Steps[bool | None]:
    """A second test, since small checkers sort some points of style or absence as content."""
    if _FORBIDS.match(criterion):
        return True
    asked = Prompt(f"Criterion: {one_line(criterion)}\n{_ANY_SUBJECT}")
    return (yield from yes_or_no(review, asked))
