"""What a first call says alone, and whether the guard needs any more after it."""

from dataclasses import replace
from functools import lru_cache
from typing import NoReturn

from cfe_guard._decision import Guard
from cfe_guard._running import Evaluator, Judge, Traits, traits_of
from cfe_guard._types import PASS_MARK, Case, Cause, Judgement, Result, Verdict, explain


def judge_accepted(result: Result) -> bool:
    """Whether the answer passes with no guard, which it may on a reply that the guard distrusts."""
    if result.trials and result.trials[0].accepted is not None:
        return result.trials[0].accepted
    return (result.judge_score or 0) >= PASS_MARK


def first_call_alone(result: Result) -> Result:
    """The result that the judge gave before the guard had any say."""
    if not result.trials:
        return result
    first, accepted = result.trials[0], judge_accepted(result)
    changes = {name: getattr(first, name) for name in ("calls", "input_tokens", "output_tokens")}
    if result.judge_score is not None:
        first = first.model_copy(update={"score": result.judge_score, "accepted": accepted})
        verdict = Verdict.UNCHECKED if accepted else Verdict.WRONG
        cause = Cause.COUNTERFACTUAL_OFF if accepted else Cause.REJECTED
        changes |= {"verdict": verdict, "cause": cause, "reason": explain(cause, "")}
    changes |= {"trials": [first], "quotation": None, "gaps": [], "would_withhold": False}
    return unenforced(result).model_copy(update=changes)


def unenforced(result: Result) -> Result:
    """As `enforce=False` gives it."""
    return result.model_copy(update={"withheld": False, "score": result.judge_score or 0.0})


def declared_traits(judge: Judge) -> Traits:
    """A copy of what is known about a judge of either kind."""
    if isinstance(judge, Evaluator) or getattr(judge, "shows_reference", True):
        return replace(traits_of(judge))
    return replace(traits_of(judge), shows_reference=False)


def needs_calls(guard: Guard, judge: Judge, case: Case, stored: Judgement) -> bool:
    """Found by running the decision itself, on a stand-in that stops it at the first call."""
    try:
        _without_own_calls(guard).evaluate(_StandIn(declared_traits(judge), stored), case)
    except _CallNeeded:
        return True
    return False


class _CallNeeded(BaseException):
    """No `Exception`, which the guard might take for the judge's own fault."""


class _StandIn(Evaluator):
    def __init__(self, traits: Traits, stored: Judgement) -> None:
        self.traits, self.stored = traits, stored

    def run(self, _: object) -> NoReturn:
        raise _CallNeeded

    def ask(self, _: object) -> NoReturn:
        raise _CallNeeded


@lru_cache(maxsize=8)
def _without_own_calls(guard: Guard) -> Guard:
    """A copy that runs none of the user's code, and raises nothing."""
    copy, settings = Guard(), guard._settings
    decoys = "model" if callable(settings.decoys) else settings.decoys
    copy._settings = replace(settings, decoys=decoys, checker=None, strict=False, on_error="fail")
    return copy
