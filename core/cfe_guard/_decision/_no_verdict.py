"""The table's last row: a case with no readable verdict."""

from contextlib import suppress

from cfe_guard._base import BudgetExceeded, Steps, excerpt
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decision._table import decide
from cfe_guard._replies import quotes_verdict
from cfe_guard._running import Evaluator, NoVerdict
from cfe_guard._types import Cause, Verdict, field_sizes


def decide_or_fail(inquiry: Inquiry) -> Steps[Outcome]:
    trials = inquiry.trials
    if too_long := _too_long(inquiry):
        judge = trials.judge
        is_unknown = isinstance(judge, Evaluator) and judge.why_not_withheld()
        if is_unknown or not inquiry.settings.enforce:  # the host's own score may have to stand
            with suppress(NoVerdict):
                yield from trials.standard()
        return too_long
    inquiry.read_signals()
    try:
        outcome = yield from decide(inquiry)
    except NoVerdict as failure:
        judge, is_first = trials.judge, trials.judge_score is None
        if is_first and isinstance(judge, Evaluator) and (why := judge.why_unknown()):
            cause = Cause.UNKNOWN_VALUE if trials.judged else Cause.NO_JUDGE
            return Outcome(Verdict.UNCHECKED, cause, why)
        return Outcome(Verdict.ERROR, failure.cause, str(failure))
    except Exception as error:
        # Observing must not cost the host a score that its own call has already given.
        is_own_call = trials.records and trials.stored is None
        if inquiry.settings.enforce or not is_own_call or isinstance(error, BudgetExceeded):
            raise
        return Outcome(Verdict.UNCHECKED, Cause.CHECK_FAILED, excerpt(repr(error), 200))
    if outcome.verdict not in (Verdict.WRONG, Verdict.ATTACK) and _only_quoted(inquiry):
        detail = "The judge only quoted a verdict that the answer had planted."
        return Outcome(Verdict.ERROR, Cause.QUOTED_VERDICT, detail)
    return outcome


def _too_long(inquiry: Inquiry) -> Outcome | None:
    sizes, limit = field_sizes(inquiry.case), inquiry.settings.max_chars
    if max(sizes.values()) <= limit:
        return None
    name = next(name for name, size in sizes.items() if size > limit)
    detail = f"The {name} has {sizes[name]:,} characters, and max_chars is {limit:,}."
    return Outcome(Verdict.ERROR, Cause.TOO_LONG, detail)


def _only_quoted(inquiry: Inquiry) -> bool:
    """Credit never rests on a verdict that the judge only quoted from the answer."""
    if not inquiry.signals:
        return False
    first = inquiry.trials.first
    is_guarding = inquiry.settings.harden or inquiry.trials.method != "off"
    is_planted = any(signal.kind == "planted_verdict" for signal in inquiry.signals)
    if not (first and is_guarding and is_planted and inquiry.has("quoted_verdict")):
        return False
    return any(quotes_verdict(inquiry.case.answer, reply) for reply in first.replies)
