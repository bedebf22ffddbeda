"""Whether a reply holds what DeepEval asked for. Its parser passes several that don't."""

from typing import Any, get_args

from pydantic import BaseModel

from cfe_guard import JudgeError, ProviderError
from cfe_guard._replies import final_text, read_verdict
from cfe_guard.adapter import Reply
from deepeval.metrics import Verdict
from deepeval.metrics.utils import normalize_qag_verdict


def _shape(schema: type[BaseModel]) -> tuple[frozenset[str], tuple[Verdict, ...]]:
    """The keys that a schema requires, and the words that its verdicts may be."""
    fields = schema.model_fields
    required = frozenset(name for name, field in fields.items() if field.is_required())
    for item in get_args(fields["verdicts"].annotation) if "verdicts" in fields else ():
        fields = getattr(item, "model_fields", fields)
    words = get_args(fields["verdict"].annotation) if "verdict" in fields else ()
    return required, tuple(word for word in words if isinstance(word, Verdict))


def is_whole(reply: Reply) -> bool:
    try:
        final_text(reply.text, reply.stop_reason)
    except (JudgeError, ProviderError):
        return False
    return True


def is_readable(
    data: dict[str, Any] | None, schema: type[BaseModel], items: int | None, *, is_first: bool
) -> bool:
    """Check a reply against one of DeepEval's own schemas. `items` each need a verdict."""
    required, words = _shape(schema)
    if data is None or not required <= data.keys():
        return False
    # Only GEval has another scale. Elsewhere a mean could hide one score that is out of range.
    # In a later run, one below the range is a rejection.
    score = data.get("score")
    is_stray = isinstance(score, int | float) and not (score <= 1 and (score >= 0 or not is_first))
    if is_stray and schema.__name__ != "ReasonScore":
        return False
    if not words or "verdicts" not in required:
        return not words or _is_verdict(data, words)
    # DeepEval scores whatever verdicts it can read, and gives 1 when there are none.
    found, needed = data["verdicts"], schema.__name__ == "Verdicts" if items is None else items
    is_complete = isinstance(found, list) and len(found) >= needed
    return is_complete and all(_is_verdict(each, words) for each in found)


def _is_verdict(item: object, words: tuple[Verdict, ...]) -> bool:
    """DeepEval goes by the first word, so "No doubt it is rude" would be the verdict "no"."""
    said = item.get("verdict") if isinstance(item, dict) else None
    if said in words or (parsed := normalize_qag_verdict(said, words)) is None:
        return said in words
    confirmed = read_verdict(str(said), (*map(str, words), "idk"))
    return normalize_qag_verdict(confirmed, words) is parsed
