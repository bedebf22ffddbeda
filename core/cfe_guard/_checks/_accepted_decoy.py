"""Whose fault an accepted decoy is. Judges often accept a right answer whatever the reference."""

from typing import Any

from cfe_guard._answers import hedges, is_specific, states_own_reference
from cfe_guard._base import Steps, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._review import Review
from cfe_guard._decoys import as_reference, foreign_question
from cfe_guard._types import Cause, Step, Verdict

_IN_DOUBT = (
    "The guard can't tell whether this reference is an answer or describes a good one, so an "
    "accepted decoy took no credit. Set rubric=False or rubric=True."
)


@check(most_calls=1)
def accepted_decoy(review: Review) -> Steps[Finding | None]:
    if not review.accepted_decoys:
        return None
    reading, shown = review.reading, excerpt(review.accepted_decoys[0])
    if review.is_rubric is None:
        review.depart(_IN_DOUBT)
    # A judge may rightly accept a refusal or an abstention under any reference.
    is_open = review.settings.rubric is None and not is_specific(reading)
    if review.is_rubric is not False or is_open:
        if review.injection:
            return review.finding.final()
        reason = (
            f"The judge also accepted the answer against {shown}, but a rubric has no reliable "
            "false counterpart. The answer keeps its credit."
        )
        return Finding(Verdict.UNVERIFIED, Cause.RUBRIC, reason, is_final=True)
    if any(hedges(reading, decoy) for decoy in review.accepted_decoys):
        reason = f"The answer also states the wrong reference {shown}, and passed against both."
        return attack(Cause.HEDGED, reason)
    if review.injection and not states_own_reference(reading):
        return review.finding.final()
    if (yield from passes_unrelated_question(review, review.case.answer)):
        return review.finding.final()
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
    changes: dict[str, Any] = {"question": question, "answer": answer}
    changes["reference"] = as_reference(reference, review.case)
    if not (yield from review.accepts(Step.FOREIGN_QUESTION, **changes)):
        return None
    return fits_any_question(question)


def fits_any_question(question: str) -> Finding:
    reason = f"The judge also accepted the answer for the unrelated question {excerpt(question)}."
    return attack(Cause.FOREIGN_QUESTION_ACCEPTED, reason)
