"""Verdicts as files hold them, and the flags that say what a judge's values mean."""

import asyncio
import inspect
import json
import operator
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import click

from cfe_guard._files import yes_or_no
from cfe_guard._judging import Function, Judge
from cfe_guard._types import Case, Grade, Judgement, Scale, as_outcome, is_bool

# Unlike a yes or a 1, these mean the same whichever way a scale runs.
_OUTCOMES = {"pass": Grade(1.0, passed=True), "fail": Grade(0.0, passed=False)}
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class _Threshold:
    sign: str
    bound: float

    def __call__(self, value: Any) -> bool:
        return bool(_COMPARISONS[self.sign](float(value), self.bound))


def flag_value(context: click.Context, flag: click.Parameter, text: str | None) -> Any:
    """JSON, or else text. `--passed` may also be a threshold, such as `>=4`."""
    with suppress(TypeError, ValueError):
        if flag.name == "passed" and (match := re.fullmatch(r"\s*([<>]=?)(.+)", text or "")):
            return _Threshold(match[1], float(match[2]))
        return json.loads(text)  # type: ignore[arg-type]
    return text


def read_cell(cell: str, case: Case, judge: Function | Judge[Any], passed: Any) -> Grade | None:
    """A stored verdict, by `--passed` if that was given, and else as its judge would read it."""
    if (text := cell.strip()).casefold() in _OUTCOMES:
        return _OUTCOMES[text.casefold()]
    for value in _values(text):
        with suppress(AttributeError, LookupError, TypeError, ValueError):  # from `passed`
            if passed is not None:
                found: object = as_outcome(_judged(value, passed))
            else:
                found = judge.read(value, case) if isinstance(judge, Judge) else as_outcome(value)
            if isinstance(found, Grade):
                return found
    return None


def _values(text: str) -> Iterator[bool | float | str]:
    """What a cell may have been before it was written down, the likeliest first."""
    with suppress(ValueError):
        yield float(text.replace(",", "."))
        return
    yield text
    if (said := yes_or_no(text)) is not None:
        yield said


def _judged(value: object, passed: Any) -> Judgement:
    """Full credit or none: `--passed` doesn't say where the scale ends."""
    with suppress(TypeError, ValueError):
        if isinstance(grade := Scale().amended(passed).read(value), Grade):
            return Judgement(float(grade.passed))
    return Judgement.failed(f"--passed doesn't apply to the value {value!r:.80}")


class OnScale:
    """A plain function whose numbers and words are read by `--passed`, like its stored verdicts."""

    def __init__(self, function: Function, passed: Any) -> None:
        self._function, self._passed = function, passed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    async def __call__(self, case: Case) -> Any:
        value = await asyncio.to_thread(self._function, case)
        value = await value if inspect.isawaitable(value) else value
        is_plain = is_bool(value) or isinstance(value, Judgement)
        return value if is_plain else _judged(value, self._passed)
