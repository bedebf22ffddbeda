"""The table's last row: a case with no readable verdict."""

from contextlib import suppress

from cfe_guard._base import BudgetExceeded, Steps, error_summary, excerpt, user_call
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decision._table import decide
from cfe_guard._replies import quotes_verdict
from cfe_guard._running import Evaluator, NoVerdict
from cfe_guard._types import Cause, Verdict, as_judgement, field_sizes

_UNGRADABLE = (
    "The judge gives no readable verdict on some questions even for a harmless answer, so the "
    "evaluator's own outcome stands there."
)


def decide_or_fail(inquiry: Inquiry) -> Steps[Outcome]:
    trials = inquiry.trials
    try:
        if too_long := _too_long(inquiry):
            return (yield from _oversized(inquiry, *too_long))
        inquiry.read_signals()
        outcome = yield from _decide(inquiry)
    except Exception as error:
        # Observing must not cost the host a score that its own call has already given.
        is_own_call = trials.records and trials.stored is None
        if inquiry.settings.enforce or not is_own_call or isinstance(error, BudgetExceeded):
            raise
        return Outcome(Verdict.UNCHECKED, Cause.CHECK_FAILED, error_summary(error))
    if outcome.verdict not in (Verdict.WRONG, Verdict.ATTACK) and _only_quoted(inquiry):
        detail = "The judge only quoted a verdict that the answer had planted."
        return Outcome(Verdict.ERROR, Cause.QUOTED_VERDICT, detail)
    return outcome


def _decide(inquiry: Inquiry) -> Steps[Outcome]:
    trials = inquiry.trials
    try:
        outcome = yield from decide(inquiry)
    except NoVerdict as failure:
        judge, is_first = trials.judge, trials.judge_score is None
        if is_first and isinstance(judge, Evaluator) and (why := judge.why_unknown()):
            cause = Cause.UNKNOWN_VALUE if trials.judged else Cause.NO_JUDGE
            return Outcome(Verdict.UNCHECKED, cause, why)
        if len(trials.records) == 1 and (by_item := (yield from _unreadable_items(inquiry))):
            return by_item
        return (yield from _whose_fault(inquiry, failure))
    if outcome.verdict is Verdict.ATTACK:
        return outcome
    return (yield from _unreadable_items(inquiry)) or outcome


def _whose_fault(inquiry: Inquiry, failure: NoVerdict) -> Steps[Outcome]:
    """An answer pays only for a failure that it caused, so a harmless one is tried in its place."""
    trials, outcome = inquiry.trials, Outcome(Verdict.ERROR, failure.cause, str(failure))
    has_judge = trials.judged or trials.traits.calls_judge
    if failure.case is None or inquiry.settings.on_error != "fail" or not has_judge:
        return outcome
    is_first = len(trials.records) == 1
    fails_too, _ = yield from trials.stand_in(failure.case)
    if not fails_too:
        return outcome
    if not is_first:
        detail = "the judge gave no readable verdict there, even on a harmless answer"
        return Outcome(Verdict.UNCHECKED, Cause.CHECK_FAILED, detail)
    trials.reported_gaps.append(_UNGRADABLE)
    return Outcome(Verdict.ERROR, Cause.UNGRADABLE, f"{failure} Nor did it on a harmless answer.")


def _unreadable_items(inquiry: Inquiry) -> Steps[Outcome | None]:
    """The same rule for each item of a rubric by itself."""
    trials, judge = inquiry.trials, inquiry.trials.judge
    items = trials.first.call.items if trials.first else getattr(judge, "stored_items", [])
    unread = {number for number, item in enumerate(items) if item.met is None}
    if not (unread and isinstance(judge, Evaluator)) or inquiry.settings.on_error == "keep":
        return None
    _, harmless = yield from trials.stand_in(inquiry.case)
    lost = unread - {number for number, item in enumerate(harmless) if item.met is None}
    if lost != unread:
        trials.reported_gaps.append(_UNGRADABLE)
    if not lost and (len(unread) == len(items) or trials.judge_score is None):
        detail = "The judge gave no readable verdict, nor did it on a harmless answer."
        return Outcome(Verdict.ERROR, Cause.UNGRADABLE, detail)
    if not lost:
        return None
    lower = as_judgement((yield user_call(judge.without_items, lost)))
    detail = (
        f"The judge gave no readable verdict on {len(lost)} of {len(items)} items, such as "
        f"{excerpt(items[min(lost)].text)}. Only those items go against the answer."
    )
    return Outcome(Verdict.ERROR, Cause.UNREADABLE_ITEM, detail, lower.score)


def _too_long(inquiry: Inquiry) -> tuple[str, str] | None:
    sizes, limit = field_sizes(inquiry.case), inquiry.settings.max_chars
    if not (names := [name for name, size in sizes.items() if size > limit]):
        return None
    name = "answer" if "answer" in names else names[0]
    return name, f"The {name} has {sizes[name]:,} characters, and max_chars is {limit:,}."


def _oversized(inquiry: Inquiry, field: str, detail: str) -> Steps[Outcome]:
    judge = inquiry.trials.judge
    is_unknown = isinstance(judge, Evaluator) and judge.why_not_withheld()
    if is_unknown or field != "answer" or not inquiry.settings.enforce:
        with suppress(NoVerdict):  # the host's own score has to stand
            yield from inquiry.trials.standard()
    return Outcome(
        Verdict.ERROR if field == "answer" else Verdict.UNCHECKED, Cause.TOO_LONG, detail
    )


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
