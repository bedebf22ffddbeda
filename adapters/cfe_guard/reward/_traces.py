"""verifiers 0.4 passes a trace and a task. Here they become a plain row, and back."""

from copy import copy
from typing import Any

from cfe_guard._base import map_text
from cfe_guard._types import with_fields
from cfe_guard.reward._completions import said


def trace_row(trace: Any) -> dict[str, Any]:
    start = next((at for at, node in enumerate(trace.nodes) if node.sampled), len(trace.nodes))
    messages = [node.message for node in trace.nodes]
    return dict(trace.task.data) | {"trace_start": messages[:start], "trace": messages[start:]}


def trace_arguments(arguments: dict[str, Any], row: dict[str, Any]) -> dict[str, Any]:
    trace = arguments["trace"]
    data = with_fields(trace.task.data, {name: row[name] for name in dict(trace.task.data)})
    nodes = zip(trace.nodes, [*row["trace_start"], *row["trace"]], strict=False)
    changes = {
        "task": with_fields(trace.task, {"data": data}),
        "nodes": [with_fields(node, {"message": message}) for node, message in nodes],
        "root_reply": trace.root_reply and said(row["trace"], "assistant"),
        # What the function records about a rerun must not reach the real trace.
        **{name: map_text(getattr(trace, name), str) for name in ("info", "metrics", "rewards")},
    }
    changed = {"trace": with_fields(trace, changes), "task": data}
    if hasattr(arguments.get("self"), "data"):
        changed["self"] = copy(arguments["self"])
        changed["self"].data = data
    return {name: changed.get(name, value) for name, value in arguments.items()}
