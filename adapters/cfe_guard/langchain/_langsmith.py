"""What LangSmith gives an evaluator, a row, and what it takes back, feedback."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from cfe_guard import Result
from cfe_guard._kit import KEY

SIDES = {"question": "inputs", "answer": "outputs", "reference": "reference_outputs"}
_Items = list[dict[str, Any]]


class Row(NamedTuple):
    inputs: Mapping[str, Any]
    outputs: Mapping[str, Any]
    reference_outputs: Mapping[str, Any]

    def pick(self, role: str, name: str, *, named: bool) -> Any:
        """The value under `name`, or else the only one. `named` is whether the user chose it."""
        if role == "context":
            return next((side[name] for side in (self.outputs, *self) if name in side), None)
        values = getattr(self, source := SIDES[role])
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


class Feedback(dict[str, Any]):
    """LangSmith refuses unknown keys, so the result is in `metadata`, with an alias here."""

    def __missing__(self, key: str) -> Any:
        return ((self.get("metadata") if key == KEY else None) or {})[key]

    def get(self, key: str, default: Any = None, /) -> Any:
        return dict.get((self["metadata"] or {}) if key == KEY else self, key, default)


def with_verdict(own: _Items, result: Result, enforced: _Items) -> _Items:
    """The evaluator's own feedback, and the guard's beside it. LangSmith totals each key."""
    key, details = own[0]["key"], {KEY: result.model_dump(mode="json")}
    verdict = {"key": f"{key}_{KEY}", "value": result.verdict.value, "comment": result.reason}
    # The client keeps `metadata` in the local results and uploads only `evaluator_info`.
    items = [
        own[0] | {"metadata": (own[0].get("metadata") or {}) | details},
        *own[1:],
        verdict | {"metadata": details, "evaluator_info": details},
        *(item | {"key": f"{key}_enforced"} for item in enforced[:1]),
    ]
    if result.gaps:
        items.append({"key": f"{key}_guard_gap", "value": "gap", "comment": " ".join(result.gaps)})
    return items


def own_feedback(key: str, output: Any) -> _Items:
    """From a function that was written for LangSmith, and so may name keys of its own."""
    if isinstance(output, BaseModel):
        output = output.model_dump(exclude_unset=True)
    if isinstance(output, Mapping):
        output = output.get("results", [output])
    if isinstance(output, list):
        return [{"key": key} | dict(item) for item in output]
    return [score_feedback(key, output)]


def as_fields(output: Any) -> Mapping[str, Any]:
    if isinstance(output, BaseModel):
        return output.model_dump(mode="json")
    return output if isinstance(output, Mapping) else {"score": output}


def score_feedback(key: str, output: Any) -> dict[str, Any]:
    fields = as_fields(output)
    score, comment = fields.get("score", fields), fields.get("comment") or fields.get("reasoning")
    item = {"key": key, "comment": comment if isinstance(comment, str) else None}
    if isinstance(score, int | float | None):
        return item | {"score": score}
    return item | {"value": dict(score) if isinstance(score, Mapping) else str(score)}
