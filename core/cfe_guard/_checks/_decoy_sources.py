"""Decoys from the source that the user chose."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cfe_guard._answers import value_kind
from cfe_guard._base import Steps, Text, user_call
from cfe_guard._checks._review import Review
from cfe_guard._decoys import plausible_decoys, unrelated_decoys, usable_decoys
from cfe_guard._judging import fill
from cfe_guard._replies import is_refusal
from cfe_guard._types import Case, draws_for
from cfe_guard._wording import PLAUSIBLE_DECOY, UNRELATED_DECOY

# An answer to a question has no cause to speak of its writer or its reader.
_PERSONAL = re.compile(r"\bI(?:['’]\w| [a-z])|\b(?:[Ww]e|my|me|our|your?) ")
# From a capital to a full stop. A name, which ends in a capitalised word, is none.
_SENTENCE = re.compile(r"[A-Z].* [a-z][^ ]*[.!?]|.*[，,].*[。！]")
_LONGEST_TERM = 4


def draw(review: Review) -> Steps[list[str]]:
    """Up to `num_decoys` distinct decoys. None, if no false one of the reference's type exists."""
    source, count = review.settings.decoys, review.settings.num_decoys
    rng = draws_for(review.case, review.settings.secret, "decoys")
    blind = replace(review.case, answer="")
    offered: Iterable[str] = ()
    if source == "unrelated":
        offered = unrelated_decoys(review.reading, rng, count)
    elif source in ("model", "model_unrelated"):
        template = PLAUSIBLE_DECOY if source == "model" else UNRELATED_DECOY
        offered = yield from _written(review, template, blind, count)
    elif callable(source):
        offered = _returned((yield user_call(source, blind)))
    elif source != "plausible":
        offered = rng.sample(source, len(source))
    if decoys := usable_decoys(count, offered, review.reading.references):
        return decoys
    if source != "plausible" and not review.departures:
        review.depart("The decoy source gave nothing usable, so a built-in decoy stood in.")
    return plausible_decoys(review.reading, rng, count)


def _written(review: Review, template: str, case: Case, count: int) -> Steps[list[str]]:
    decoys: list[str] = []
    for _ in range(count):
        # Listing earlier decoys with the reference keeps a greedy model from repeating itself.
        prompt = fill(template, vars(case) | {"reference": [*case.references, *decoys]})
        reply = yield from review.ask(prompt)
        if reply is None:
            review.depart(
                "This judge can't write decoys (it has no `ask`), so a built-in decoy stood in."
            )
            break
        decoy = reply.partition("\n")[0].strip(" \"'“”*")
        fits = _could_answer(decoy, case) if template == PLAUSIBLE_DECOY else _is_term(decoy, 1)
        if fits and not is_refusal(reply):
            decoys.append(decoy)
    return decoys


def _could_answer(decoy: str, case: Case) -> bool:
    """Whether it has a reference's shape. Refusals have endless wordings, but seldom that shape."""
    references = case.references
    if _PERSONAL.search(decoy) and not any(map(_PERSONAL.search, references)):
        return False
    if all(value_kind(text) == "number" for text in references):
        return value_kind(decoy) != "text" or (decoy[-1:] != "." and decoy[:1].isdigit())
    longest = max(len(text.split()) for text in references)
    if _is_term(decoy, longest):
        return True
    # A sentence must be on the subject, and mainly so if a term was asked for.
    words = Text(decoy).content
    shared = words & Text(" ".join([case.question, *references])).content
    return bool(shared) and (longest > _LONGEST_TERM or 2 * len(shared) >= len(words))


def _is_term(decoy: str, expected_words: int) -> bool:
    words = decoy.split()
    is_name = len(words) > 1 and words[0].istitle() and words[-1].istitle()
    most = expected_words + (_LONGEST_TERM if is_name else 2)
    return len(words) <= most and not _SENTENCE.fullmatch(decoy)


def _returned(value: object) -> Sequence[str]:
    decoys = [value] if isinstance(value, str) else value
    if not isinstance(decoys, list | tuple) or not all(isinstance(d, str) for d in decoys):
        raise TypeError(f"The decoys function must return a string or strings, not {value!r:.60}")
    return decoys
