"""The account of one evaluation: its trials, its cost and its gaps."""

from operator import sub
from typing import Any

from pydantic_core import to_jsonable_python

from cfe_guard._base import encodable
from cfe_guard._types import Case, Judgement, Step, Trial


class Ledger:
    """What ends up in the result.

    Attributes:
        gaps: Where the method that was asked for didn't apply, by kind.
        reported_gaps: Those that the judge itself told of.
    """

    def __init__(self, case: Case) -> None:
        self.case = case
        self.records: list[Trial] = []
        self.calls = self.input_tokens = self.output_tokens = 0
        self.gaps: dict[str, str] = {}
        self.reported_gaps: list[str] = []
        self._recorded = (0, 0, 0)

    def spend(self, calls: int, input_tokens: int = 0, output_tokens: int = 0) -> None:
        self.calls += calls
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens

    def keep(self, step: Step, case: Case, judgement: Judgement, accepted: bool | None) -> None:
        """A trial is charged with all that was spent since the one before."""
        totals = self.calls, self.input_tokens, self.output_tokens
        calls, input_tokens, output_tokens = map(sub, totals, self._recorded)
        self._recorded = totals
        self.records.append(
            Trial(
                step=step,
                reference=_plain(case.reference),
                question=None if case.question == self.case.question else case.question,
                answer=None if case.answer == self.case.answer else encodable(case.answer),
                score=judgement.score,
                accepted=accepted,
                rationale=encodable(str(judgement.rationale)),
                details={encodable(str(k)): _plain(v) for k, v in judgement.details.items()},
                calls=calls,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
            )
        )


def _plain(value: Any) -> Any:
    """The value as JSON would give it back, so that a stored result equals the live one."""
    if isinstance(value, str):
        return encodable(value)
    if value is None or type(value) in (int, bool):
        return value
    if isinstance(value, dict):
        return {encodable(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(value) if value - value == 0 else None
    return to_jsonable_python(value, fallback=str)
