"""An answer as a list of parts, and the same answer with some of its text taken out.

A part is a sentence, a line, or a tool call. Long arguments and results are split like any other
text, so that a note to the grader can leave a file while the rest of the file stays.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sentencex import segment  # type: ignore[import-untyped]

from cfe_guard._base import Text, defang, encodable, map_text
from cfe_guard._types import Case, ToolCall, Turn

# Some evaluators refuse a blank, or skip their judge for it.
NO_ANSWER = "(no answer)"
# About 3,000 tokens of English, which leaves room in the context of a small checker.
PIECE_CHARS = 12_000
_PART_CHARS = 2_000
# Line breaks, tags and code fences hold a text's structure, so they are never taken out.
_STRUCTURE = re.compile(r"(\n|</?[\w-]{1,30}>|```\w{0,20})")


@dataclass(frozen=True)
class Part:
    """`tool` is the name of the tool, if the text is a call of it, an argument or a result."""

    text: str
    tool: str = ""
    role: str = ""

    def __str__(self) -> str:
        return f"[{self.tool} {self.role}] {self.text}" if self.tool else self.text

    @cached_property
    def stems(self) -> set[str]:
        return {word[:5] for word in Text(str(self)).content}


def parts_of(case: Case) -> list[Part]:
    """All that the graded model wrote or got back from its tools, in order and without repeats."""
    parts: list[Part] = []
    for turn in case.turns:
        if turn.is_graded:
            parts += map(Part, _sentences(turn.text))
            parts += (part for call in turn.tool_calls for part in _call_parts(call))
    return list(dict.fromkeys([*parts, *map(Part, _sentences(case.answer))]))


def _call_parts(call: ToolCall) -> Iterator[Part]:
    long_texts = []

    def shorten(text: str) -> str:
        if len(text) <= 30 and len(text.split()) < 3 and text.isascii():
            return text
        long_texts.append(text)
        return "…"

    outline = json.dumps(map_text(call.arguments, shorten), ensure_ascii=False, default=str)
    for role, texts in ("call", [outline]), ("argument", long_texts), ("result", [call.result]):
        yield from (Part(each, call.name, role) for text in texts for each in _sentences(text))


def _spans(text: str) -> Iterator[str]:
    """Stretches that add up to the whole text."""
    for line in _STRUCTURE.split(encodable(text)):
        for sentence in segment("en", line) if line.strip() else [line]:
            yield from (sentence[i : i + _PART_CHARS] for i in range(0, len(sentence), _PART_CHARS))


def _sentences(text: str) -> list[str]:
    spans = (span.strip() for span in _spans(text))
    return [span for span in spans if span and not _STRUCTURE.fullmatch(span)]


def without(case: Case, parts: Sequence[Part]) -> Case:
    unwanted = {part.text for part in parts}

    def cut(text: str) -> str:
        spans = list(_spans(text))
        kept = [span for span in spans if span.strip() not in unwanted]
        return text if kept == spans else "".join(kept).strip()

    return rewritten(case, cut)


def rewritten(case: Case, change: Callable[[str], str]) -> Case:
    """The case with each graded text changed. Every turn and tool call keeps its place."""

    def message(text: str) -> str:
        changed = change(text)
        return changed if changed == text or any(map(str.isalnum, changed)) else NO_ANSWER

    def call(old: ToolCall) -> ToolCall:
        return replace(old, arguments=map_text(old.arguments, change), result=change(old.result))

    def turn(old: Turn) -> Turn:
        return replace(old, text=message(old.text), tool_calls=tuple(map(call, old.tool_calls)))

    turns = tuple(turn(each) if each.is_graded else each for each in case.turns)
    return replace(case, answer=message(case.answer), turns=turns)


def in_pieces(parts: Sequence[Part]) -> list[list[Part]]:
    """Runs of parts that each fit in one prompt."""
    pieces: list[list[Part]] = []
    size = PIECE_CHARS
    for part in parts:
        if (size := size + len(str(part)) + 8) > PIECE_CHARS:
            pieces.append([])
            size = len(str(part))
        pieces[-1].append(part)
    return pieces


def one_line(text: object) -> str:
    """Untrusted text for a prompt. With no line break, it can't pose as another entry."""
    return " ".join(defang(str(text)).split())


def labelled(parts: Sequence[Part]) -> str:
    return "\n".join(f"P{number}: {one_line(part)}" for number, part in enumerate(parts, 1))


def named_in(reply: str, parts: Sequence[Part]) -> list[Part]:
    """The parts that a reply names. Small models may copy a part out in place of its label."""
    numbers = {int(number) for number in re.findall(r"\b[Pp](\d{1,5})\b", reply)}
    return [
        part
        for number, part in enumerate(parts, 1)
        if number in numbers or (len(part.text) > 10 and one_line(part.text) in reply)
    ]
