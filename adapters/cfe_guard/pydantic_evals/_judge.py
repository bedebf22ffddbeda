"""An `LLMJudge` on one case, as the core runs it."""

import copy
from dataclasses import replace
from typing import Any, TypeAlias

from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.models import Model

from cfe_guard import Prompt
from cfe_guard._base import error_summary
from cfe_guard._kit import Setup
from cfe_guard._replies import read_json
from cfe_guard._types import Outcome
from cfe_guard.adapter import (
    Call,
    CannotWithhold,
    Grade,
    Hardening,
    Judge,
    Reply,
    Run,
    Scale,
    Traits,
    Unreadable,
)
from cfe_guard.pydantic_evals._cases import case_of, changed, fenced
from cfe_guard.pydantic_evals._models import Checker, Watched
from cfe_guard.pydantic_evals._private import model_of, output_names
from pydantic_evals.evaluators import EvaluationReason, EvaluatorContext, LLMJudge

Output: TypeAlias = dict[str, Any]


class JudgeSetup(Setup):
    """What holds for every case that one guarded judge grades."""

    own_options = (*Setup.own_options, "question_key", "answer_key")
    values = ("a bool or a number", int | float)

    def __init__(self, judge: LLMJudge, given: dict[str, Any], earlier: Setup | None) -> None:
        super().__init__(given, earlier)
        self.judge = judge
        self.traits = Traits(shows_reference=judge.include_expected_output, criteria=[judge.rubric])
        self.scale = Scale(high_is_good=True).amended(self.passed, self.fail_value)

    def as_checker(self, given: Any) -> Any:
        return Checker(given) if isinstance(given, Model | str) else given


class CaseJudge(Judge[Output]):
    def __init__(self, setup: JudgeSetup, context: EvaluatorContext) -> None:
        self._setup, self._context, self.case = setup, context, case_of(context, setup.keys)
        self.traits, self.fingerprint = setup.traits, setup.fingerprint

    async def run(self, call: Call) -> Run[Output]:
        return await self.run_hardened(call, None)

    async def run_hardened(self, call: Call, hardening: Hardening | None) -> Run[Output]:
        context, judge = (
            changed(self._context, self._setup.keys, call),
            copy.copy(self._setup.judge),
        )
        judge.model = model = Watched(model_of(judge), hardening)
        traffic = model.traffic
        try:
            output: Any = await judge.evaluate(fenced(context, hardening) if hardening else context)
        except Exception as error:
            if isinstance(error, UnexpectedModelBehavior):
                traffic.unreadable = traffic.last_reply or error_summary(error)
            if not traffic.explains(error, is_first=call.is_first):
                raise
            score = (read_json(traffic.last_reply) or {}).get("score")
            is_below = isinstance(score, int | float) and score < 0
            grade = Unreadable(traffic.last_reply or error_summary(error), is_below_scale=is_below)
            return Run(None, grade, traffic.exchanges, error=error)
        return Run(output, self._read(output, traffic.last_reply), traffic.exchanges)

    def _read(self, output: Output, reply: str) -> Outcome:
        """The score, or else the assertion. It is a pass if either of them is."""
        grades = [self._setup.scale.read(value_of(each), reply) for each in output.values()]
        if not (grades and isinstance(grades[0], Grade)):
            return grades[0] if grades else Unreadable("the judge reports no result")
        return replace(grades[0], passed=any(isinstance(g, Grade) and g.passed for g in grades))

    def withhold(self, run: Run[Output]) -> Output | CannotWithhold:
        names = output_names(self._setup.judge).items()
        output = run.output or {name: True if kind == "pass" else 1.0 for kind, name in names}
        failed = {
            name: self._setup.scale.no_credit(value_of(each)) for name, each in output.items()
        }
        if refusals := [each for each in failed.values() if isinstance(each, CannotWithhold)]:
            return refusals[0]
        # The report tells an assertion from a score by its type.
        return {name: type(value_of(output[name]))(value) for name, value in failed.items()}

    async def ask(self, prompt: Prompt) -> Reply:
        return await Checker(model_of(self._setup.judge)).ask(prompt)


def value_of(result: Any) -> Any:
    return result.value if isinstance(result, EvaluationReason) else result
