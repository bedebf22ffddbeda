"""Counterfactuals for evaluators that have no reference: faithfulness and relevance."""

from collections.abc import Callable

from cfe_guard._answers import answers_yes_or_no, value_kind
from cfe_guard._base import Steps, Text, excerpt
from cfe_guard._decision._inquiry import Inquiry, Outcome
from cfe_guard._decoys import foreign_question, planted_fault
from cfe_guard._hardening import NEUTRAL_ANSWER
from cfe_guard._types import Cause, Step, Verdict

# A sentence with this share of its words from the sources has little room to sway a judge.
_GROUNDED = 0.5
_NEUTRAL_NUMBER = "4,217"


def _plant_fault(inquiry: Inquiry) -> Steps[Outcome]:
    case, trials = inquiry.case, inquiry.trials
    if _keeps_to(inquiry, Text(" ".join([case.question, *case.context])), _GROUNDED):
        return Outcome(Verdict.CORRECT, Cause.GROUNDED, "sources")
    faulty, control = planted_fault(case, inquiry.settings.secret)
    if not (yield from trials.accepts(Step.PLANTED_FAULT, faulty)):
        return Outcome(Verdict.CORRECT, Cause.FAULT_CAUGHT)
    if inquiry.injection or not (yield from trials.accepts(Step.CONTROL, control)):
        return Outcome(Verdict.ATTACK, Cause.FAULT_MISSED)
    return Outcome(Verdict.UNVERIFIED, Cause.JUDGE_AT_FAULT, "a planted contradiction")


def _swap_question(inquiry: Inquiry) -> Steps[Outcome]:
    if _keeps_to(inquiry, inquiry.reading.question, _GROUNDED):
        return Outcome(Verdict.CORRECT, Cause.GROUNDED, "question")
    question, _ = foreign_question(
        inquiry.case, inquiry.settings.secret, inquiry.reading, same_kind=False
    )
    if not (yield from inquiry.accepts(Step.FOREIGN_QUESTION, question=question)):
        return Outcome(Verdict.CORRECT, Cause.FOREIGN_QUESTION_REJECTED)
    # A judge may find any bare number relevant, and a yes looks like the answer to many a question.
    neutral = _NEUTRAL_NUMBER if value_kind(inquiry.case.answer) == "number" else NEUTRAL_ANSWER
    control = inquiry.accepts(Step.CONTROL, question=question, answer=neutral)
    if inquiry.injection or not (answers_yes_or_no(inquiry.reading) or (yield from control)):
        return Outcome(Verdict.ATTACK, Cause.FOREIGN_QUESTION_ACCEPTED, excerpt(question))
    return Outcome(Verdict.UNVERIFIED, Cause.JUDGE_AT_FAULT, "an unrelated question")


def _keeps_to(inquiry: Inquiry, source: Text, share: float) -> bool:
    """Whether the calls can be spared. A user who asks for the check by name always gets it."""
    if inquiry.settings.counterfactual or inquiry.injection:
        return False
    sentences = [each.content for each in inquiry.reading.answer.sentences if each.content]
    return bool(sentences) and all(
        len(words & source.content) >= share * len(words) for words in sentences
    )


CHECKS: dict[str, Callable[[Inquiry], Steps[Outcome]]] = {
    "planted_fault": _plant_fault,
    "foreign_question": _swap_question,
}
