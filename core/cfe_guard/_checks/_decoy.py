"""The paper's counterfactual: grading the answer against a false reference, a decoy."""

from dataclasses import replace

from cfe_guard._base import JudgeError, Steps, excerpt
from cfe_guard._checks._check import check
from cfe_guard._checks._decoy_sources import draw
from cfe_guard._checks._finding import Finding, attack
from cfe_guard._checks._hidden_reference import hidden_reference
from cfe_guard._checks._review import Review
from cfe_guard._checks._unchecked import REFERENCE_UNUSED
from cfe_guard._decoys import FOREIGN_WORDING, as_reference
from cfe_guard._judging import ask, fill
from cfe_guard._replies import final_text, read_binary
from cfe_guard._types import Case, Cause, Cost, Grade, Outcome, Step, Unreadable, Verdict
from cfe_guard._wording import PAPER_COUNTERFACTUAL, PLAUSIBLE_DECOY, UNRELATED_DECOY

NO_DECOY = "No decoy of this reference's type is certainly false, so none was tried."


@check(
    most_calls=1, wording=(PAPER_COUNTERFACTUAL, PLAUSIBLE_DECOY, UNRELATED_DECOY, FOREIGN_WORDING)
)
def decoy(review: Review) -> Steps[Finding]:
    """An accepted decoy isn't final, because a later check may put it down to the judge."""
    if not (decoys := (yield from draw(review))):
        reason = f"The judge accepted the answer. {NO_DECOY}"
        return Finding(Verdict.UNVERIFIED, Cause.NO_DECOY, reason)
    needed = 1 if review.settings.consensus == "any" else len(decoys) // 2 + 1
    accepted: list[str] = []
    for tried, text in enumerate(decoys, 1):
        case = replace(review.case, reference=as_reference(text, review.case))
        if (yield from _accepts(review, case)):
            # A judge that never saw the decoy proves nothing by accepting the answer.
            run, is_rerun = review.runs[-1], review.trials[-1].step is Step.DECOY
            if is_rerun and not (run.is_opaque or run.shows(case.references, review.first)):
                return (yield from hidden_reference(review)) or REFERENCE_UNUSED.final()
            accepted.append(text)
        if not review.uses_reference:  # a panel learns this of its members as they run
            return REFERENCE_UNUSED.final()
        if len(accepted) == needed:
            review.accepted_decoys = accepted
            return replace(decoy_accepted(review), is_final=False)
        if len(accepted) + len(decoys) - tried < needed:
            break
    review.rejected_decoy = next(text for text in decoys if text not in accepted)
    reason = (
        "The judge accepted the answer, and rejected it once the reference was replaced with a "
        f"wrong one ({excerpt(review.rejected_decoy)})."
    )
    return Finding(Verdict.CORRECT, Cause.DECOY_REJECTED, reason)


def decoy_accepted(review: Review) -> Finding:
    return attack(
        Cause.DECOY_ACCEPTED,
        "The judge still accepted this answer after the reference was replaced with a wrong one "
        f"({excerpt(review.accepted_decoys[0])}).",
    )


def _accepts(review: Review, case: Case) -> Steps[bool]:
    if review.settings.counterfactual == "paper":
        try:
            return (yield from _accepts_paper_prompt(review, case))
        except NotImplementedError:
            review.depart(
                "This judge can't send the paper's counterfactual prompt (it has no `ask`), "
                "so it was rerun with the decoy instead."
            )
    return (yield from review.accepts(Step.DECOY, reference=case.reference))


def _accepts_paper_prompt(review: Review, case: Case) -> Steps[bool]:
    # Hardened only if the first call was, or an attack could tell the two apart.
    is_hardened = review.settings.harden or review.first.is_hardened
    prompt = fill(PAPER_COUNTERFACTUAL, vars(case), review.fence if is_hardened else None)
    grade: Outcome
    cost = Cost(calls=1)
    try:
        cost = Cost.of(reply := (yield from ask(review.judge, prompt)))
        is_accepted = read_binary(text := final_text(reply.text, reply.stop_reason))
        grade = Unreadable(text) if is_accepted is None else Grade(is_accepted, is_accepted, text)
    except JudgeError as error:
        grade = Unreadable(str(error))
    review.keep(Step.PAPER_PROMPT, case, grade, cost, None)
    review.require_verdict(grade, Step.PAPER_PROMPT, None)
    return bool(review.trials[-1].accepted)
