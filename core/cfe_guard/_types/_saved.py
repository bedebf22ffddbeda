"""A finished run, as an adapter reads it from its host's file for `cfe-guard report`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from cfe_guard._types._case import Case
from cfe_guard._types._result import Result, Verdict


@dataclass(frozen=True, slots=True)
class SavedSample:
    """One answer, as one evaluator graded it.

    Attributes:
        result: The verdict alone if the file keeps no more, and `None` if it has neither.
        epoch: Set where the host may grade the same `id` several times.
        failure: What went wrong, if that is why there is no result.
        edit: Who changed the score afterwards and why, if anyone did.
        edited_credit: What the new value is worth, from 0 to 1, if that is known.
    """

    id: str
    case: Case
    result: Result | Verdict | None
    epoch: int | None = None
    failure: str = ""
    edit: str = ""
    edited_credit: float | None = None

    def edited(self, note: str, before: Any, after: Any, grades: Mapping[str, float]) -> Self:
        """With its value changed by a person. `grades` is the host's usual scale.

        A file doesn't hold the scale, so this goes by the values whose credit the result gives.
        """
        if not isinstance(result := self.result, Result):
            return replace(self, edit=note)
        known = [(before, 0.0 if result.withheld else result.judge_score)]
        if result.trials and "value" in result.trials[0].details:
            known.append((result.trials[0].details["value"], result.judge_score))
        is_usual = all(grades.get(str(value)) == credit is not None for value, credit in known)
        usual = grades.get(str(after)) if is_usual else None
        credit = next((credit for value, credit in known if value == after), usual)
        return replace(self, edit=note, edited_credit=credit)


@dataclass
class SavedRun:
    """One model's answers under one evaluator. What the file doesn't say is left blank.

    Attributes:
        model: The model that answered.
        judge: What tells this judge from another under the same scorer name.
        logged: The host's own headline figure, such as "accuracy 0.75".
        finished: False if the run stopped before its last sample.
        notes: Anything else that a reader of the figures should know.
    """

    scorer: str
    model: str = ""
    judge: str = ""
    logged: str = ""
    finished: bool = True
    notes: list[str] = field(default_factory=list)
    samples: list[SavedSample] = field(default_factory=list)
