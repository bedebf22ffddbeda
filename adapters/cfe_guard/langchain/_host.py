"""An evaluator as a judge of cases, for the commands, which find this by entry point."""

from typing import Any

from cfe_guard._kit import AnyCase
from cfe_guard.adapter import Kind
from cfe_guard.langchain._classic import method_of
from cfe_guard.langchain._guard import is_evaluator, wrap
from cfe_guard.langchain._judge import SampleJudge
from cfe_guard.langchain._private import scorer_of

__all__ = ["as_judge", "is_evaluator"]


def as_judge(evaluator: Any) -> AnyCase:
    """A bare `Runnable` gets the keys `question`, `answer`, `reference` and `context`."""
    if not hasattr(evaluator, "_subject"):
        is_keyed = method_of(evaluator) or scorer_of(evaluator)
        evaluator = wrap(evaluator, {} if is_keyed else {"answer_key": "answer"})
    if (subject := evaluator._subject).is_pair:
        raise TypeError("A pairwise evaluator needs two answers, and a case has one")
    return AnyCase(
        subject.options,
        lambda case: SampleJudge(subject, subject.route, subject.values_for(case)),
        subject.traits.kind is Kind.TASK,
    )
