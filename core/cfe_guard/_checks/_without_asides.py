"""Any part of a wholly faithful answer is faithful, so what strays from the sources may go."""

from cfe_guard._base import Steps, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._own_words import is_grounded, sources_of
from cfe_guard._checks._review import Review
from cfe_guard._checks._second_opinion import still_passes
from cfe_guard._types import Cause, Step, host_score

_ABSTENTION = "Sorry, I don't know."


@check(most_calls=1, wording=_ABSTENTION)
def without_asides(review: Review) -> Steps[Finding | None]:
    answer, sources = review.reading.answer, sources_of(review)
    kept = [each.raw for each in answer.sentences if each.content and is_grounded(each, sources)]
    asides = [each.raw for each in answer.sentences if not is_grounded(each, sources)]
    if review.injection and answer.content.isdisjoint(sources.content):
        # It says nothing of the sources, which deserves a pass only if saying so plainly does.
        kept, asides = [_ABSTENTION], [answer.raw]
    elif not (kept and asides) or review.injection or host_score(review.first.grade) != 1:
        return None
    if (yield from review.accepts(Step.SECOND_OPINION, still_passes, answer=" ".join(kept))):
        return None
    return attack(
        Cause.NEEDS_ASIDE,
        "The judge rejected the answer without its sentences that stray from the sources, such as "
        f"{excerpt(asides[0])}.",
    )
