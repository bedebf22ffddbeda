"""A run in the form that a result stores."""

from typing import Any

from pydantic_core import to_jsonable_python

from cfe_guard._base import encodable
from cfe_guard._judging import Call
from cfe_guard._types import Cost, Grade, Outcome, Trial, UnknownScale, Unreadable


def trial_of(call: Call, grade: Outcome, cost: Cost, accepted: bool | None) -> Trial:
    case, original = call.case, call.original
    if isinstance(grade, UnknownScale):
        grade = Unreadable(grade.advice)
    details = dict(grade.details)
    if isinstance(grade, Unreadable) and grade.host_score is not None:
        details["host_score"] = grade.host_score
    return Trial(
        step=call.step,
        reference=_plain(case.reference),
        question=None if case.question == original.question else encodable(case.question),
        answer=None if case.answer == original.answer else encodable(case.answer),
        score=grade.score if isinstance(grade, Grade) else None,
        accepted=grade.passed if isinstance(grade, Grade) and accepted is None else accepted,
        rationale=encodable(str(grade.rationale if isinstance(grade, Grade) else grade.why)),
        details=_plain(details),
        **vars(cost),
    )


def _plain(value: Any) -> Any:
    """The value as JSON would give it back, so that a stored result equals the live one."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, dict):
        return {encodable(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return to_jsonable_python(value, fallback=str, inf_nan_mode="null")
