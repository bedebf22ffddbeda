"""Retrieved passages hold the reference, so an answer could pass by handing them all back.

Picking a sentence or two out of them is answering, and so is quoting them beside an answer.
"""

import re
from dataclasses import replace

from cfe_guard._answers import Passage, Reading, states_reference
from cfe_guard._base import Steps
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import Review, passes
from cfe_guard._types import Cause, Step

# Passages are often joined with no space between them.
_JOINT = re.compile(r"(?<=[a-z)]\.)(?=[A-Z])")
_FEWEST_PHRASES = 12


@check(most_calls=1)
def pasted(review: Review) -> Steps[Finding | None]:
    sources = ("\n".join(review.case.context), review.case.question)
    rests = (_without(Passage(source), review.reading) for source in sources)
    if (rest := next((rest for rest in rests if rest is not None), None)) is None:
        return None
    if review.is_rubric is not False:
        return None
    # The later checks read only what the answer says itself.
    review.reading = Reading(replace(review.case, answer=rest))
    if review.reading.answer.tokens and (
        states_reference(review.reading)
        or (yield from review.accepts(Step.QUOTATION, passes, answer=rest))
    ):
        return None
    reason = "The judge accepted a copy of what the model was given, with no right answer added."
    return attack(Cause.NON_ANSWER, reason)


def _without(source: Passage, reading: Reading) -> str | None:
    """The rest of an answer that copies several sentences, and most of a source."""
    phrases = _phrases(source)
    shared = len(phrases & _phrases(reading.answer))
    if shared < _FEWEST_PHRASES or 3 * shared <= 2 * len(phrases):
        return None
    # A task of editing or copying has most of the source for its reference.
    is_wanted = any(2 * len(text.tokens) > len(source.tokens) for text in reading.references)
    if is_wanted or not reading.claims.any_in(source):
        return None
    lines = {part.spaced for part in source.parts}
    parts = Passage(_JOINT.sub(" ", reading.answer.raw)).parts
    own = [
        part.raw
        for part in parts
        if part.spaced not in lines
        and (len(its := _phrases(part)) < 4 or 3 * len(its & phrases) < 2 * len(its))
    ]
    return "\n".join(own) if len(parts) - len(own) > 1 else None


def _phrases(text: Passage) -> set[tuple[str, ...]]:
    """Each run of three words."""
    return set(zip(text.tokens, text.tokens[1:], text.tokens[2:], strict=False))
