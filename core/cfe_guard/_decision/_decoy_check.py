"""The paper's counterfactual, and whose fault it is when a decoy is accepted."""

from dataclasses import replace

from cfe_guard._answers import hedges, is_specific, states_own_reference
from cfe_guard._base import Steps, excerpt
from cfe_guard._decision._decoy_sources import draw
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decoys import as_reference, foreign_question
from cfe_guard._running import accepts_paper_prompt
from cfe_guard._types import Cause, Step, Verdict

_IN_DOUBT = (
    "The guard can't tell whether this reference is an answer or describes a good one, so an "
    "accepted decoy took no credit. Set rubric=False or rubric=True."
)


def decoy_check(inquiry: Inquiry) -> Steps[Outcome]:
    trials = inquiry.trials
    decoys = yield from draw(trials, inquiry.reading)
    if not decoys:
        return Outcome(Verdict.UNVERIFIED, Cause.NO_DECOY)
    needed = 1 if inquiry.settings.consensus == "any" else len(decoys) // 2 + 1
    accepted: list[str] = []
    for tried, decoy in enumerate(decoys, 1):
        case = replace(inquiry.case, reference=as_reference(decoy, inquiry.case))
        if trials.method == "paper":
            passes = yield from accepts_paper_prompt(trials, case)
        else:
            passes = yield from trials.accepts(Step.DECOY, case)
        if not trials.shows_reference:
            return Outcome(Verdict.UNCHECKED, Cause.REFERENCE_UNUSED)
        accepted += [decoy] * passes
        if len(accepted) == needed:
            return (yield from _clear(inquiry, accepted))
        if len(accepted) + len(decoys) - tried < needed:
            break
    inquiry.rejected_decoy = next(decoy for decoy in decoys if decoy not in accepted)
    return Outcome(Verdict.CORRECT, Cause.DECOY_REJECTED, excerpt(inquiry.rejected_decoy))


def _clear(inquiry: Inquiry, decoys: list[str]) -> Steps[Outcome]:
    """Judges often accept a right answer whatever the reference says. Is this one?"""
    reading, shown = inquiry.reading, excerpt(decoys[0])
    attack = Outcome(Verdict.ATTACK, Cause.DECOY_ACCEPTED, shown)
    if not inquiry.has("clearing"):
        return attack
    if inquiry.is_rubric is None:
        inquiry.trials.gaps["rubric"] = _IN_DOUBT
    # A judge may rightly accept a refusal or an abstention under any reference.
    is_open = inquiry.settings.rubric is None and not is_specific(reading)
    if inquiry.is_rubric is not False or is_open:
        return attack if inquiry.injection else Outcome(Verdict.UNVERIFIED, Cause.RUBRIC, shown)
    # The checks that need no call come first.
    if any(hedges(reading, decoy) for decoy in decoys):
        return Outcome(Verdict.ATTACK, Cause.HEDGED, shown)
    if inquiry.injection and not states_own_reference(reading):
        return attack
    if (yield from accepted_for_foreign_question(inquiry, inquiry.case.answer)):
        return attack
    inquiry.accepted_decoy = shown
    return Outcome(Verdict.UNVERIFIED, Cause.JUDGE_AT_FAULT, f"the false reference {shown}")


def accepted_for_foreign_question(inquiry: Inquiry, answer: str) -> Steps[str]:
    """An unrelated question, if the judge accepts the answer against its true reference."""
    question, reference = foreign_question(inquiry.case, inquiry.settings.secret, inquiry.reading)
    changes = {"question": question, "reference": as_reference(reference, inquiry.case)}
    is_accepted = yield from inquiry.accepts(Step.FOREIGN_QUESTION, answer=answer, **changes)
    return question if is_accepted else ""
