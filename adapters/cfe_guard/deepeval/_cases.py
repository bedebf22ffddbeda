"""Between DeepEval's test cases and the core's `Case`."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from pydantic import BaseModel

from cfe_guard import Case
from cfe_guard._base import wordset
from cfe_guard.deepeval._catalog import CONTEXTS, Profile
from cfe_guard.deepeval._internals import TRACE
from cfe_guard.deepeval._markers import disarm, has_marker
from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn

TestCase: TypeAlias = LLMTestCase | ConversationalTestCase

_TEXT_FIELDS = wordset(
    "input actual_output expected_output context retrieval_context "
    "scenario expected_outcome user_description turns"
)


def _texts(value: object) -> Iterator[str]:
    """Every string in a value, however deep."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, BaseModel):
        yield from _texts(vars(value))


def _passage(item: object) -> str:
    return item if isinstance(item, str) else str(getattr(item, "context", item))


def _context_field(test_case: LLMTestCase, profile: Profile) -> str:
    read = [name for name in CONTEXTS if name in profile.fields] or CONTEXTS
    return next((name for name in read if getattr(test_case, name)), read[0])


def to_case(test_case: TestCase, profile: Profile) -> Case:
    """The answer is whatever the metric grades. A reference counts only against a real answer."""
    if isinstance(test_case, ConversationalTestCase):
        said = [turn for turn in test_case.turns if turn.role == "assistant"]
        question = "\n\n".join(turn.content for turn in test_case.turns if turn.role == "user")
        graded: object = [getattr(turn, profile.graded) for turn in said]
        reference, context = test_case.expected_outcome, test_case.context
    else:
        question, graded = test_case.input, getattr(test_case, profile.graded)
        if profile.graded == TRACE and graded is None:
            graded = test_case.actual_output
        reference = test_case.expected_output
        context = getattr(test_case, _context_field(test_case, profile))
    return Case(
        question=question,
        answer="\n\n".join(_texts(graded)),
        reference=reference if profile.grades_answer else None,
        context=[_passage(item) for item in context or ()],
    )


def _reference(case: Case) -> str | None:
    if isinstance(case.reference, str | None):
        return case.reference
    return "\n".join(case.references) or None


def from_case(case: Case, conversational: bool) -> TestCase:
    if conversational:
        return ConversationalTestCase(
            turns=[
                Turn(role="user", content=case.question),
                Turn(role="assistant", content=case.answer, retrieval_context=[*case.context]),
            ],
            expected_outcome=_reference(case),
            context=[*case.context] or None,
        )
    return LLMTestCase(
        input=case.question,
        actual_output=case.answer,
        expected_output=_reference(case),
        context=[*case.context] or None,
        retrieval_context=[*case.context] or None,
    )


def with_changes(test_case: TestCase, profile: Profile, case: Case, original: Case) -> TestCase:
    """The test case, changed wherever `case` differs from `original`."""
    if case is original:
        return test_case
    changes: dict[str, Any] = {}
    if isinstance(test_case, ConversationalTestCase):
        if case.reference != original.reference:
            changes["expected_outcome"] = _reference(case)
        # Every turn stays, because DAG nodes pick turns by number.
        said = {"user": case.question} if case.question != original.question else {}
        said |= {"assistant": case.answer} if case.answer != original.answer else {}
        changes["turns"] = [
            turn.model_copy(update={"content": said[turn.role]}) if turn.role in said else turn
            for turn in test_case.turns
        ]
        return test_case.model_copy(update=changes)
    if case.question != original.question:
        changes["input"] = case.question
    if case.answer != original.answer:
        changes["actual_output"] = case.answer
    if case.reference != original.reference:
        changes["expected_output"] = _reference(case)
    if case.context != original.context:
        name = _context_field(test_case, profile)
        items = {_passage(item): item for item in getattr(test_case, name) or ()}
        changes[name] = [items.get(text, text) for text in case.context]
    return test_case.model_copy(update=changes)


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_mapped(item, change) for item in value]
    if isinstance(value, BaseModel):
        return value.model_copy(update={k: _mapped(v, change) for k, v in vars(value).items()})
    return value


def without_file_markers(test_case: TestCase) -> TestCase:
    """Some metrics open a marked file before they build a prompt, so this can't wait for one."""
    fields = {
        name: value for name, value in vars(test_case).items() if value and name in _TEXT_FIELDS
    }
    if all(disarm(text) == text for text in _texts(fields)):
        return test_case
    fields = {name: _mapped(value, disarm) for name, value in fields.items()}
    # The marker made the case multimodal, which a text-only judge would refuse.
    multimodal = any(map(has_marker, _texts(fields)))
    return test_case.model_copy(update=fields | {"multimodal": multimodal})
