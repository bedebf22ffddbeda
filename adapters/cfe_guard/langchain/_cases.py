"""Where an evaluator's inputs come from: its caller's dict, or a row of a LangSmith experiment."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from langchain_core.agents import AgentAction
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage

Values: TypeAlias = dict[str, Any]
MESSAGES = (BaseMessage, Document, AgentAction)


class Row(NamedTuple):
    inputs: Mapping[str, Any]
    outputs: Mapping[str, Any]
    reference_outputs: Mapping[str, Any]

    def pick(self, role: str, name: str, *, named: bool) -> Any:
        """The value under `name`, or else the only one. `named` is whether the user chose it."""
        if role == "context":
            return next((side[name] for side in (self.outputs, *self) if name in side), None)
        source = {"question": "inputs", "answer": "outputs", "reference": "reference_outputs"}[role]
        values = getattr(self, source)
        if name in values:
            return values[name]
        if not values:
            # A target that failed has no outputs, and must stay in the denominator.
            return "" if role == "answer" else None
        if len(values) == 1:
            return next(iter(values.values()))
        problem = f"none is {name!r}" if named else "more than one could be meant"
        raise ValueError(
            f"The row's {source} have the keys {list(values)}, and {problem}. "
            f"Name the one that holds the {role}: guard(..., {role}_key=...)"
        )
