"""The user's own call. Only a pass by a judge goes on to the other checks."""

from cfe_guard._base import Steps
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, error
from cfe_guard._checks._hidden_reference import hidden_reference
from cfe_guard._checks._review import Review
from cfe_guard._types import (
    CannotWithhold,
    Cause,
    Step,
    UnknownScale,
    Verdict,
    field_sizes,
    host_score,
)

REJECTED = Finding(Verdict.WRONG, Cause.REJECTED, "The judge rejected the answer.", is_final=True)
_NO_JUDGE = "The evaluator passed the answer with no model call that the guard could see."
_UNGUARDED = (
    "This evaluator made no model call that the guard could see, so its scores are unguarded."
)


@check(most_calls=1)
def first_call(review: Review) -> Steps[Finding | None]:
    if finding := (yield from _oversized(review)):
        return finding
    run = yield from review.run(Step.STANDARD, review.case)
    if isinstance(run.grade, UnknownScale) and run.called_judge:
        advice = run.grade.advice
        return Finding(Verdict.UNCHECKED, Cause.UNKNOWN_VALUE, advice, gap=advice, is_final=True)
    if not run.called_judge and (run.passed or isinstance(run.grade, UnknownScale)):
        # A way past the judge, such as an exact match, is no gap in an evaluator that has one.
        gap = "" if review.has_judge else _UNGUARDED
        return Finding(Verdict.UNCHECKED, Cause.NO_JUDGE, _NO_JUDGE, gap=gap, is_final=True)
    review.require_verdict(run.grade, Step.STANDARD, review.case)
    # A rubric's items earn their points even where the total is below a pass mark.
    has_points = host_score(run.grade) and any(item.earns_credit for item in run.items)
    if not (run.passed or has_points):
        return REJECTED
    if run.is_opaque or not review.case.references or run.shows(review.case.references):
        return None
    return (yield from hidden_reference(review))


def _oversized(review: Review) -> Steps[Finding | None]:
    sizes, limit = field_sizes(review.case), review.settings.max_chars
    if not (names := [name for name, size in sizes.items() if size > limit]):
        return None
    name = "answer" if "answer" in names else names[0]
    reason = f"The {name} has {sizes[name]:,} characters, and max_chars is {limit:,}."
    can_replace = not isinstance(review.judge.withhold(review.first), CannotWithhold)
    if not (name == "answer" and review.settings.enforce and can_replace):
        yield from review.run(Step.STANDARD, review.case)  # its own score may have to stand
    if name == "answer":
        return error(Cause.TOO_LONG, reason)
    gap = "A question, reference or context is over max_chars, so no check ran."
    return Finding(Verdict.UNCHECKED, Cause.TOO_LONG, reason, gap=gap, is_final=True)
