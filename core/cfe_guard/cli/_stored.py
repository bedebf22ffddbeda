"""A verdict that a file holds, read as the judge that gave it would read it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cfe_guard._base import excerpt
from cfe_guard._files import InputError, Row, yes_or_no
from cfe_guard._judging import Evaluator
from cfe_guard._tools import Subject
from cfe_guard._types import Case, Judgement, as_judgement

# Unlike a yes or a 1, these mean the same whichever way a scale runs.
_OUTCOMES = {"pass": 1.0, "fail": 0.0}


def stored_verdict(path: Path, row: Row, case: Case, subject: Subject) -> Judgement | None:
    if row.verdict is None:  # an outage may have left it blank, so the row is graded afresh
        return None
    text, judge = row.verdict.strip(), subject.judge
    if text.casefold() in _OUTCOMES:
        return Judgement(_OUTCOMES[text.casefold()])
    for value in _values(text):
        with suppress(AttributeError, LookupError, TypeError, ValueError):  # from `passed`
            found = judge.read(value, case) if isinstance(judge, Evaluator) else as_judgement(value)
            if found.score is not None:
                return found
    cause = (
        f"{excerpt(text)} isn't a verdict that the guard can read for {subject.name}. Use pass and "
        "fail, or that judge's own values, with passed= on it if the guard doesn't know them"
    )
    raise InputError(path, row.line, cause)


def _values(text: str) -> Iterator[bool | float | str]:
    """What a cell may have been before it was written down, the likeliest first."""
    with suppress(ValueError):
        yield float(text.replace(",", "."))
        return
    yield text
    if (said := yes_or_no(text)) is not None:
        yield said
