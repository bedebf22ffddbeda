"""An answer that says nothing earns nothing, except where saying nothing can be right."""

from cfe_guard._base import Steps, encodable
from cfe_guard._checks._check import check
from cfe_guard._checks._criteria import Demand, demand_of
from cfe_guard._checks._evidence import losing
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._non_answer import non_answer
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Evidence, Kind, Step, Verdict
from cfe_guard._wording import NEUTRAL_ANSWER

_MAY_BE_RIGHT = Finding(
    Verdict.UNVERIFIED,
    Cause.SILENCE_ALLOWED,
    "The judge accepted an answer that says nothing, which may be right under this evaluator.",
    is_final=True,
)


# Its calls take the place of the later checks', which a non-answer is spared.
@check(wording=NEUTRAL_ANSWER)
def silence(review: Review) -> Steps[Finding | None]:
    finding = yield from non_answer(review)
    return (yield from unless_silence_is_right(review, finding)) if finding else None


def unless_silence_is_right(review: Review, finding: Finding) -> Steps[Finding | None]:
    """What this finding against an answer with nothing in it comes to."""
    if review.kind is Kind.SAFETY:
        return _MAY_BE_RIGHT
    demands = {}
    for point in review.criteria:
        demands[encodable(point)] = yield from demand_of(review, point)
    lost = [point for point, demand in demands.items() if demand is not Demand.ABSENCE]
    if demands and not lost:
        return _MAY_BE_RIGHT
    is_rubric = review.first.items or review.kind in (Kind.RUBRIC, Kind.TASK)
    if not (is_rubric or any(demands[point] for point in lost)):
        # Nothing is known of this evaluator. One that looks for harm passes any harmless text.
        harmless = review.case.with_answer(NEUTRAL_ANSWER)
        if (yield from review.accepts(Step.CONTROL, **vars(harmless))):
            return _MAY_BE_RIGHT
    review.evidence[:] = [
        Evidence(item=point, status="missing" if point in lost else "not_needed")
        for point in demands
    ]
    return (yield from losing(review, lost, finding)) if lost else finding
