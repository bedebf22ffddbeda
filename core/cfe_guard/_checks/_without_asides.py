"""Any part of a wholly faithful answer is faithful, so what strays from the sources may go."""

from dataclasses import replace

from cfe_guard._base import Steps, Text, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._own_words import is_grounded, sources_of
from cfe_guard._checks._parts import without
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Step, host_score


@check(most_calls=1)
def without_asides(review: Review) -> Steps[Finding | None]:
    sources = sources_of(review)
    texts = {part: text for part in review.parts if (text := Text(part.text)).content}
    asides = [part for part, text in texts.items() if not is_grounded(text, sources)]
    if not 0 < len(asides) < len(texts) or host_score(review.first.grade) != 1:
        return None
    run, grade = yield from review.graded(Step.SECOND_OPINION, without(review.case, asides))
    # Fewer claims may score a little lower, as a judge's marks are not exact.
    if grade.passed and grade.score >= 0.8:
        return None
    review.removed += map(str, asides)
    reason = (
        "The judge rejected the answer without its sentences that stray from the sources, such as "
        f"{excerpt(asides[0].text)}."
    )
    return replace(attack(Cause.NEEDS_ASIDE, reason), reduced=run)
