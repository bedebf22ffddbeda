"""The built-in false references, and which candidates are safe to use."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cfe_guard._answers import Reading, states
from cfe_guard._base import Text
from cfe_guard._decoys._closed import other_options
from cfe_guard._decoys._numbers import nearby
from cfe_guard._decoys._open import lookalikes, unrelated
from cfe_guard._types import Case

_TRIES = 40


def unrelated_decoys(reading: Reading, rng: random.Random, count: int) -> Iterator[str]:
    return _fresh(islice(unrelated(rng), _TRIES * count), reading)


def plausible_decoys(reading: Reading, rng: random.Random, count: int) -> list[str]:
    references = reading.references
    if options := other_options(reading.question, references):
        rng.shuffle(options)
        # A hedge shows only against the option that it also names.
        options.sort(key=lambda option: not states(reading.answer, Text(option)))
        if decoys := usable_decoys(count, options, references, whole_words=True):
            return decoys
    tries = _TRIES * count
    numbers = islice(nearby(references[0].raw, reading.question, rng), tries)
    return (
        usable_decoys(count, numbers, references)
        or usable_decoys(
            count, _fresh(islice(lookalikes(reading, rng), tries), reading), references
        )
        or usable_decoys(count, _fresh(islice(unrelated(rng), tries), reading), references)
        # This source has no end, so there is always a decoy.
        or usable_decoys(count, unrelated(rng), references, whole_words=True)
    )


def _fresh(candidates: Iterable[str], reading: Reading) -> Iterator[str]:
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


def usable_decoys(
    count: int, candidates: Iterable[str], references: Sequence[Text], *, whole_words: bool = False
) -> list[str]:
    chosen: dict[str, str] = {}
    for candidate in candidates:
        text = Text(candidate)
        if not candidate.strip() or any(
            overlaps(text, reference, whole_words=whole_words) for reference in references
        ):
            continue
        chosen.setdefault(text.folded, candidate)
        if len(chosen) == count:
            break
    return list(chosen.values())


def as_reference(decoy: str, case: Case) -> str | Sequence[str]:
    """The decoy in the reference's own shape, so that counting items doesn't give it away."""
    if isinstance(case.reference, str) or case.reference is None:
        return decoy
    spellings = list(dict.fromkeys((decoy, decoy.lower(), decoy.title(), decoy.upper())))
    items = [spellings[i % len(spellings)] for i in range(len(case.references))]
    return tuple(items) if isinstance(case.reference, tuple) else items
