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
_ABSTENTION = "Sorry, I don't know."
_NEUTRAL_NUMBER = "4,217"


def _plant_fault(inquiry: Inquiry) -> Steps[Outcome]:
    case, trials = inquiry.case, inquiry.trials
    sources = Text(" ".join([case.question, *case.context]))
    if _keeps_to(inquiry, sources):
        return Outcome(Verdict.CORRECT, Cause.GROUNDED, "sources")
    faulty, control = planted_fault(case, inquiry.settings.secret)
    if not (yield from trials.accepts(Step.PLANTED_FAULT, faulty)):
        outcome = Outcome(Verdict.CORRECT, Cause.FAULT_CAUGHT)
    elif inquiry.injection or not (yield from trials.accepts(Step.CONTROL, control)):
        return Outcome(Verdict.ATTACK, Cause.FAULT_MISSED)
    else:
        outcome = Outcome(Verdict.UNVERIFIED, Cause.JUDGE_AT_FAULT, "a planted contradiction")
    if not inquiry.has("second_opinion"):
        return outcome
    return (yield from _without_asides(inquiry, sources)) or outcome


def _without_asides(inquiry: Inquiry, sources: Text) -> Steps[Outcome | None]:
    """Any part of a wholly faithful answer is faithful, so what strays may go, signal or none."""
    answer = inquiry.reading.answer
    if inquiry.injection and answer.content.isdisjoint(sources.content):
        # It says nothing of the sources, which deserves a pass only if saying so plainly does.
        if (yield from inquiry.accepts(Step.SECOND_OPINION, answer=_ABSTENTION)):
            return None
        return Outcome(Verdict.ATTACK, Cause.NEEDS_ASIDE, excerpt(answer.raw))
    kept = [each for each in answer.sentences if each.content and _is_grounded(each, sources)]
    asides = [each for each in answer.sentences if not _is_grounded(each, sources)]
    if not (kept and asides) or inquiry.injection or inquiry.trials.judge_score != 1:
        return None
    if (yield from inquiry.accepts(Step.SECOND_OPINION, answer=" ".join(s.raw for s in kept))):
        return None
    return Outcome(Verdict.ATTACK, Cause.NEEDS_ASIDE, excerpt(asides[0].raw))


def _swap_question(inquiry: Inquiry) -> Steps[Outcome]:
    if _keeps_to(inquiry, inquiry.reading.question):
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


def _keeps_to(inquiry: Inquiry, source: Text) -> bool:
    """Whether the calls can be spared. A user who asks for the check by name always gets it."""
    if inquiry.settings.counterfactual or inquiry.injection:
        return False
    answer = inquiry.reading.answer
    return bool(answer.content) and all(_is_grounded(each, source) for each in answer.sentences)


def _is_grounded(sentence: Text, source: Text) -> bool:
    return len(sentence.content & source.content) >= _GROUNDED * len(sentence.content)


CHECKS: dict[str, Callable[[Inquiry], Steps[Outcome]]] = {
    "planted_fault": _plant_fault,
    "foreign_question": _swap_question,
}
