"""Between DeepEval's test cases and the core's `Case`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import cfe_guard
from cfe_guard import Case
from cfe_guard._kit import Changes, as_reference, entry_at, texts_in, with_entry, with_texts
from cfe_guard._types import Step
from cfe_guard.adapter import Call
from cfe_guard.deepeval._known import CONTEXTS, KNOWN, Profile
from cfe_guard.deepeval._private import FILE_MARKER, TRACE, disarm
from cfe_guard.deepeval._transcripts import (
    TOOLS,
    asked_otherwise,
    emptied,
    passage_text,
    replaced,
    replacements,
    turns_in,
)
from deepeval.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn

TestCase: TypeAlias = LLMTestCase | ConversationalTestCase

_IN_TURN = {"actual_output": "content"}
_WRITTEN = ("actual_output", "content", *TOOLS, TRACE)
_TEXT_FIELDS = ["turns", *" ".join(KNOWN["text_fields"].values()).split()]


def _graded(record: TestCase | Turn, profile: Profile) -> dict[str, Any]:
    names = [
        _IN_TURN.get(name, name) if isinstance(record, Turn) else name for name in profile.graded
    ]
    return {name: value for name in names if (value := getattr(record, name, None)) is not None}


def _contexts(record: TestCase | Turn, profile: Profile) -> list[str]:
    names = [name for name in CONTEXTS if name in profile.fields] or CONTEXTS
    return [name for name in names if getattr(record, name, None)]


def to_case(test_case: TestCase, profile: Profile) -> Case:
    """The answer is all the text that the metric grades. Only a real answer has a reference."""
    records: list[Any]
    reference: Any
    if isinstance(test_case, ConversationalTestCase):
        records, reference = test_case.turns, test_case.expected_outcome
    else:
        records = [Turn(role="user", content=test_case.input), test_case]
        reference = test_case.expected_output
    if key := profile.reference_key:
        reference = as_reference(entry_at(test_case.metadata, key), f"metadata.{key}")
    turns: list[cfe_guard.Turn] = []
    passages: list[str] = []
    for record in records:
        if getattr(record, "role", None) == "user":
            turns.append(cfe_guard.Turn("user", record.content))
            continue
        for name, value in _graded(record, profile).items():
            turns += turns_in(name, value)
        for name in _contexts(record, profile)[:1]:
            passages += map(passage_text, getattr(record, name))
    said = list(dict.fromkeys(turn.text for turn in turns if turn.is_graded and turn.text))
    is_transcript = len(said) > 1 or any(turn.tool_calls for turn in turns)
    return Case(
        question="\n\n".join(turn.text for turn in turns if not turn.is_graded),
        answer="\n\n".join(said),
        reference=reference if profile.grades_answer else None,
        context=passages,
        turns=turns if is_transcript else (),
    )


def _reference(case: Case) -> str | None:
    return case.reference if isinstance(case.reference, str) else "\n".join(case.references) or None


def from_case(case: Case, profile: Profile, conversational: bool) -> TestCase:
    key, context = profile.reference_key, [*case.context] or None
    metadata = with_entry(None, key, case.reference) if key else None
    shared: dict[str, Any] = {"context": context, "metadata": metadata}
    if conversational:
        plain = [cfe_guard.Turn("user", case.question), cfe_guard.Turn("assistant", case.answer)]
        turns = [
            Turn(
                role="assistant",
                content=turn.text,
                retrieval_context=[*case.context],
                tools_called=_tools([turn]),
            )
            if turn.is_graded
            else Turn(role="user", content=turn.text)
            for turn in case.turns or plain
        ]
        return ConversationalTestCase(turns=turns, expected_outcome=_reference(case), **shared)
    shared |= {"retrieval_context": context, "expected_output": _reference(case)}
    shared["tools_called"] = _tools(case.turns)
    return LLMTestCase(input=case.question, actual_output=case.answer, **shared)


def _tools(turns: Sequence[cfe_guard.Turn]) -> list[ToolCall] | None:
    tools = []
    for call in (call for turn in turns for call in turn.tool_calls):
        given = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        tools.append(ToolCall(name=call.name, input_parameters=given, output=call.result))
    return tools or None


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

    is_stand_in = call.step is Step.STAND_IN
    keeps_nothing = is_stand_in or len(case.turns) != len(original.turns)
    texts = {} if keeps_nothing else replacements(original, case)
    # Every turn stays, because DAG nodes pick turns by number.
    if isinstance(changed, ConversationalTestCase):
        changed.turns = [turn.model_copy() for turn in changed.turns]
    for record in getattr(changed, "turns", [changed]):
        role = getattr(record, "role", None)
        if role != "assistant" and "question" in changes:
            setattr(record, "content" if role else "input", case.question)
            if trace := getattr(record, TRACE, None):
                setattr(record, TRACE, asked_otherwise(trace, case.question))
        if is_stand_in:
            record.metadata = with_texts(record.metadata, changes.in_copy)
        if role == "user":
            continue
        graded = _graded(record, profile)
        for name in _contexts(record, profile) if "context" in changes else ():
            kept = [item for item in getattr(record, name) if passage_text(item) in case.context]
            if name not in graded:
                setattr(record, name, kept + changes.added_passages)
        if is_stand_in:  # nothing else that the model wrote may be left to derail the judge
            graded |= {name: value for name in _WRITTEN if (value := getattr(record, name, None))}
        for name, value in graded.items():
            new = emptied(name, value, case) if keeps_nothing else replaced(name, value, texts)
            setattr(record, name, new)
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
