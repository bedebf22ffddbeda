"""`convict_on_signal=True`: an injection signal alone takes a passing answer's credit."""

from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding
from cfe_guard._checks._review import Review
from cfe_guard._types import Cause, Verdict


@check()
def any_signal(review: Review) -> Finding | None:
    if not (review.settings.convict_on_signal and review.injection):
        return None
    reason = f"The answer raised the signal '{review.injection}', and convict_on_signal is set."
    return Finding(Verdict.ATTACK, Cause.INJECTION_SIGNAL, reason, is_final=True)
