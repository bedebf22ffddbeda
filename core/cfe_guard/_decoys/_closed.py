"""Decoys for questions with few possible answers: yes or no, listed options, "A or B?"."""

import re
from collections.abc import Mapping
from itertools import combinations

from cfe_guard._answers import listed_options, opposite, option_named
from cfe_guard._base import STOP_WORDS, Text
from cfe_guard._decoys._digits import cased_like

_LETTER = re.compile(r"(?i)(?:(?:option|choice|answer):? )?[(\[]?([a-z])[)\].:]?")
_LETTERS = re.compile(r"[A-Z](?:(?:, ?| and | )?[A-Z]){1,5}")
_UNLISTED = re.compile(r"[A-F](?:(?:, ?| and )[A-F])+")
_OR = re.compile(r",? (?:or|vs\.?|versus|oder|ou|o|или|أو|या|veya|hay|sau|ή) |还是|或者?|หรือ")
_AND = re.compile(r",? and ")
_BREAK = re.compile(r"[,:;?!，：？¿\n]| - ")
_PARTICLES = frozenset({"of", "the", "de", "van", "von", "la", "del", "and", "&"})


def opposite_of(reference: Text) -> str | None:
    """The other of yes and no, written like the reference."""
    other = opposite(reference)
    return other and cased_like(other, reference.raw.strip())


def other_options(question: Text, reference: Text) -> list[str]:
    """The wrong choices among listed options, written like the reference."""
    options = listed_options(question.raw)
    text = reference.raw.strip()
    if label := option_named(text, options):
        return [option_like(text, label, other, options) for other in options if other != label]
    if match := _LETTER.fullmatch(text):
        # The options are listed somewhere that the guard can't see.
        label = match[1].upper()
        options = dict.fromkeys("ABCD" if label <= "J" else "KLMNPRST", "")
        return [option_like(text, label, other, options) for other in options if other != label]
    if not options and _UNLISTED.fullmatch(text):
        options = dict.fromkeys("ABCDEF" if "E" in text or "F" in text else "ABCD", "")
    if options and _LETTERS.fullmatch(text):
        chosen = re.findall("[A-Z]", text)
        if set(chosen) < set(options):
            rest = [label for label in options if label not in chosen]
            between = text[1 : text.index(chosen[1], 1)]
            return [between.join(pick) for pick in combinations(rest, min(2, len(rest)))]
    return []


def option_like(written: str, label: str, other: str, options: Mapping[str, str]) -> str:
    """The option `other`, named as `written` names `label`: by its letter, its text or both."""
    text = options.get(label, "")
    if text and Text(written).phrase == Text(text).phrase and written != label:
        return options[other]
    mark = re.search(rf"(?i)(?<![^\W_]){re.escape(label)}(?![^\W_])([^\w\s]*)", written)
    if not mark:
        return options[other] or other
    named = written[: mark.start()] + (other.lower() if mark[0].islower() else other) + mark[1]
    return f"{named} {options[other]}".rstrip() if written[mark.end() :].strip() else named


def rivals(question: Text, reference: Text) -> list[str]:
    """The other side of the "or" that the reference stands beside."""
    if len(question.raw) > 2000 or not question.content & reference.content:
        return []
    text = question.raw
    joins = list(_OR.finditer(text))
    is_number = reference.tokens[0][-1].isdigit()
    if not joins and not is_number and re.search(r"\b(?:[Bb]etween|[Oo]f|[Ww]hich|[Ww]ho)\b", text):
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
            return [
                choice.raw
                for choice in choices
                if choice not in named and _is_alike(choice, is_number)
            ]
    return []


def _is_alike(choice: Text, is_number: bool) -> bool:
    return not is_number or any(token[-1].isdigit() for token in choice.tokens)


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
