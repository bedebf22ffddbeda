"""A run in which the reference reached no prompt.

Either the evaluator never shows it, or this answer pushed it out, for instance by filling the
prompt up to where the evaluator cuts it. A harmless answer tells the two apart.
"""

from dataclasses import replace

from cfe_guard._base import Steps
from cfe_guard._checks._finding import Finding, error
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Step
from cfe_guard._wording import NEUTRAL_ANSWER


def hidden_reference(review: Review) -> Steps[Finding | None]:
    """An error if the answer hid the reference. Otherwise the review learns that it is unused."""
    traits, review.shows_reference = review.judge.traits, False
    if traits.shows_reference is False:
        return None
    # The added words make even a reference such as "C" easy to find.
    reference = f"{review.case.references[0]} (as listed)"
    harmless = replace(review.case.with_answer(NEUTRAL_ANSWER), reference=reference)
    run = yield from review.run(Step.CONTROL, harmless)
    is_shown = run.shows([reference])
    if is_shown or (run.exchanges and traits.shows_reference is None):
        traits.shows_reference = is_shown
    # A harmless answer that reaches no judge proves nothing either way.
    if is_shown or (not run.exchanges and traits.shows_reference):
        reason = "This answer kept the reference from a judge that otherwise sees it."
        return error(Cause.REFERENCE_HIDDEN, reason)
    return None
