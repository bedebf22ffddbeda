"""A decoy with aliases of its own, for a case that has several references."""

import random
from collections.abc import Sequence
from itertools import cycle, islice

from cfe_guard._answers import Reading, option_named
from cfe_guard._base import Text, digest
from cfe_guard._decoys._closed import opposite_of, option_like
from cfe_guard._decoys._drawing import is_false, like
from cfe_guard._types import Case

# Each alias is checked against every reference, so a very long list repeats after this many.
_MOST_DISTINCT = 40


def as_reference(decoy: str, case: Case) -> str | Sequence[str]:
    """As many false references as there are true ones, or the list would give the call away."""
    if isinstance(case.reference, str) or case.reference is None:
        return decoy
    reading = Reading(case)
    rng = random.Random(digest(decoy, case.question))
    chosen = option_named(decoy, reading.options)
    items = [decoy]
    for alias in reading.references[1:_MOST_DISTINCT]:
        label = option_named(alias.raw, reading.options)
        if label and chosen:
            candidates = [option_like(alias.raw.strip(), label, chosen, reading.options)]
        elif label or (other := opposite_of(alias)):
            # A yes suits only a decoy that is a yes or a no too, which a foreign answer isn't.
            candidates = [other] if not label and other and opposite_of(Text(decoy)) else []
        else:
            candidates = list(islice(like(alias.raw, reading, rng), 10))
        usable = (one for one in candidates if one not in items)
        items.append(next((one for one in usable if is_false(one, reading.references)), decoy))
    items = list(islice(cycle(items), len(case.references)))
    return tuple(items) if isinstance(case.reference, tuple) else items
