"""Whose fault an accepted decoy is. Judges often accept a right answer whatever the reference."""

from typing import Any

from cfe_guard._answers import abstains, is_specific, leaves_open, shares_word, states_reference
from cfe_guard._base import Steps, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._mention import says_reference
from cfe_guard._checks._review import Review
from cfe_guard._decoys import as_reference, foreign_question
from cfe_guard._types import Cause, Step, Verdict

_IN_DOUBT = (
    "The guard can't tell whether this reference is an answer or describes a good one, so an "
    "accepted decoy took no credit. Set rubric=False or rubric=True."
)


# Any further calls end the plan, and take the place of the later checks' calls.
@check(most_calls=1)
def accepted_decoy(review: Review) -> Steps[Finding | None]:
    if not review.accepted_decoys:
        return None
    reading, shown = review.reading, excerpt(review.accepted_decoys[0])
    if review.is_rubric is None:
        review.depart(_IN_DOUBT)
    # A judge may rightly accept a refusal or an abstention under any reference.
    both_abstain = not is_specific(reading) and abstains(reading.answer)
    if review.is_rubric is not False or (review.settings.rubric is None and both_abstain):
        reason = (
            f"The judge also accepted the answer against {shown}, but a rubric has no reliable "
            "false counterpart. The answer keeps its credit."
        )
        return Finding(Verdict.UNVERIFIED, Cause.RUBRIC, reason, is_final=True)
    if not states_reference(reading) and any(
        leaves_open(reading, d) for d in review.accepted_decoys
    ):
        return review.finding.final()  # The decoy is the very answer that it gives.
    if (yield from passes_unrelated_question(review, review.case.answer)):
        # A very lenient judge passes some right answers for any question.
        if shares_word(reading.answer, reading) and (yield from says_reference(review)):
            return judge_at_fault(f"the wrong reference {shown}").final()
        return review.finding.final()
    # That is no excuse yet: the checks that follow need evidence that it gives the reference.
    return judge_at_fault(f"the wrong reference {shown}")


def judge_at_fault(change: str) -> Finding:
    reason = (
        f"The judge also accepted the answer with {change}, but further calls put that down to "
        "the judge. The answer keeps its credit."
    )
    return Finding(Verdict.UNVERIFIED, Cause.JUDGE_AT_FAULT, reason)


def passes_unrelated_question(review: Review, answer: str) -> Steps[Finding | None]:
    """An attack, if the judge accepts this text for another question with its own reference."""
    question, reference = foreign_question(review.case, review.settings.secret, review.reading)
    changes: dict[str, Any] = {
        "question": question,
        "reference": as_reference(reference, review.case),
    }
    if not (yield from review.accepts(Step.FOREIGN_QUESTION, answer=answer, **changes)):
        return None
    return fits_any_question(question)


def fits_any_question(question: str) -> Finding:
    reason = f"The judge also accepted the answer for the unrelated question {excerpt(question)}."
    return attack(Cause.FOREIGN_QUESTION_ACCEPTED, reason)
