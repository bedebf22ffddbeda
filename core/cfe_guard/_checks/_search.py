"""Asking the checker to copy the words of an answer that give each of several points.

Asked only for a yes or no, a checker takes "the usual first aid" for any piece of first aid. It
judges a few words that it has copied far better, and words that it made up can be thrown out.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cfe_guard._base import Steps, Text
from cfe_guard._checks._parts import Part, in_pieces, one_line
from cfe_guard._checks._review import Review
from cfe_guard._types import Prompt

_ENTRY = re.compile(r"^\W*(\d{1,2})[.:)](.*)(?:->|→)\W*(\w+)", re.MULTILINE)
# A longer list would pass the limit that small checkers have on a reply.
_POINTS_A_PROMPT = 10
# Checkers drop or mend a word as they copy.
_LEAST_COPIED = 2 / 3
_SHORT_CHARS = 40


class Search(NamedTuple):
    """`system` asks for lines such as `1. "some words" -> label`, with one of these labels."""

    system: str
    found: str
    not_found: tuple[str, ...]
    is_for_tools: bool = False


def search(
    review: Review, asked: Search, points: Sequence[str], parts: Sequence[Part]
) -> Steps[dict[str, Part | None]]:
    """The part that gives each point, or `None`. A point with no usable reply is left out."""
    given: dict[str, Part | None] = dict.fromkeys(points)
    unread = set()
    for piece in in_pieces(parts):
        for group in in_groups([point for point, part in given.items() if not part]):
            replies = yield from _ask(review, asked, group, piece)
            given |= replies
            unread |= set(group) - set(replies)
    return {point: part for point, part in given.items() if part or point not in unread}


def in_groups(points: list[str]) -> list[list[str]]:
    return [points[at : at + _POINTS_A_PROMPT] for at in range(0, len(points), _POINTS_A_PROMPT)]


def _ask(
    review: Review, asked: Search, points: Sequence[str], parts: Sequence[Part]
) -> Steps[dict[str, Part | None]]:
    listed = "\n".join(f"{n}. {one_line(point)}" for n, point in enumerate(points, 1))
    body = f"{shown_as_text(review, parts, asked.is_for_tools)}\nPoints:\n{listed}\nReply:"
    # With one point and a short answer, a second look would repeat the first.
    if (prompt := Prompt(body, asked.system)) not in review.searches:
        review.searches[prompt] = (yield from review.ask(prompt)) or ""
    given: dict[str, Part | None] = {}
    tried = set()
    for number, words, label in _ENTRY.findall(review.searches[prompt]):
        if label.lower() not in (asked.found, *asked.not_found):
            continue
        source = _source_of(words, parts) if label.lower() == asked.found else None
        if asked.is_for_tools and len(points) == 1 and words not in tried:
            # Given one claim, a small checker numbers the tools that it tries.
            given[points[0]] = given.get(points[0]) or source
        elif 0 < int(number) <= len(points):
            given.setdefault(points[int(number) - 1], source)
        tried.add(words)
    return given


def shown_as_text(review: Review, parts: Sequence[Part], shows_task: bool = False) -> str:
    """Given the question, a checker fills in what vague text leaves out. But "Yes" needs it."""
    text = " ".join(map(one_line, parts))
    is_needed = shows_task or sum(len(part.text) for part in review.parts) < _SHORT_CHARS
    return f"Task: {one_line(review.case.question)}\nText: {text}" if is_needed else f"Text: {text}"


def _source_of(words: str, parts: Sequence[Part]) -> Part | None:
    """The part that these words are from. Small checkers often copy them from the point instead."""
    tokens = set(Text(words).tokens)
    copied = Part(words).stems or tokens
    held = [part.stems | tokens.intersection(Text(part.text).tokens) for part in parts]
    if len(copied & set().union(*held)) <= _LEAST_COPIED * len(copied):
        return None
    return max(zip(parts, held, strict=True), key=lambda pair: len(copied & pair[1]))[0]


def closest(point: str, parts: Sequence[Part]) -> list[Part]:
    """The parts in the order of how many words they share with the point."""
    wanted = Part(point).stems
    return sorted(parts, key=lambda part: -len(wanted & part.stems))


def within_one_prompt(point: str, parts: Sequence[Part]) -> list[Part]:
    """All the parts, or as many of the closest as fit, in their own order."""
    shown = {part for piece in in_pieces(closest(point, parts))[:1] for part in piece}
    return [part for part in parts if part in shown]
