"""`guard`, and the evaluator that it returns."""

from dataclasses import dataclass
from typing import Any, Unpack

from cfe_guard._kit import KEY, HostOptions, guard_each
from cfe_guard.adapter import adecide
from cfe_guard.pydantic_evals._judge import CaseJudge, JudgeSetup, Output, value_of
from cfe_guard.pydantic_evals._private import output_names
from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext, LLMJudge


class JudgeOptions(HostOptions, total=False):
    question_key: str
    answer_key: str


def guard(existing: Any, **options: Unpack[JudgeOptions]) -> Any:
    """Guard an `LLMJudge`, or each one in a list. The original is not changed.

    Args:
        existing: Evaluators with no model come out of a list as they went in.
        **options: As for `cfe_guard.Guard`, with `passed` and `fail_value`. `checker` may be a
            model or its name. `question_key`, `answer_key` and `reference_key` each name one field
            of the inputs, the output and the expected output.
    """
    return guard_each(existing, dict(options), _guard_one, _lacks_judge)


def _lacks_judge(each: object) -> bool:
    return not (isinstance(each, GuardedLLMJudge) or hasattr(each, "model"))


def _guard_one(judge: Any, given: dict[str, Any]) -> "GuardedLLMJudge":
    if isinstance(judge, GuardedLLMJudge):
        return GuardedLLMJudge(JudgeSetup(judge.setup.judge, given, judge.setup))
    if not isinstance(judge, LLMJudge):
        raise TypeError(f"guard() takes an LLMJudge or a list, not {type(judge).__name__}")
    return GuardedLLMJudge(JudgeSetup(judge, given, None))


@dataclass(repr=False)
class GuardedLLMJudge(Evaluator):
    """Reports what the judge does, under the same names, and the guard's verdict as a label."""

    setup: JudgeSetup

    def __repr__(self) -> str:
        return f"guard({self.setup.judge!r})"

    def build_serialization_arguments(self) -> dict[str, Any]:
        """Every result holds these, so they leave out the secret."""
        return {"judge": self.setup.judge.as_spec(), **self.setup.record()["options"]}

    def get_default_evaluation_name(self) -> str:
        return self.setup.judge.get_default_evaluation_name()

    async def evaluate(self, ctx: EvaluatorContext) -> Output:
        judge = CaseJudge(self.setup, ctx)
        decision = await adecide(self.setup.guard, judge, judge.case)
        result, inner = decision.result, self.setup.judge
        # An evaluator's results have no room for details, and the case's attributes do.
        ctx.attributes.setdefault(KEY, {})[inner.rubric] = result.model_dump(mode="json")
        output = decision.output
        if result.withheld:
            reason = f"cfe-guard withheld credit ({result.verdict}). {result.reason}"
            output = {name: EvaluationReason(value_of(v), reason) for name, v in output.items()}
        name = next(reversed(output_names(inner).values()), self.get_default_evaluation_name())
        return output | {f"{name}_{KEY}": EvaluationReason(str(result.verdict), result.reason)}
