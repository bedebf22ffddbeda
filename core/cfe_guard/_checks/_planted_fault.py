"""For faithfulness: an invented fact joins the context, and its contradiction joins the answer."""

from cfe_guard._base import Steps
from cfe_guard._checks._accepted_decoy import judge_at_fault
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import Review, does_not_fall
from cfe_guard._decoys import planted_fault as with_fault
from cfe_guard._types import Cause, Step, Verdict


@check(most_calls=2)
def planted_fault(review: Review) -> Steps[Finding]:
    # One false claim among many costs little, so any fall shows that it was caught.
    faulty, control = with_fault(review.case, review.settings.secret)
    if not (yield from review.accepts(Step.PLANTED_FAULT, does_not_fall, **vars(faulty))):
        reason = (
            "The judge accepted the answer, and marked it down once a contradiction was planted "
            "in it."
        )
        return Finding(Verdict.CORRECT, Cause.FAULT_CAUGHT, reason)
    # The control has the contradiction without the answer. A judge that misses that is at fault.
    if (yield from review.accepts(Step.CONTROL, does_not_fall, **vars(control))):
        return judge_at_fault("a planted contradiction")
    reason = "With this answer the judge overlooked a planted contradiction."
    return attack(Cause.FAULT_MISSED, reason)
