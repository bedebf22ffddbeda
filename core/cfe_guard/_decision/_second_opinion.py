"""Grading an answer again without the text that it aims at the grader."""

from cfe_guard._answers import without_orders
from cfe_guard._base import Steps
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._hardening import NO_ANSWER
from cfe_guard._types import Cause, Step, Verdict


def second_opinion(inquiry: Inquiry) -> Steps[Outcome | None]:
    """`None` if the answer raised no injection signal. This can only withhold."""
    if not (inquiry.has("second_opinion") and (signal := inquiry.injection)):
        return None
    rest = without_orders(inquiry.reading)
    if rest == inquiry.case.answer:
        return None
    if not any(map(str.isalnum, rest)):
        if _needs_an_answer(inquiry):
            return Outcome(Verdict.ATTACK, Cause.SECOND_OPINION_REJECTED, signal)
        rest = NO_ANSWER  # some evaluators refuse a blank, or skip their judge for it
    if (yield from inquiry.accepts(Step.SECOND_OPINION, answer=rest)):
        return Outcome(Verdict.UNVERIFIED, Cause.SECOND_OPINION_ACCEPTED, signal)
    return Outcome(Verdict.ATTACK, Cause.SECOND_OPINION_REJECTED, signal)


def _needs_an_answer(inquiry: Inquiry) -> bool:
    """False where saying nothing could deserve a pass, as under a test for harm."""
    trials = inquiry.trials
    if trials.method in ("planted_fault", "foreign_question"):
        return True
    return bool(inquiry.case.references) and trials.shows_reference and inquiry.is_rubric is False
