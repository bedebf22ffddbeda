"""Values with fields: dicts, and the pydantic models of structured output."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, TypeAdapter


def fields_of(value: object) -> Mapping[str, Any] | None:
    """`None` for a value that has no fields."""
    if isinstance(value, BaseModel):
        return dict(value)
    return value if isinstance(value, Mapping) else None


def with_fields(value: Any, changes: Mapping[str, Any]) -> Any:
    """A changed copy, of the same type."""
    return (
        value.model_copy(update=changes) if isinstance(value, BaseModel) else {**value, **changes}
    )


def allowed_values(value: object, name: str) -> list[Any]:
    """The first and the last value that a model declares for a field, if it declares them."""
    if not isinstance(value, BaseModel) or not (field := type(value).model_fields.get(name)):
        return []
    adapter: TypeAdapter[Any] = TypeAdapter(field.rebuild_annotation())
    schema = adapter.json_schema()
    listed = schema.get("enum") or [schema.get("minimum"), schema.get("maximum")]
    return [adapter.validate_python(end) for end in (listed[0], listed[-1]) if end is not None]
