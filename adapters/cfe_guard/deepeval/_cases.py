"""Between DeepEval's test cases and the core's `Case`."""

from typing import Any, TypeAlias

from cfe_guard import Case
from cfe_guard._kit import Changes, as_reference, entry_at, texts_in, with_entry, with_texts
from cfe_guard._types import Step
from cfe_guard.adapter import Call
from cfe_guard.deepeval._known import CONTEXTS, KNOWN, Profile
from cfe_guard.deepeval._private import FILE_MARKER, TRACE, disarm
from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn

TestCase: TypeAlias = LLMTestCase | ConversationalTestCase

_IN_TURN = {"actual_output": "content"}
_WRITTEN = ("actual_output", "content", "tools_called", "mcp_tools_called", TRACE)
_TEXT_FIELDS = ["turns", *" ".join(KNOWN["text_fields"].values()).split()]


def _passage(item: object) -> str:
    return str(getattr(item, "context", item))


def _graded(record: TestCase | Turn, profile: Profile) -> dict[str, Any]:
    names = [
        _IN_TURN.get(name, name) if isinstance(record, Turn) else name for name in profile.graded
    ]
    return {name: value for name in names if (value := getattr(record, name, None)) is not None}


def _contexts(record: TestCase | Turn, profile: Profile) -> list[str]:
    names = [name for name in CONTEXTS if name in profile.fields] or CONTEXTS
    return [name for name in names if getattr(record, name, None)]


def to_case(test_case: TestCase, profile: Profile) -> Case:
    """The answer is whatever the metric grades. A reference counts only against a real answer."""
    said: list[Any]
    reference: Any
    if isinstance(test_case, ConversationalTestCase):
        said = [turn for turn in test_case.turns if turn.role == "assistant"]
        question = "\n\n".join(turn.content for turn in test_case.turns if turn.role == "user")
        reference = test_case.expected_outcome
    else:
        said, question, reference = [test_case], test_case.input, test_case.expected_output
    if key := profile.reference_key:
        reference = as_reference(entry_at(test_case.metadata, key), f"metadata.{key}")
    passages = [getattr(each, name) for each in said for name in _contexts(each, profile)[:1]]
    return Case(
        question=question,
        answer="\n\n".join(texts_in([_graded(each, profile) for each in said])),
        reference=reference if profile.grades_answer else None,
        context=[_passage(item) for items in passages for item in items],
    )


def _reference(case: Case) -> str | None:
    return case.reference if isinstance(case.reference, str) else "\n".join(case.references) or None


def from_case(case: Case, profile: Profile, conversational: bool) -> TestCase:
    key, context = profile.reference_key, [*case.context] or None
    metadata = with_entry(None, key, case.reference) if key else None
    shared: dict[str, Any] = {"context": context, "metadata": metadata}
    if conversational:
        said = Turn(role="assistant", content=case.answer, retrieval_context=[*case.context])
        turns = [Turn(role="user", content=case.question), said]
        return ConversationalTestCase(turns=turns, expected_outcome=_reference(case), **shared)
    shared |= {"retrieval_context": context, "expected_output": _reference(case)}
    return LLMTestCase(input=case.question, actual_output=case.answer, **shared)


def _unsafe(record: TestCase | Turn, call: Call) -> dict[str, Any]:
    """All else that the model wrote. In a stand-in none of it may be left to derail the judge."""
    names = _WRITTEN if call.step is Step.STAND_IN else ()
    return {name: value for name in names if (value := getattr(record, name, None))}


def with_changes(test_case: TestCase, profile: Profile, call: Call) -> TestCase:
    """The test case, changed wherever the call's case differs from the original."""
    case, original = call.case, call.original
    if case == original:
        return test_case
    changed, changes = test_case.model_copy(), Changes(call)
    if "reference" in changes:
        name = "expected_output" if isinstance(changed, LLMTestCase) else "expected_outcome"
        if key := profile.reference_key:
            decoy = changes.typed_like(entry_at(changed.metadata, key), case.references)
            changed.metadata = with_entry(changed.metadata, key, decoy)
        if not key or getattr(changed, name) == _reference(original):
            setattr(changed, name, _reference(case))

    def in_answer(text: str) -> str:
        # A trace holds the question too, and the stand-in shows whether that derails the judge.
        is_question = call.step is Step.STAND_IN and text == original.question
        return text if is_question else changes.in_turn(text)

    # Every turn stays, because DAG nodes pick turns by number.
    if isinstance(changed, ConversationalTestCase):
        changed.turns = [turn.model_copy() for turn in changed.turns]
    for record in getattr(changed, "turns", [changed]):
        role = getattr(record, "role", None)
        if role != "assistant" and "question" in changes:
            setattr(record, "content" if role else "input", case.question)
        if role != "user" and "context" in changes:
            for name in _contexts(record, profile):
                kept = [item for item in getattr(record, name) if _passage(item) in case.context]
                setattr(record, name, kept + changes.added_passages)
        if role != "user" and "answer" in changes:
            for name, value in (_graded(record, profile) | _unsafe(record, call)).items():
                is_whole = value == original.answer  # a conversation or a trace has several texts
                setattr(record, name, case.answer if is_whole else with_texts(value, in_answer))
        if call.step is Step.STAND_IN:
            record.metadata = with_texts(record.metadata, changes.in_copy)
    return changed


def without_file_markers(test_case: TestCase) -> TestCase:
    """Some metrics open a marked file before they build a prompt, so this can't wait for one."""
    values = vars(test_case)
    fields = {name: values[name] for name in _TEXT_FIELDS if values.get(name)}
    if disarm(joined := "\n".join(texts_in(fields))) == joined:
        return test_case
    fields = with_texts(fields, disarm)
    # The marker made the case multimodal, which a text-only judge would refuse.
    multimodal = any(map(FILE_MARKER.search, texts_in(fields)))
    return test_case.model_copy(update=fields | {"multimodal": multimodal})
