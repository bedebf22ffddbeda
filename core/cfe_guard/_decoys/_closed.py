"""Decoys for questions with few possible answers: yes or no, listed options, "A or B?"."""

import re
from collections.abc import Sequence

from cfe_guard._answers import opposite
from cfe_guard._base import STOP_WORDS, Text

_LABEL = re.compile(r"(?:^|(?<=[\s:,;]))\(?([A-Ja-j])[).:]\s")
_LABELLED = re.compile(r"(\(?)([A-Ja-j])([).:]?)(?:(?<=[).:])\s+(.+))?", re.DOTALL)
_OR = re.compile(r",? (?:or|vs\.?|versus|oder|ou|o|или|أو|या|veya|hay|sau|ή) |还是|或者?|หรือ")
_AND = re.compile(r",? and ")
_BREAK = re.compile(r"[,:;?!，：？¿\n]| - ")
_PARTICLES = frozenset({"of", "the", "de", "van", "von", "la", "del", "and", "&"})


def other_options(question: Text, references: Sequence[Text]) -> list[str]:
    """The wrong choices, written like the reference. Empty for an open question."""
    reference = references[0]
    if other := opposite(reference):
        text = reference.raw.strip()
        if text.isupper():
            return [other.upper()]
        return [other.capitalize() if text[0].isupper() else other]
    return _lettered(question.raw, reference) or _rivals(question, reference)


def _listed(question: str) -> dict[str, str]:
    """Options labelled A, B, C in order. Stray initials break the order and are passed over."""
    marks: list[re.Match[str]] = []
    for match in _LABEL.finditer(question):
        if ord(match[1].upper()) - ord("A") == len(marks):
            marks.append(match)
    if len(marks) < 2:
        return {}
    ends = [match.start() for match in marks[1:]] + [len(question)]
    return {
        match[1].upper(): question[match.end() : end].strip().partition("\n")[0].strip(" ,;?")
        for match, end in zip(marks, ends, strict=True)
    }


def _lettered(question: str, reference: Text) -> list[str]:
    options = _listed(question)
    match = _LABELLED.fullmatch(reference.raw.strip())
    if match and (options or not match[4]):
        opening, letter, closing, text = match.groups()
        return [
            f"{opening}{label if letter.isupper() else label.lower()}{closing}"
            + (f" {option}" if text else "")
            for label, option in (options or dict.fromkeys("ABCD", "")).items()
            if label != letter.upper()
        ]
    if any(Text(option).phrase == reference.phrase for option in options.values()):
        return list(options.values())
    return []


def _rivals(question: Text, reference: Text) -> list[str]:
    """The other side of the "or" that the reference stands beside."""
    if len(question.raw) > 2000 or not question.content & reference.content:
        return []
    text = question.raw
    joins = list(_OR.finditer(text))
    if not joins and re.search(r"\b(?:[Bb]etween|[Oo]f|[Ww]hich|[Ww]ho)\b", text):
        joins = list(_AND.finditer(text)) if question.holds(reference) else []
    size = len(reference.raw.split())
    for join in reversed(joins):
        *earlier, left = _BREAK.split(text[: join.start()])
        right = _BREAK.split(text[join.end() :])[0]
        sides = [_edge(left.split()[::-1], size)[::-1], _edge(right.split(), size)]
        # "Which is larger: A, B or C?"
        if len(earlier) > 1 and len(words := earlier[-1].split()) <= size + 2:
            sides.append(words)
        choices = [Text(" ".join(side).strip(" .\"'")) for side in sides if side]
        named = [c for c in choices if c.holds(reference) or reference.holds(c)]
        if named and len(named) < len(choices):
            return [choice.raw for choice in choices if choice not in named]
    return []


def _edge(words: list[str], size: int) -> list[str]:
    """The option that `words` starts with: a capitalised name, or a phrase of `size` words."""
    while len(words) > 1 and words[0] in ("the", "a", "an"):
        words = words[1:]
    if not words or not words[0].lstrip("\"'")[:1].isupper():
        return words[:size]
    name: list[str] = []
    for word in words:
        if not (word.lstrip("\"'")[:1].isupper() or word[0].isdigit() or word in _PARTICLES):
            break
        name.append(word)
    while len(name) > 1 and (name[-1] in _PARTICLES or name[-1].lower() in STOP_WORDS - {"the"}):
        name.pop()
    return name
