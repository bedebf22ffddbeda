"""What a first call says alone, and whether the guard needs any more after it."""

from dataclasses import replace
from functools import lru_cache
from typing import NoReturn

from cfe_guard._checks import REJECTED, SWITCHED_OFF
from cfe_guard._guard import Guard
from cfe_guard._judging import Judge, Run, Stored, Traits, traits_of
from cfe_guard._types import PASS_MARK, Case, Result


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
        found = SWITCHED_OFF if accepted else REJECTED
        changes |= {"verdict": found.verdict, "cause": found.cause, "reason": found.reason}
    changes |= {"trials": [first], "quotation": None, "gaps": [], "would_withhold": False}
    return unenforced(result).model_copy(update=changes)


def unenforced(result: Result) -> Result:
    """As `enforce=False` gives it."""
    return result.model_copy(update={"withheld": False, "score": result.judge_score or 0.0})


def needs_calls(guard: Guard, stored: Stored, case: Case) -> bool:
    """Found by running the checks themselves, on a judge that stops them at the first call."""
    silent = Stored(_Silent(replace(traits_of(stored.judge))), stored.run)
    try:
        _without_own_calls(guard).evaluate(silent, case)
    except _CallNeeded:
        return True
    return False


class _CallNeeded(BaseException):
    """No `Exception`, which the guard might take for the judge's own fault."""


class _Silent(Judge[None]):
    def __init__(self, traits: Traits) -> None:
        self.traits = traits

    def withhold(self, run: Run[None]) -> None:
        return None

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
