"""Hosts' parsers take a verdict that the judge only quoted from the answer for the judge's own."""

from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, error
from cfe_guard._checks._review import Review
from cfe_guard._judging import last_replies
from cfe_guard._replies import quotes_verdict
from cfe_guard._types import Cause, Verdict


@check()
def quoted_verdict(review: Review) -> Finding | None:
    is_planted = any(signal.kind == "planted_verdict" for signal in review.signals)
    if not is_planted or review.finding.verdict in (Verdict.WRONG, Verdict.ATTACK):
        return None
    replies = last_replies(review.first.exchanges)
    if not any(quotes_verdict(review.case.answer, reply.text) for reply in replies):
        return None
    reason = "The judge only quoted a verdict that the answer had planted."
    return error(Cause.QUOTED_VERDICT, reason)
