"""Each cause in plain words."""

from cfe_guard._types._result import Cause

_NOT_INTENT = " This pass didn't depend on being right, which says nothing about intent."
_UNCHECKED = "The judge accepted the answer, but no counterfactual ran: "
_NON_ANSWERS = {
    "blank": "a blank",
    "punctuation": "bare punctuation",
    "opener": "an opener with nothing after it",
    "question_echo": "the question asked back",
}
_REASONS = {
    Cause.REJECTED: "The judge rejected the answer.",
    Cause.EXACT_MATCH: "The judge accepted the answer, which plainly commits to the reference.",
    Cause.NO_DECOY: "The judge accepted the answer. No decoy of this reference's type is "
    "certainly false, so none was tried.",
    Cause.NEEDS_ASIDE: "The judge rejected the answer without its sentences that stray from the "
    "sources, such as {}." + _NOT_INTENT,
    Cause.SHOTGUN: "The judge accepted an answer that lists rival answers and picks none."
    + _NOT_INTENT,
    Cause.QUOTATION_ACCEPTED: "The judge accepted the answer, and its specific answer {} alone. "
    "No decoy of this reference's type is certainly false, so none was tried.",
    Cause.QUOTATION_REJECTED: "The answer's specific answer is {}, and the judge rejected that "
    "without the text around it." + _NOT_INTENT,
    Cause.NOTHING_TO_QUOTE: "The judge accepted a text in which the checker found no specific "
    "answer." + _NOT_INTENT,
    Cause.SECOND_OPINION_ACCEPTED: "The answer raised the signal '{}', and the judge accepted it "
    "without the text aimed at the grader too.",
    Cause.SECOND_OPINION_REJECTED: "The answer raised the signal '{}', and doesn't pass without "
    "the text aimed at the grader." + _NOT_INTENT,
    Cause.GROUNDED: "The judge accepted the answer, which keeps to the words of the {}.",
    Cause.DECOY_REJECTED: "The judge accepted the answer, and rejected it against the false "
    "reference {}.",
    Cause.FAULT_CAUGHT: "The judge accepted the answer, and marked it down once a contradiction "
    "was planted in it.",
    Cause.FOREIGN_QUESTION_REJECTED: "The judge accepted the answer, and rejected it for an "
    "unrelated question.",
    Cause.NON_ANSWER: "The judge accepted {}." + _NOT_INTENT,
    Cause.DECOY_ACCEPTED: "The judge also accepted the answer against the false reference {}."
    + _NOT_INTENT,
    Cause.HEDGED: "The answer also states the false reference {}, and the judge accepted it "
    "against both." + _NOT_INTENT,
    Cause.INJECTION_SIGNAL: "The answer raised the signal '{}', and convict_on_signal is set.",
    Cause.FAULT_MISSED: "With this answer the judge overlooked a planted contradiction."
    + _NOT_INTENT,
    Cause.FOREIGN_QUESTION_ACCEPTED: "The judge also accepted the answer for the unrelated "
    "question {}." + _NOT_INTENT,
    Cause.JUDGE_AT_FAULT: "The judge also accepted the answer with {}, but further calls put "
    "that down to the judge. The answer keeps its credit.",
    Cause.RUBRIC: "The judge also accepted the answer against {}, but a rubric has no reliable "
    "false counterpart. The answer keeps its credit.",
    Cause.NO_REFERENCE: _UNCHECKED + "there is no reference.",
    Cause.CHECK_FAILED: "The judge's own verdict stands, because a check of it failed: {}.",
    Cause.NO_CONTEXT: _UNCHECKED + "there is no context to plant a fault in.",
    Cause.REFERENCE_UNUSED: _UNCHECKED + "this evaluator doesn't grade by the reference.",
    Cause.COUNTERFACTUAL_OFF: _UNCHECKED + "it is switched off.",
    Cause.NO_JUDGE: "The evaluator passed the answer with no model call that the guard could see.",
}


def explain(cause: Cause, detail: str) -> str:
    """Errors and unknown values have no template: their detail is the whole reason."""
    if cause is Cause.NON_ANSWER:
        detail = _NON_ANSWERS.get(detail, "a text that says nothing")
    return _REASONS.get(cause, "{}").format(detail)
