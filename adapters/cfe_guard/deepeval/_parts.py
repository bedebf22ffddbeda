"""What a metric is made of: its models, its DAG nodes and any metrics inside it."""

import copy
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from deepeval.metrics import BaseConversationalMetric, BaseMetric, DeepAcyclicGraph
from deepeval.metrics.conversational_dag.nodes import ConversationalBaseNode
from deepeval.metrics.dag.nodes import BaseNode
from deepeval.models import DeepEvalBaseLLM

T = TypeVar("T")
Metric: TypeAlias = BaseMetric | BaseConversationalMetric
METRICS = (BaseMetric, BaseConversationalMetric)
NODES = (BaseNode, ConversationalBaseNode)
_PARTS = (*METRICS, *NODES, DeepAcyclicGraph)


def copy_parts(
    root: T, swap_model: Callable[[DeepEvalBaseLLM], DeepEvalBaseLLM] | None = None
) -> tuple[T, list[Any]]:
    """A copy that can run without touching the original, and all the parts of that copy."""
    copies: dict[int, tuple[object, Any]] = {}
    parts: list[Any] = []

    def visit(value: Any) -> Any:
        kind: type = type(value)
        if id(value) in copies:
            return copies[id(value)][1]
        if kind in (list, tuple, set):
            return kind(map(visit, value))
        if kind is dict:
            return {visit(key): visit(item) for key, item in value.items()}
        if isinstance(value, _PARTS):
            if unguarded := getattr(kind, "_unguarded", None):  # so that none is guarded twice
                return visit(unguarded(value))
            # The original is kept too, or a later object could reuse its id.
            copies[id(value)] = value, (part := copy.copy(value))
            parts.append(part)
            vars(part).update({name: visit(field) for name, field in vars(value).items()})
            return part
        if swap_model and isinstance(value, DeepEvalBaseLLM):
            copies[id(value)] = value, (model := swap_model(value))
            return model
        return value

    return visit(root), parts
