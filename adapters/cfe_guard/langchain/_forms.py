"""The shapes of evaluators' outputs: where the value is, and how it is read a second time."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from cfe_guard._replies import read_json
from cfe_guard._types import fields_of, with_fields
from cfe_guard.langchain._known import Facts
from cfe_guard.langchain._private import method_output


class Form:
    """The value is under `score`, or else it is the whole output.

    Args:
        passed: The user's. It may be about the whole output, even one that has a `score`.
    """

    def __init__(self, passed: Any = None) -> None:
        self.passed = passed

    def value(self, output: Any) -> Any:
        fields = fields_of(output) or {}
        if "score" not in fields or isinstance(self.passed, Mapping):
            return output
        if isinstance(output, BaseModel) and self.passed is not None:
            # A scale finds the field itself, and the limits that the model declares for it.
            return fields["score"] if self._takes(fields["score"]) else output
        return fields["score"]

    def _takes(self, score: Any) -> bool:
        """Whether `passed` is a function of a bare score, and not of the model that holds it."""
        with suppress(AttributeError, TypeError):
            self.passed(score)
            return True
        return False

    def stated(self, reply: str, answer: str, value: Any) -> Any:
        """The value that the judge itself gave in a whole reply. `None` if that is in doubt."""
        return value

    def stored(self, value: Any) -> Any:
        """The value that a cell of a saved run stands for."""
        return value

    def replaced(self, output: Any, value: Any, reply: str) -> Any:
        """A copy of the output with another value. `output` is `None` if the host gave none."""
        if fields_of(output) is None or isinstance(value, BaseModel):
            return value
        return with_fields(output, value if isinstance(value, Mapping) else {"score": value})


class FeedbackForm(Form):
    """LangSmith's feedback has a label under `value` where it has no score."""

    def value(self, output: Any) -> Any:
        return fields["value"] if (fields := self._labelled(output)) else super().value(output)

    def replaced(self, output: Any, value: Any, reply: str) -> Any:
        if self._labelled(output) and not isinstance(value, Mapping):
            value = {"value": value}
        return super().replaced(output, value, reply)

    def _labelled(self, output: Any) -> Mapping[str, Any] | None:
        fields = fields_of(output) or {}
        has_label = fields.get("score") is None and fields.get("value") is not None
        return fields if has_label and not isinstance(self.passed, Mapping) else None


class JsonForm(Form):
    """A lenient JSON parser completes an object that was cut short, and takes a quoted one."""

    def __init__(self, parse: Callable[[str], Any], passed: Any) -> None:
        super().__init__(passed)
        self.parse = parse

    def stated(self, reply: str, answer: str, value: Any) -> Any:
        if "{" not in reply or value is None or isinstance(value, list):
            return value
        with suppress(ValueError):
            if (fields := read_json(reply, answer=answer)) is not None:
                return self.value(self.parse(json.dumps(fields)))
        return None


class MethodForm(Form):
    """From a classic evaluator's method: `score`, `reasoning` and, for some kinds, `value`."""

    def __init__(self, facts: Facts, divisor: float | None) -> None:
        super().__init__()
        self.facts, self.divisor = facts, divisor

    def stored(self, value: Any) -> Any:
        return self.stated(value, "", value) if isinstance(value, str) else value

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
        output = output or {}
        inner = super().replaced(output.get(self.key), value, reply)
        if self.facts.parser == "StrOutputParser":
            inner = inner.get("value") or value
        return output | {self.key: inner}
