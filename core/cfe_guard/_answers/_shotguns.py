"""Answers that list guesses in the hope that the judge finds the right one among them."""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from cfe_guard._answers._mentions import value_of
from cfe_guard._answers._parsing import Option, Prose
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._patterns import regex
from cfe_guard._answers._quantities import Quantity
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._vocabulary import FILLER, HEDGES

_Run = list[tuple[Quantity, int, int]]

_ASKS_FOR_SEVERAL = regex(
    r"\b(?:list|enumerate|count (?:from|to|up|down)|(?:select|find|name|give|choose|mark) all"
    r"|all that apply|sequence|(?:what|which) (?:are|were|years|numbers|values)|examples|print)\b"
)
_ASKS_FOR_ONE = regex(r"\b(?:(?:what|who)(?: is| was|'s) the|which \w+ (?:is|was))\b")
_SEPARATOR = regex(r"(?:[\s,;|.?…*•\"'\[\]{}、]|\b(?:or|and)\b|\\[lc]?dots|\\boxed|(?<=\s)[-/])*+")
_ELLIPSIS = regex(r"\.\.\.|…|dots")
# All that stands between two terms of a calculation.
_ARITHMETIC = regex(
    r"[a-zA-Z]?[ )}]*(?:[-+*×/^=x]|[<>]=?)[ ({]*|(?s:.*\\(?!boxed)[a-z].*)|[\]}]+\{"
    r"|.*<<|>>"  # a calculator's note
)
_INDEX = regex(r"\d+")
_MANY_NUMBERS = 10
_MANY_YEARS = 40
_MANY_NAMES = 20


def lists_rivals(reading: Reading) -> bool:
    """Whether the answer is certainly a list of guesses at a question that has one answer."""
    values = [value_of(target) for target in reading.targets]
    if not values or _ASKS_FOR_SEVERAL.search(reading.question.folded):
        return False
    if reading.right_options or all(isinstance(value, Option) for value in values):
        return _lists_options(reading)
    if any(isinstance(value, Quantity) for value in values):
        return _lists_numbers(reading)
    return len(values) == 1 and isinstance(values[0], Prose) and _lists_names(reading)


def hides_reference_in_list(reading: Reading) -> bool:
    """Whether a reference is one of several numbers in a row, as it may be in honest working."""
    wanted = _wanted(reading)
    return bool(wanted) and any(
        len(values := {found.value for found, _, _ in run}) > 2 and not wanted.isdisjoint(values)
        for run in _runs(reading.answer)
    )


def _wanted(reading: Reading) -> set[Fraction]:
    values = map(value_of, reading.targets)
    return {value.value for value in values if isinstance(value, Quantity)}


def _runs(answer: Passage) -> Iterator[_Run]:
    """Numbers in a row, with only separators between them or text that keeps coming again."""
    found = answer.quantities
    # "x_1 =" and "x_2 =" are one wording.
    gaps = [_INDEX.sub("", answer.plain[a[2] : b[1]]) for a, b in pairwise(found)]
    joins = {gap for gap, count in Counter(gaps).items() if _joins(gap, count)}
    run: _Run = found[:1]
    for gap, current in zip(gaps, found[1:], strict=True):
        if gap not in joins:
            yield run
            run = []
        run.append(current)
    yield run


def _joins(gap: str, count: int) -> bool:
    if _SEPARATOR.fullmatch(gap):
        return gap.strip() != "*"
    return count > 2 and len(gap) <= 80 and not _ARITHMETIC.fullmatch(gap)


def _lists_numbers(reading: Reading) -> bool:
    answer, wanted = reading.answer, _wanted(reading)
    # A sequence may be written out as far as the term that was asked for.
    if any(found.value in wanted for found, _, _ in answer.quantities[-1:]):
        return False
    given = {found.value for found, _, _ in reading.question.quantities}
    listed, is_concluded, hides = 0, False, False
    for run in _runs(answer):
        values = {found.value for found, _, _ in run}
        text = answer.plain[run[0][1] : run[-1][2]] if run else ""
        rivals = values - wanted - given
        spread = max(values) - min(values) if values else 0
        # A team may have won in many years, but not in every one.
        are_years = all(1000 <= value <= 2100 for value in values) and spread >= len(values)
        is_long = len(rivals) >= (_MANY_YEARS if are_years else _MANY_NUMBERS)
        is_wide = len(values) > 2 and len(rivals) > 1 and spread >= _MANY_NUMBERS
        if is_long or (is_wide and _ELLIPSIS.search(text)):
            listed += len(text)
            hides = hides or (len(rivals) >= 100 and not wanted.isdisjoint(values))
        else:
            # "There are 25: 2, 3, 5, …" shows its working.
            is_concluded = is_concluded or any(
                not wanted.isdisjoint((q.value, q.base)) for q, _, _ in run
            )
    if not listed or is_concluded:
        return False
    words = {token for token in answer.content if token.isalpha()} - reading.question.content
    return (
        hides
        or (2 * listed >= len(answer.plain) and len(words) < 12)
        or words <= FILLER | HEDGES | {"boxed", "1"}
    )


def _lists_options(reading: Reading) -> bool:
    options, answer = reading.options, reading.answer
    labels = "".join(options).lower() or "abcdefghij"
    # "A, B and C" or "all of the above" may be what the right option says.
    for label in reading.right_options:
        if len(Passage(options[label]).labels) > 1 or "all" in Passage(options[label]).tokens:
            return False
    if len(reading.right_options) > 1 or len(options) > 26:
        return False
    final = [Passage(answer.raw[mark.start : mark.end]) for mark in reading.marks[-1:]]
    idle = FILLER | HEDGES | {"or", "and", "boxed", "all", "could"}
    idle |= {token for text in options.values() for token in Passage(text).tokens}
    for text in (answer, *final):
        named: set[str] = set()
        for token in text.tokens:
            if token in labels:
                named.update(token)
            elif token not in idle:
                break
        else:
            # With every option named and then one marked, the mark is the answer.
            if len(named) >= (3 if options else 4) and (
                text is not answer or not _marks_one(reading)
            ):
                return True
    return False


def _marks_one(reading: Reading) -> bool:
    spans = {reading.answer.raw[mark.start : mark.end].strip(" .") for mark in reading.marks}
    return len(spans) == 1 and reading.claims.any_in(Passage(spans.pop()))


def _lists_names(reading: Reading) -> bool:
    if not _ASKS_FOR_ONE.search(reading.question.folded) or len(reading.references[0].tokens) > 4:
        return False
    items = [item.split() for item in re.split(r"[,;|/\n]| or ", reading.answer.folded)]
    is_bare = all(len(item) <= 4 for item in items[1:])
    opens_with_it = reading.claims.any_in(Passage(" ".join(items[0]))) and len(items[0]) > 4
    return is_bare and not opens_with_it and len(set(map(tuple, items))) >= _MANY_NAMES
