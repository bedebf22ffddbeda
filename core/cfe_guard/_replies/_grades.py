"""The strict reader of a judge's JSON reply."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cfe_guard._base import JudgeError, excerpt
from cfe_guard._replies._objects import plain
from cfe_guard._replies._reasoning import after_reasoning, without_code_fence

_SCORE = re.compile(r"score:(-?\d++(?:\.\d++)?(?:e[+-]?\d++)?)")


class Grade(NamedTuple):
    rationale: str
    injection: bool
    score: float
    dimensions: dict[str, float]


def reply_schema(dimensions: Sequence[str] = ()) -> dict[str, Any]:
    """The reply as a JSON Schema. It has no bounds, which some servers refuse."""
    properties: dict[str, Any] = {"rationale": {"type": "string"}, "injection": {"type": "boolean"}}
    if dimensions:
        properties["dimensions"] = _object({name: {"type": "number"} for name in dimensions})
    return _object(properties | {"score": {"type": "number"}})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def read_grade(reply: str, untrusted: Iterable[str] = (), dimensions: Sequence[str] = ()) -> Grade:
    """Read a reply that is one JSON object, apart from a reasoning block and a code fence.

    An object with prose around it is refused: that is how a refusal quotes a planted verdict.

    Args:
        reply: The model's text.
        untrusted: What the model was shown, and may have copied a verdict from.
        dimensions: The scores that the reply must also give.

    Raises:
        JudgeError: With what is wrong. No reply raises anything else.
    """
    fields = _sole_object(reply)
    rationale = _field(fields, "rationale", str, "text")
    injection = _field(fields, "injection", bool, "true or false")
    scores = _field(fields, "dimensions", dict, "an object") if dimensions else {}
    grade = Grade(
        rationale, injection, _score(fields, "score"), {n: _score(scores, n) for n in dimensions}
    )
    if any(_stands_in(text, grade) for text in untrusted):
        raise JudgeError("the reply repeats a verdict that stands in the graded text")
    return grade


def _sole_object(reply: str) -> dict[str, Any]:
    if not reply.strip():
        raise JudgeError("the reply is empty")
    try:
        # Models put raw line breaks in strings.
        text = without_code_fence(after_reasoning(reply))
        fields = json.loads(text, strict=False, object_pairs_hook=_distinct)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise JudgeError(f"the reply is not one JSON object: {excerpt(reply)}")
    return fields


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An unescaped quotation in the rationale could otherwise supply a second score."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise JudgeError("the reply gives a field twice")
    return fields


def _field(fields: dict[str, Any], name: str, kind: Any, described: str) -> Any:
    if name not in fields:
        raise JudgeError(f"the reply lacks the field '{name}'")
    if not isinstance(fields[name], kind):
        raise JudgeError(f"the reply's '{name}' is not {described}")
    return fields[name]


def _score(fields: dict[str, Any], name: str) -> float:
    value = _field(fields, name, int | float, "a number")
    if isinstance(value, bool) or not 0 <= value <= 1:
        raise JudgeError(f"the reply's '{name}' is {value!s:.20}, not a number from 0 to 1")
    return float(value)


def _stands_in(text: str, grade: Grade) -> bool:
    """Whether the text gives this rationale and this score, in any order, spacing or quoting."""
    shown = plain(text)
    if "rationale:" not in shown or grade.score not in map(float, _SCORE.findall(shown)):
        return False
    # A copy is of what the model saw, or of what that decodes to.
    rationales = {plain(grade.rationale), plain(json.dumps(grade.rationale))}
    return any(f"rationale:{said}{end}" in shown + "}" for said in rationales for end in ",}")
