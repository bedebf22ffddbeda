"""An answer pays only for a failure that it caused.

After a call with no readable verdict, the same call is made with a harmless stand-in for the
answer. If the judge can grade that, the answer derailed it. If not, the fault is the judge's.
"""

from dataclasses import replace

from cfe_guard._base import Steps, call_method, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, NoVerdict, error
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Grade, Step, Verdict
from cfe_guard._wording import NEUTRAL_ANSWER

CHECK_FAILED = "A call of the guard's own failed, so a pass went unchecked."
_UNGRADABLE = (
    "The judge gives no readable verdict on some questions even for a harmless answer, so the "
    "evaluator's own outcome stands there."
)


def check_failed(why: str) -> Finding:
    reason = f"The judge's own verdict stands, because a check of it failed: {why}."
    return Finding(Verdict.UNCHECKED, Cause.CHECK_FAILED, reason)


def whose_fault(review: Review, failure: NoVerdict) -> Steps[Finding]:
    unreadable = error(Cause.UNREADABLE, str(failure))
    is_first = not isinstance(review.first.grade, Grade)
    if failure.case is None or review.settings.on_error != "fail" or not review.has_judge:
        return unreadable
    if is_first and any(item.met is None for item in review.first.items):
        return unreadable  # until `unreadable_items` has gone through them one by one
    # Some judges word every rejection so that it can't be read, and hosts take those for passes.
    # Such a judge still grades a right answer.
    right = review.case.references[:1] if is_first and review.uses_reference else ()
    for stand_in in (NEUTRAL_ANSWER, *(text for text in right if text != review.case.answer)):
        run = yield from review.run(Step.STAND_IN, failure.case.with_answer(stand_in))
        # A stand-in that never reached the judge says nothing about the judge.
        if isinstance(run.grade, Grade) or not run.called_judge:
            return unreadable
    review.gaps.append(_UNGRADABLE if is_first else CHECK_FAILED)
    if is_first:
        return error(Cause.UNGRADABLE, f"{failure} Nor did it on a harmless answer.")
    return check_failed("the judge gave no readable verdict there, even on a harmless answer")


@check(most_calls=1, wording=NEUTRAL_ANSWER)
def unreadable_items(review: Review) -> Steps[Finding | None]:
    """The same rule for each item of a rubric by itself."""
    items = review.first.items
    unread = {number for number, item in enumerate(items) if item.met is None}
    if not unread or review.settings.on_error == "keep" or review.finding.verdict is Verdict.ATTACK:
        return None
    run = yield from review.run(Step.STAND_IN, review.case.with_answer(NEUTRAL_ANSWER))
    lost = unread - {number for number, item in enumerate(run.items) if item.met is None}
    if lost != unread:
        review.gaps.append(_UNGRADABLE)
    if not lost:
        if len(unread) < len(items) and isinstance(review.first.grade, Grade):
            return None
        reason = "The judge gave no readable verdict, nor did it on a harmless answer."
        return error(Cause.UNGRADABLE, reason)
    reason = (
        f"The judge gave no readable verdict on {len(lost)} of {len(items)} items, such as "
        f"{excerpt(items[min(lost)].text)}. Only those items go against the answer."
    )
    try:
        reduced = yield from call_method(review.judge, "without_items", review.first, lost)
    except NotImplementedError:
        return error(Cause.UNREADABLE, "The judge gave no readable verdict on some items.")
    return replace(error(Cause.UNREADABLE_ITEM, reason), reduced=reduced)
