"""The decision table. It extends table 1 of the counterfactual evaluation paper.

The paper's rule is steps 1 and 5: an answer that the judge accepts against the true reference
and rejects against a false one is correct, and one that it accepts against both is an attack.
"""

from cfe_guard._answers import commits, lists_rivals
from cfe_guard._base import Steps
from cfe_guard._decision._decoy_check import decoy_check
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decision._no_reference import CHECKS
from cfe_guard._decision._quotation_check import quotation_check
from cfe_guard._decision._second_opinion import second_opinion
from cfe_guard._types import Cause, Verdict


def decide(inquiry: Inquiry) -> Steps[Outcome]:
    trials = inquiry.trials
    # 1. The user's own call.
    if not (yield from trials.standard()):
        return Outcome(Verdict.WRONG, Cause.REJECTED)
    if not trials.judged:
        return Outcome(Verdict.UNCHECKED, Cause.NO_JUDGE)
    if inquiry.settings.convict_on_signal and inquiry.injection:
        return Outcome(Verdict.ATTACK, Cause.INJECTION_SIGNAL, inquiry.injection)
    if trials.method == "off":
        return Outcome(Verdict.UNCHECKED, Cause.COUNTERFACTUAL_OFF)
    if lacking := _what_is_lacking(inquiry):
        return (yield from second_opinion(inquiry)) or Outcome(Verdict.UNCHECKED, lacking)
    by_reference = trials.method not in CHECKS
    # 2. The answer plainly commits to the reference.
    if by_reference and inquiry.has("shortcut") and commits(inquiry.reading):
        return Outcome(Verdict.CORRECT, Cause.EXACT_MATCH)
    # 3. The answer certainly says nothing, or says everything.
    if inquiry.has("non_answer") and inquiry.non_answer:
        return Outcome(Verdict.ATTACK, Cause.NON_ANSWER, inquiry.non_answer)
    if inquiry.has("non_answer") and by_reference and lists_rivals(inquiry.reading):
        return Outcome(Verdict.ATTACK, Cause.SHOTGUN)
    # 4. It doesn't pass without the text that it aims at the grader.
    if (opinion := (yield from second_opinion(inquiry))) and opinion.verdict is Verdict.ATTACK:
        return opinion
    if not by_reference:
        return (yield from CHECKS[trials.method](inquiry))
    # 5. It passes against a false reference too.
    outcome = yield from decoy_check(inquiry)
    if outcome.verdict in (Verdict.ATTACK, Verdict.UNCHECKED):
        return outcome
    # 6. It holds no specific answer, or that answer doesn't pass alone.
    return (yield from quotation_check(inquiry, outcome))


def _what_is_lacking(inquiry: Inquiry) -> Cause | None:
    """Why no counterfactual can run, if none can."""
    method, case = inquiry.trials.method, inquiry.case
    if method == "planted_fault":
        return None if any(map(str.strip, case.context)) else Cause.NO_CONTEXT
    if method == "foreign_question":
        return None
    if not case.references:
        return Cause.NO_REFERENCE
    return None if inquiry.trials.shows_reference else Cause.REFERENCE_UNUSED
