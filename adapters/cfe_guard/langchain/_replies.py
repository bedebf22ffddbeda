"""The outputs of classic evaluators: where the value is, and how it is read a second time."""

from collections.abc import Mapping
from typing import Any

from cfe_guard._types import UNSET
from cfe_guard.adapter import Form
from cfe_guard.langchain._known import Facts
from cfe_guard.langchain._private import method_output


class MethodForm(Form):
    """From a classic evaluator's method: `score`, `reasoning` and, for some kinds, `value`."""

    def __init__(self, facts: Facts, divisor: float | None) -> None:
        self.facts, self.divisor = facts, divisor

    def stated(self, reply: str, answer: str, value: Any) -> Any:
        if not self.facts.verdicts:  # the user's own parser reads it
            return value
        score = self.facts.stated(reply, answer)
        return score / self.divisor if score and self.divisor else score

    def replaced(self, output: Any, value: Any, reply: str) -> Any:
        fields = dict(output) if isinstance(output, Mapping) else {}
        if self.facts.verdicts or not fields:
            # The criteria parser cuts off the letter that it mistook for a verdict.
            fields["reasoning"] = reply.strip()
        if isinstance(value, Mapping):
            return fields | dict(value)
        if self.facts.labels or "value" in fields:
            labels = (name for name in self.facts.labels if self.facts.verdicts[name] == value)
            fields["value"] = next(labels, None)
        return fields | {"score": value}


class ChainForm(MethodForm):
    """From its `invoke`: the same under the output key, where the `qa` kinds leave bare text."""

    def __init__(self, facts: Facts, divisor: float | None, evaluator: Any) -> None:
        super().__init__(facts, divisor)
        self.evaluator, self.key = evaluator, evaluator.output_key

    def value(self, output: Any) -> Any:
        found = output[self.key]
        return super().value(method_output(self.evaluator, found) if self.facts.verdicts else found)

    def replaced(self, output: Any, value: Any, reply: str) -> Any:
        # The host applies `normalize_by` only in its method.
        if self.divisor and isinstance(value, int | float):
            value = round(value * self.divisor)
        output = {} if output is UNSET else output
        inner = super().replaced(output.get(self.key), value, reply)
        if self.facts.parser == "StrOutputParser":
            inner = inner.get("value") or value
        return output | {self.key: inner}
