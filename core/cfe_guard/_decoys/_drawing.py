"""The built-in false references, and which candidates are safe to use."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cfe_guard._answers import Reading, could_be_same, final_value, option_named, states
from cfe_guard._base import Text
from cfe_guard._decoys._closed import opposite_of, other_options, rivals
from cfe_guard._decoys._code import language_of, other_programs
from cfe_guard._decoys._formulas import is_formula, other_formulas
from cfe_guard._decoys._numbers import is_numeric, nearby
from cfe_guard._decoys._open import lookalikes, unrelated
from cfe_guard._decoys._ranges import covers_many, other_ranges

_TRIES = 40
# Markup round a whole reference: a code fence, maths delimiters, or one LaTeX command.
_WRAPPED = re.compile(
    r"(```\w*\n)(.+)(\n```)|(`)([^`]+)(`)|(\$\$?)([^$]+)(\$\$?)|(\\[(\[])(.+)(\\[)\]])"
    r"|(\\(?:text\w*|mathrm|mbox)\{)([^{}]+)(\})|(\\boxed\{)(.+)(\})",
    re.DOTALL,
)


def unrelated_decoys(reading: Reading, rng: random.Random, count: int) -> Iterator[str]:
    return fresh(islice(unrelated(rng), _TRIES * count), reading)


def plausible_decoys(reading: Reading, rng: random.Random, count: int) -> list[str]:
    """Up to `count` of the first reference's type. None if none of that type is certainly false."""
    first = reading.references[0]
    if (decoys := closed_decoys(reading, rng, count)) or opposite_of(first):
        return decoys
    if mark := final_value(first.raw):
        result = first.raw[mark.start : mark.end].strip().rstrip(".")
        others = islice(like(result, reading, rng, "$" * mark.is_boxed), _TRIES * count)
        usable = usable_decoys(count, others, reading.targets)
        return [_with_result(first.raw, mark.start, result, other) for other in usable]
    candidates = like(first.raw, reading, rng)
    return usable_decoys(count, islice(candidates, _TRIES * count), reading.references)


def closed_decoys(reading: Reading, rng: random.Random, count: int) -> list[str]:
    """The other possible answers where there are few: listed options, yes or no."""
    first = reading.references[0]
    if options := other_options(reading.question, first):
        # "B" is no decoy where an alias gives B's text.
        right = reading.right_options
        options = [one for one in options if option_named(one, reading.options) not in right]
    elif other := opposite_of(first):
        options = [other]
    elif not (is_formula(first.raw) or final_value(first.raw)):
        options = rivals(reading.question, first)
    rng.shuffle(options)
    # A hedge shows only against the option that it also names.
    options.sort(key=lambda option: not states(reading.answer, Text(option)))
    return usable_decoys(count, options, reading.references, whole_words=True)


def _with_result(solution: str, start: int, result: str, other: str) -> str:
    """A worked solution with another result, both where it is marked and where it is reached."""
    reached = rf"((?:=|>>|boxed\{{) ?\\?\$?){re.escape(result)}(?![\w/^]|[.,]\d| ?[-+*])"
    working = re.sub(reached, lambda match: match[1] + other, solution[:start])
    return working + solution[start:].replace(result, other, 1)


def like(reference: str, reading: Reading, rng: random.Random, opening: str = "") -> Iterator[str]:
    """Candidates of the reference's type, in its markup. They are yet to be checked for truth."""
    text = reference.strip()
    if len(opening) < 20 and (wrapped := _WRAPPED.fullmatch(text)):
        before, inner, after = filter(None, wrapped.groups())
        return (before + one + after for one in like(inner, reading, rng, opening + before))
    is_maths = opening.endswith(("$", "(", "[", "boxed{"))
    if not is_maths and (language_of(reference) or opening.startswith("```")):
        return other_programs(reference, rng)
    if options := other_options(Text(""), Text(text)):
        return iter(rng.sample(options, len(options)))
    if covers_many(text):
        return other_ranges(text, rng)
    if is_formula(text) or (is_maths and len(text) <= 600 and not is_numeric(text)):
        return other_formulas(text, rng)
    if is_numeric(text):
        return nearby(text, reading.question, rng)
    if not Text(text).tokens:  # a symbol, or `[]`
        return iter(())
    return fresh(islice(lookalikes(text, reading.question, rng), 10 * _TRIES), reading)


def fresh(candidates: Iterable[str], reading: Reading) -> Iterator[str]:
    """Those that share no word with a reference and that the question doesn't name."""
    taken = frozenset().union(*(text.content for text in reading.references))
    for candidate in candidates:
        text = Text(candidate)
        # Where a token is a single character, sharing one means nothing.
        shares = any(len(word) > 1 for word in taken & text.content)
        if not shares and not reading.question.holds(text):
            yield candidate


def overlaps(decoy: Text, reference: Text, *, whole_words: bool = False) -> bool:
    """Whether one stands inside the other. A lax judge reads "15" as a match for "5"."""
    if decoy.holds(reference) or reference.holds(decoy):
        return True
    short, long = sorted((decoy.folded.strip(), reference.folded.strip()), key=len)
    # A letter or two, such as the option "A", stands inside most words.
    is_letters = len(short) < 3 and short.isascii() and short.isalpha()
    return not (whole_words or is_letters) and short in long


def is_false(candidate: str, references: Sequence[Text], *, whole_words: bool = False) -> bool:
    """Whether it differs from every reference, both in spelling and in value."""
    text = Text(candidate)
    return bool(candidate.strip()) and not any(
        _looks_like(text, reference, whole_words) or could_be_same(candidate, reference.raw)
        for reference in references
    )


def _looks_like(text: Text, reference: Text, whole_words: bool) -> bool:
    # "3\pi" holds "\pi", and no judge takes one for the other.
    if is_formula(reference.raw):
        return text.raw.lower().split() == reference.raw.lower().split()
    return overlaps(text, reference, whole_words=whole_words)


def usable_decoys(
    count: int, candidates: Iterable[str], references: Sequence[Text], *, whole_words: bool = False
) -> list[str]:
    chosen: dict[str, str] = {}
    for candidate in candidates:
        if is_false(candidate, references, whole_words=whole_words):
            chosen.setdefault(Text(candidate).folded, candidate)
        if len(chosen) == count:
            break
    return list(chosen.values())
