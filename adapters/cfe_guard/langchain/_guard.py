"""`guard`, and which guarded type each kind of evaluator gets."""

import warnings
from collections.abc import Callable, Collection
from typing import Any, Unpack

from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable

from cfe_guard import GuardError, GuardWarning
from cfe_guard.adapter import Options
from cfe_guard.langchain._classic import guard_classic, method_of
from cfe_guard.langchain._guarded import Guarded
from cfe_guard.langchain._models import model_in, model_under
from cfe_guard.langchain._openevals import GuardedJudge
from cfe_guard.langchain._private import classic_names, scorer_of, variable
from cfe_guard.langchain._runnable import GuardedRunnable
from cfe_guard.langchain._subject import Arguments

_SUPPORTED = (
    "guard() takes an LLM evaluator of langchain-classic, a judge from one of openevals' "
    "create_..._llm_as_judge functions, or a Runnable that takes a dict, with answer_key=."
)


def guard(
    existing: Any,
    *,
    answer_key: str | None = None,
    reference_key: str | None = None,
    question_key: str | None = None,
    context_key: str | None = None,
    passed: Callable[[Any], object] | Collection[Any] | float | None = None,
    fail_value: Any = None,
    keep_type: bool | None = None,
    **options: Unpack[Options],
) -> Any:
    """Guard an evaluator, and leave the original as it is.

    The guarded evaluator is called as the original is. It is also a `Runnable` and a LangSmith
    evaluator. Its outputs hold the guard's result, as plain JSON, under `"cfe_guard"`. Guarding
    it again changes its settings and adds no second guard.

    Args:
        existing: An evaluator of langchain-classic, an openevals judge or a `Runnable` judge.
            A list gives a list, in which those with no judge are left as they are.
        answer_key: For a `Runnable`, the input key that holds the answer. For the others, its key
            in a dict of `outputs` that has several.
        reference_key: Likewise for the reference, and `reference_outputs`.
        question_key: Likewise for the question, and `inputs`.
        context_key: Likewise for source passages.
        passed: Which values are a pass: one value, a list of them, the entries that a dict must
            have, or a function from the value to a bool or to a score from 0 to 1. The value is
            the output's `score` if it has one, and otherwise the whole output.
        fail_value: What replaces a value that loses its credit, or a function of that value.
            A dict is merged into a dict.
        keep_type: Return the output in the original's type, and the result only in the trace.
        **options: See `cfe_guard.Guard`. `checker` may be a LangChain model.
    """
    given = {"answer": answer_key, "reference": reference_key}
    given |= {"question": question_key, "context": context_key}
    for role, key in given.items():
        if not isinstance(key, str | None):
            raise TypeError(f"{role}_key must be a string, not {type(key).__name__}")
    keys = {role: key for role, key in given.items() if key is not None}
    arguments = Arguments(passed, fail_value, keep_type, keys, options)
    if not isinstance(existing, list | tuple):
        return wrap(existing, arguments)
    return [
        item if _passes_through(item, arguments) else wrap(item, arguments) for item in existing
    ]


def wrap(existing: Any, arguments: Arguments) -> Any:
    if isinstance(existing, Guarded):
        existing, earlier = existing._subject.original, vars(existing._subject.arguments)
        given = {name: value for name, value in vars(arguments).items() if value is not None}
        merged = {name: {**earlier[name], **given[name]} for name in ("keys", "options")}
        arguments = Arguments(**earlier | given | merged)
    if method_of(existing) and not _lacks_judge(existing):
        return guard_classic(existing, arguments)
    if scorer_of(existing):
        return GuardedJudge(existing, arguments)
    if _is_llm_judge(existing):  # from a release that is built in another way
        return _left_unguarded(existing, arguments)
    if problem := why_unsupported(existing):
        raise TypeError(f"{problem} {_SUPPORTED}")
    if "answer" not in arguments.keys:
        raise TypeError(
            "Say which of the Runnable's input keys hold the answer and the reference: "
            "guard(judge, answer_key=..., reference_key=...)"
        )
    return GuardedRunnable(existing, arguments)


def why_unsupported(existing: Any) -> str | None:
    name = getattr(existing, "__qualname__", type(existing).__name__)
    if _lacks_judge(existing):
        return f"{name} calls no LLM, so it has no judge to guard."
    if model_under(existing) or isinstance(existing, BasePromptTemplate):
        return f"{name} is only a part of a judge: guard the whole chain."
    is_supported = isinstance(existing, Runnable) or method_of(existing) or scorer_of(existing)
    return None if is_supported else f"Can't guard {name}."


def _is_llm_judge(existing: Any) -> bool:
    return getattr(existing, "__module__", "") in ("openevals.llm", "openevals.trajectory.llm")


def _lacks_judge(existing: Any) -> bool:
    module = str(getattr(existing, "__module__", ""))
    if method_of(existing) and module.startswith("langchain_classic."):
        return "LLMEvalChain" not in classic_names(existing)
    has_model = scorer_of(existing) or variable(existing, "judge") or variable(existing, "model")
    return module.startswith("openevals.") and not (has_model or _is_llm_judge(existing))


def _passes_through(item: Any, arguments: Arguments) -> bool:
    """Whether a member of a list is left as it is."""
    if _lacks_judge(item) or isinstance(item, Guarded) or method_of(item) or scorer_of(item):
        return _lacks_judge(item)
    if isinstance(item, Runnable):
        is_opaque = "answer" not in arguments.keys and model_in(item) is None
    else:
        is_opaque = hasattr(item, "evaluate_run") or (callable(item) and not isinstance(item, type))
    return is_opaque and _left_unguarded(item, arguments) is item


def _left_unguarded(item: Any, arguments: Arguments) -> Any:
    gap = (
        f"The guard can't see inside {getattr(item, '__name__', type(item).__name__)}, so it is "
        "left unguarded. If it calls a judge, guard that, or a Runnable around it with answer_key=."
    )
    if arguments.options.get("strict"):
        raise GuardError(gap)
    warnings.warn(f"cfe-guard: {gap}", GuardWarning, stacklevel=4)
    return item
