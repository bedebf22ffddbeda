"""What the command line and the audit need of this host."""

from typing import Any

from cfe_guard.adapter import Evaluator, Options
from cfe_guard.langchain._classic import method_of
from cfe_guard.langchain._evaluator import BoundEvaluator
from cfe_guard.langchain._guard import is_evaluator, wrap
from cfe_guard.langchain._guarded import Guarded
from cfe_guard.langchain._private import scorer_of

__all__ = ["as_judge", "is_evaluator", "options_of"]


def options_of(obj: object) -> Options:
    return obj._subject.options.copy() if isinstance(obj, Guarded) else {}


def as_judge(evaluator: Any) -> Evaluator:
    """The evaluator without its guard, if it has one. Threads and tasks can share the judge.

    A bare `Runnable` gets the keys `question`, `answer`, `reference` and `context`.
    """
    if not isinstance(evaluator, Guarded):
        is_keyed = method_of(evaluator) or scorer_of(evaluator)
        evaluator = wrap(evaluator, {} if is_keyed else {"answer_key": "answer"})
    subject = evaluator._subject
    if subject.is_pair:
        raise TypeError("A pairwise evaluator needs two answers, and a case has one")
    return BoundEvaluator(subject, subject.route, None, None)
