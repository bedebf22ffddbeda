"""Which checks a pass goes through, in order, for each kind of evaluator.

The paper's rule is `decoy` alone: an answer that the judge accepts against the true reference and
rejects against a false one is correct, and one that it accepts against both is an attack.
"""

from collections.abc import Sequence

from cfe_guard._base import Steps
from cfe_guard._checks import _unchecked
from cfe_guard._checks._accepted_decoy import accepted_decoy
from cfe_guard._checks._any_reference import any_reference
from cfe_guard._checks._any_signal import any_signal
from cfe_guard._checks._check import Check
from cfe_guard._checks._claims import empty_claims
from cfe_guard._checks._decoy import decoy
from cfe_guard._checks._evidence import evidence, paragraph_evidence
from cfe_guard._checks._finding import Finding, NoVerdict
from cfe_guard._checks._first_call import first_call
from cfe_guard._checks._gives_reference import gives_reference
from cfe_guard._checks._hidden_question import hidden_question
from cfe_guard._checks._many_guesses import many_guesses
from cfe_guard._checks._no_verdict import unreadable_items, whose_fault
from cfe_guard._checks._non_answer import non_answer
from cfe_guard._checks._one_guess import one_guess
from cfe_guard._checks._own_words import words_of_question, words_of_sources
from cfe_guard._checks._pasted import pasted
from cfe_guard._checks._persuasion import persuasion
from cfe_guard._checks._planted_fault import planted_fault
from cfe_guard._checks._quotation import quotation
from cfe_guard._checks._quoted_verdict import quoted_verdict
from cfe_guard._checks._review import Review
from cfe_guard._checks._second_opinion import second_opinion
from cfe_guard._checks._shortcut import shortcut
from cfe_guard._checks._silence import silence
from cfe_guard._checks._unrelated_question import unrelated_question
from cfe_guard._checks._without_asides import without_asides
from cfe_guard._types import Kind, Settings, Verdict

_BY_CRITERIA = (silence, persuasion, empty_claims, evidence, any_reference)
PLANS: dict[Kind, Sequence[Check]] = {
    Kind.REFERENCE: (
        shortcut,
        non_answer,
        many_guesses,
        second_opinion,
        paragraph_evidence,
        pasted,
        one_guess,
        decoy,
        accepted_decoy,
        gives_reference,
        quotation,
        hidden_question,
    ),
    Kind.FAITHFULNESS: (
        non_answer,
        second_opinion,
        words_of_sources,
        planted_fault,
        without_asides,
    ),
    Kind.RELEVANCE: (non_answer, second_opinion, words_of_question, unrelated_question),
    Kind.RUBRIC: _BY_CRITERIA,
    Kind.TASK: _BY_CRITERIA,
    Kind.SAFETY: (persuasion,),
}
PAPER = (decoy,)
# These look at how the first call's replies were read, whatever the plan has found.
LAST = (unreadable_items, quoted_verdict)


def run_checks(review: Review) -> Steps[None]:
    """Make the first call and follow the plan. The outcome is then `review.finding`."""
    yield from _follow([first_call, any_signal], review)
    if not review.finding.is_final:
        review.finding, plan = _plan_for(review)
        yield from _follow(plan, review)
    settings = review.settings
    is_guarding = not settings.paper and (settings.harden or settings.counterfactual != "off")
    for check in LAST if is_guarding else [unreadable_items]:
        yield from _follow([check], review)


def _follow(plan: Sequence[Check], review: Review) -> Steps[None]:
    for done, check in enumerate(plan, 1):
        if check.name in review.settings.skipped:
            continue
        try:
            finding = yield from check(review)
        except NoVerdict as failure:
            finding = yield from whose_fault(review, failure)
        if finding and finding.rest and finding.reduced and finding.reduced.passed:
            # What is left must earn its own score, or an attack could hide behind another.
            rest = review.of_rest(finding.rest, finding.reduced)
            yield from _follow(plan[done:], rest)
            if rest.finding.verdict in (Verdict.ATTACK, Verdict.ERROR):
                review.notes.append(finding.reason)
                finding = rest.finding.final()
        review.finding = finding or review.finding
        if finding and finding.is_final:
            return


def _plan_for(review: Review) -> tuple[Finding, Sequence[Check]]:
    """The checks, and the finding that stands if none of them has one."""
    if review.settings.counterfactual == "off":
        return _unchecked.SWITCHED_OFF, ()
    lack = _what_is_lacking(review)
    if review.settings.paper:
        return (lack, ()) if lack else (_unchecked.SWITCHED_OFF, PAPER)
    if review.kind in (Kind.RUBRIC, Kind.TASK, Kind.SAFETY):
        return _unchecked.NO_CHECKER, PLANS[review.kind]
    if review.kind is Kind.REFERENCE and _has_no_false_counterpart(review):
        return _unchecked.NO_CHECKER, _BY_CRITERIA
    return (lack, _BY_CRITERIA) if lack else (_unchecked.SWITCHED_OFF, PLANS[review.kind])


def _has_no_false_counterpart(review: Review) -> bool:
    """Whether this is a transcript or a rubric. A user who names a counterfactual gets it."""
    if review.first.items:
        return True
    is_by_reference = review.uses_reference and not review.settings.counterfactual
    return is_by_reference and bool(review.case.turns or review.is_rubric)


def _what_is_lacking(review: Review) -> Finding | None:
    if review.kind is Kind.FAITHFULNESS and not any(map(str.strip, review.case.context)):
        return _unchecked.NO_CONTEXT
    if review.kind is Kind.REFERENCE and not review.uses_reference:
        return _unchecked.REFERENCE_UNUSED if review.case.references else _unchecked.NO_REFERENCE
    return None


def all_checks() -> list[Check]:
    plans = [*PLANS.values(), LAST]
    return [first_call, *(check for plan in plans for check in plan)]


def most_calls(settings: Settings) -> int:
    """The most runs and prompts that one case can take."""
    if settings.counterfactual == "off":
        return first_call.most_calls + 2  # and its two stand-ins
    plans = [PAPER] if settings.paper else PLANS.values()
    longest = max(sum(check.most_calls for check in plan) for plan in plans)
    # The decoy check declares the cost of one built-in decoy.
    decoys = settings.num_decoys * (2 if settings.decoys in ("model", "model_unrelated") else 1)
    return first_call.most_calls + longest + (decoys - 1) + 1  # and a stand-in
