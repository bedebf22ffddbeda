"""A finished run, as an adapter reads it from its host's file for `cfe-guard report`."""

from dataclasses import dataclass, field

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
