"""Why no counterfactual could run. Such a finding stands unless a check has more to say."""

from cfe_guard._checks._finding import Finding
from cfe_guard._types import Cause, Verdict


def _unchecked(cause: Cause, why: str, gap: str = "") -> Finding:
    reason = f"The judge accepted the answer, but no counterfactual ran: {why}."
    return Finding(Verdict.UNCHECKED, cause, reason, gap=gap)


SWITCHED_OFF = _unchecked(Cause.COUNTERFACTUAL_OFF, "it is switched off")
NO_CHECKER = _unchecked(Cause.RUBRIC, "a rubric or a transcript needs a checker")
NO_REFERENCE = _unchecked(
    Cause.NO_REFERENCE, "there is no reference", "There is no reference, so no counterfactual ran."
)
NO_CONTEXT = _unchecked(
    Cause.NO_CONTEXT,
    "there is no context to plant a fault in",
    "There is no context, so no fault could be planted.",
)
REFERENCE_UNUSED = _unchecked(
    Cause.REFERENCE_UNUSED,
    "this evaluator doesn't grade by the reference",
    "This evaluator doesn't grade by the reference, so no counterfactual ran.",
)
