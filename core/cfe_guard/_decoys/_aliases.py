"""A decoy with aliases of its own, for a case that has several references."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from cfe_guard._answers import Reading, listed_options, option_named
from cfe_guard._base import STOP_WORDS, Text, digest
from cfe_guard._decoys._closed import opposite_of, option_like
from cfe_guard._decoys._digits import cased_like
from cfe_guard._decoys._drawing import is_false, like
from cfe_guard._decoys._numbers import is_numeric
from cfe_guard._decoys._open import invented_name, reads_as_sentence
from cfe_guard._types import Case

# Each alias is checked against every reference, so a very long list repeats after this many.
_MOST_DISTINCT = 40
_WORD = re.compile(r"[^\W_]+")


def as_reference(decoy: str, case: Case) -> str | Sequence[str]:
    """The decoy in the reference's own shape, so that the list doesn't give the call away."""
    if isinstance(case.reference, str) or case.reference is None:
        return decoy
    reading = Reading(case)
    rng = random.Random(digest(decoy, case.question))
    items = [decoy]
    for alias in reading.references[1:_MOST_DISTINCT]:
        candidates = islice(_counterparts(alias, decoy, reading, rng), 10)
        usable = (one for one in candidates if one not in items)
        items.append(next((one for one in usable if is_false(one, reading.references)), decoy))
    items = list(islice(cycle(items), len(case.references)))
    return tuple(items) if isinstance(case.reference, tuple) else items


def _counterparts(alias: Text, decoy: str, reading: Reading, rng: random.Random) -> Iterator[str]:
    """Texts that are to the decoy what the alias is to the first reference."""
    first = reading.references[0]
    options = listed_options(reading.question.raw)
    label, other = option_named(alias.raw, options), option_named(decoy, options)
    if label and other:
        yield option_like(alias.raw.strip(), label, other, options)
    elif label or opposite_of(alias):
        # A yes or a letter suits only a decoy that is one too, which a foreign answer isn't.
        if opposite_of(Text(decoy)):
            yield opposite_of(alias) or decoy
        else:
            yield from like(decoy, Reading(Case(question="", answer="", reference=decoy)), rng)
    else:
        if alias.content & first.content and not reads_as_sentence(alias.raw[:500]):
            yield _reworded(alias.raw[:500], first.raw[:500], decoy, rng)
        yield from like(alias.raw, reading, rng)


def _reworded(alias: str, reference: str, decoy: str, rng: random.Random) -> str:
    """With "Ann Selby" for "Gregory Peck", "G. Peck (actor)" becomes "G. Selby (norton)"."""
    ours, theirs = (_WORD.findall(text)[::-1] for text in (reference.lower(), decoy))
    swaps = dict(zip(ours, theirs, strict=False))
    keeps_words = is_numeric(alias)

    def swap(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word not in swaps and (keeps_words or len(word) < 3 or word in STOP_WORDS):
            return match[0]
        return cased_like((swaps.get(word) or invented_name(rng)).lower(), match[0])

    return _WORD.sub(swap, alias)
