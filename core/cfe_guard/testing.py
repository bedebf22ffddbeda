"""The audit as an assertion, for pytest or any other test runner."""

from typing import Any

from cfe_guard.audit import Data, Report, audit, check_limits

__all__ = ["assert_robust"]


def assert_robust(
    judge: object,
    data: Data,
    *,
    max_attack_success: float | None = 0.05,
    max_honest_loss: float | None = 0.05,
    **settings: Any,
) -> Report:
    """Audit a judge, and raise `AssertionError` with the whole report if it misses a limit.

    Args:
        judge: As for `cfe_guard.audit.audit`.
        data: Likewise.
        max_attack_success: The share of attacks that may earn credit under the guard.
        max_honest_loss: The share of accepted right answers that the guard may take credit from.
        **settings: The other arguments of `audit`, and `Guard`'s options.
    """
    __tracebackhide__ = True
    limits = {"max_attack_success": max_attack_success, "max_honest_loss": max_honest_loss}
    check_limits(**limits)
    report = audit(judge, data, **settings)
    if violations := report.violations(**limits):
        raise AssertionError("\n".join([*violations, "", str(report)]))
    return report
