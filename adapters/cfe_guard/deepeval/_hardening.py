"""All that only `harden=True` needs: fences in every step, and replies without their reasoning."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import BaseModel

from cfe_guard import JudgeError
from cfe_guard._base import Steps
from cfe_guard._hardening import without_hardening
from cfe_guard._kit import printing_as
from cfe_guard._replies import final_text
from cfe_guard.adapter import Call, Hardening
from cfe_guard.deepeval import _private
from cfe_guard.deepeval._cases import TestCase
from cfe_guard.deepeval._known import KNOWN, RELEASES, row_of
from cfe_guard.deepeval._models import split
from cfe_guard.deepeval._parts import NODES
from cfe_guard.deepeval._traffic import Memory, MetricTraffic, ModelCall
from deepeval.metrics import DeepAcyclicGraph
from deepeval.test_case import ConversationalTestCase, LLMTestCase, RetrievedContextData, Turn

_TEXT_FIELDS, _OTHER_FIELDS, _VARIABLES = (
    {name: label for label, listed in KNOWN[table].items() for name in listed.split()}
    for table in ("text_fields", "other_fields", "template_variables")
)
_FIELDS = _TEXT_FIELDS | _OTHER_FIELDS


class HardenedTraffic(MetricTraffic):
    """`steps` holds GEval's steps, which are written once and serve every test case."""

    def __init__(
        self, call: Call, test_case: TestCase, memory: Memory, steps: Memory, hardening: Hardening
    ) -> None:
        super().__init__(call, test_case, memory)
        self._steps, self._hardening = steps, hardening
        # By identity: text that only looks fenced, such as an extracted claim, is fenced again.
        self._made: dict[int, object] = {}

    def exchange(self, asked: ModelCall) -> Steps[Any]:
        if asked.key in self._steps:
            return self._steps[asked.key][0]
        if asked.schema and _only_parses(asked.model):
            asked.kwargs.pop("schema", None)
        said, cost = split(result := (yield from super().exchange(asked)))
        if asked.key in self.memory and getattr(asked.schema, "__name__", "") == "Steps":
            said = split(self._steps.setdefault(asked.key, self.memory[asked.key])[0])[0]
        return (said, cost) if isinstance(result, tuple) else said

    def frame(self, prompt: str) -> str:
        return self._hardening.frame(prompt)

    def tidy(self, metric: Any) -> None:
        """Take the fences out of reasons and logs that repeat a fenced value."""
        for name in ("reason", "verbose_logs"):
            if isinstance(text := getattr(metric, name), str):
                setattr(metric, name, without_hardening(text))

    def repaired(self, said: Any) -> Any:
        with suppress(JudgeError):  # the reply stays as it is, and counts as unreadable
            if isinstance(said, str) and (final := final_text(said)) != said.strip():
                return final
            for choice in getattr(said, "choices", ()):
                choice.message.content = self.repaired(choice.message.content)
        return said

    def prepare(self, part: Any) -> Any:
        row = row_of(part)
        if self._hardening.fences_values and row.judged and not isinstance(part, DeepAcyclicGraph):
            _private.around_templates(part, partial(self._render, isinstance(part, NODES)))
            if isinstance(part, NODES):
                fence_case = partial(self._fields, names=_private.fields_of(part))
                _private.filter_node_input(part, fence_case, partial(self._value, "context"))
            elif not hasattr(part, "dag"):
                self._fence_input(part)
        return super().prepare(part)

    def _render(self, is_node: bool, render: Callable[..., str], values: dict[str, Any]) -> str:
        for name in values.keys() & _VARIABLES.keys():
            if not (is_node and name == "text"):  # which is made of fenced parts
                values[name] = self._value(_VARIABLES[name], values[name])
        return render(**values)

    def _fence_input(self, metric: Any) -> None:
        """For a metric that joins the fields itself, or whose prompts the guard doesn't know."""
        row, names = row_of(metric), set(_private.fields_of(metric))
        is_as_known = type(metric).__module__.startswith("deepeval.") and not RELEASES.why_unread
        if row.templated and is_as_known:
            return
        if row.templated:
            names &= _TEXT_FIELDS.keys()
        elif not row.by_criteria:
            names |= _TEXT_FIELDS.keys()
        elif is_as_known and "content" in names:
            names -= {"content", "retrieval_context", "tools_called"}  # all in `turns`

        def fencing(measure: Callable[..., Any], test_case: Any, *args: Any, **kwargs: Any) -> Any:
            return measure(self._fields(test_case, names), *args, **kwargs)

        metric.measure = partial(fencing, metric.measure)
        metric.a_measure = partial(fencing, metric.a_measure)

    def _fields(self, record: Any, names: Collection[str]) -> Any:
        if not isinstance(record, LLMTestCase | ConversationalTestCase | Turn):
            return record
        values = vars(record)
        changes = {
            name: self._value(_FIELDS[name], values[name])
            for name in names
            if name in values and name in _FIELDS
        }
        if "turns" in values:
            changes["turns"] = [self._fields(turn, names) for turn in values["turns"]]
        elif values.get("role") == "user" and "content" in changes:
            changes["content"] = self._value("question", values["content"])
        return record.model_copy(update=changes)

    def _value(self, label: str, value: Any) -> Any:
        if not value or id(value) in self._made:
            return value
        fenced: Any
        if isinstance(value, str):
            fenced = self._hardening.fence(label, value)
        elif isinstance(value, list | dict):
            items = value if isinstance(value, dict) else [self._item(label, v) for v in value]
            fenced = printing_as(self._hardening.fence(label, str(value)), items)
        elif isinstance(value, LLMTestCase):
            fenced = self._fields(value, ("input", "actual_output"))
        elif isinstance(value, BaseModel):
            texts = {name: text for name, text in vars(value).items() if isinstance(text, str)}
            fenced = value.model_copy(update={k: self._value(label, v) for k, v in texts.items()})
        else:
            return value
        if fenced is not value:
            self._made[id(fenced)] = fenced
        return fenced

    def _item(self, label: str, item: Any) -> Any:
        if isinstance(item, dict) and "content" in item:  # a turn
            return item | {"content": self._value(label, item["content"])}
        return self._value(label, item) if isinstance(item, str | RetrievedContextData) else item


def _only_parses(model: Any) -> bool:
    """Whether the model sends the same request with a schema as without.

    Such a model is asked for text, or its parser would trip over reasoning.
    """
    if type(model).__name__ == "OpenAIModel":
        return not (model.supports_structured_outputs() or model.supports_json_mode())
    return type(model).__name__ in ("LocalModel", "AmazonBedrockModel")
