"""A row of a LangSmith experiment, and the feedback on it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cfe_guard.langchain._evaluator import KEY, Graded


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


def feedback(key: str, graded: Graded, *, is_enforcing: bool) -> list[dict[str, Any]]:
    """LangSmith totals each key over an experiment."""
    own, result, details = _item(key, graded.output), graded.result, graded.details
    if result is None:
        return [own]
    verdict = {"key": f"{key}_{KEY}", "value": result.verdict.value, "comment": result.reason}
    # The client keeps `metadata` in the local results and uploads only `evaluator_info`.
    items = [
        own | {"metadata": details},
        verdict | {"metadata": details, "evaluator_info": details},
    ]
    if not is_enforcing:
        items.append(_item(f"{key}_enforced", graded.enforced))
    if result.gaps:
        items.append({"key": f"{key}_guard_gap", "value": "gap", "comment": " ".join(result.gaps)})
    return items


def as_fields(output: Any) -> Mapping[str, Any]:
    return output if isinstance(output, Mapping) else {"score": output}


def _item(key: str, output: Any) -> dict[str, Any]:
    fields = as_fields(output)
    score, comment = fields.get("score", fields), fields.get("comment") or fields.get("reasoning")
    item = {"key": key, "comment": comment if isinstance(comment, str) else None}
    if isinstance(score, int | float | None):
        return item | {"score": score}
    return item | {"value": dict(score) if isinstance(score, Mapping) else str(score)}
