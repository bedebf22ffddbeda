"""From an evaluator's context to a case, and from a changed case back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_ai.messages import MULTI_MODAL_CONTENT_TYPES
from pydantic_core import to_jsonable_python

from cfe_guard import Case
from cfe_guard._kit import Changes, entry_at, with_entry
from cfe_guard._types import UNSET
from cfe_guard.adapter import Call, Hardening
from pydantic_evals.evaluators import EvaluatorContext

_FIELDS = {"question": "inputs", "answer": "output", "reference": "expected_output"}


def case_of(context: EvaluatorContext, keys: Mapping[str, str]) -> Case:
    question, answer, references = (_texts(_part(context, role, keys)) for role in _FIELDS)
    reference = references[0] if len(references) == 1 else references or None
    return Case(question="\n".join(question), answer="\n".join(answer), reference=reference)


def changed(context: EvaluatorContext, keys: Mapping[str, str], call: Call) -> EvaluatorContext:
    """A value keeps its shape and its types, or those would give a false reference away."""
    changes, values = Changes(call), dict[str, Any]()
    for role, name in _FIELDS.items():
        if role not in changes:
            continue
        part = _part(context, role, keys)
        if old := _texts(part):
            pieces = iter(changes.in_pieces(role, old))
            part = _mapped(part, lambda leaf: changes.typed_like(leaf, next(pieces)))  # noqa: B023
        else:
            part = getattr(call.case, role)
        whole = _mapped(getattr(context, name), lambda leaf: leaf)
        values[name] = with_entry(whole, keys[role], part) if role in keys else part
    return replace(context, **values)


def fenced(context: EvaluatorContext, hardening: Hardening) -> EvaluatorContext:
    def fence(role: str, leaf: Any) -> Any:
        return hardening.fence(role, leaf) if isinstance(leaf, str) else leaf

    fences = {name: partial(fence, role) for role, name in _FIELDS.items()}
    return replace(context, **{n: _mapped(getattr(context, n), f) for n, f in fences.items()})


def _part(context: EvaluatorContext, role: str, keys: Mapping[str, str]) -> Any:
    value = _mapped(getattr(context, _FIELDS[role]), lambda leaf: leaf)
    if role not in keys or value is None:
        return value
    if (found := entry_at(value, keys[role])) is UNSET:
        has = f"the keys {list(value)}" if isinstance(value, dict) else "no keys"
        raise ValueError(f"{role}_key is {keys[role]!r}, but this case's {_FIELDS[role]} has {has}")
    return found


def _texts(value: Any) -> list[str]:
    found: list[str] = []
    _mapped(value, lambda leaf: found.append(str(leaf)))
    return found


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy as plain JSON, which is how the judge sees it, with each text and number changed."""
    if value is None or isinstance(value, MULTI_MODAL_CONTENT_TYPES):
        return value
    if isinstance(value, str | int | float):
        return change(value)
    if isinstance(value, Mapping):
        return {key: _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change) for item in value]
    return _mapped(to_jsonable_python(value, fallback=repr, bytes_mode="base64"), change)
