"""`guard`, and which guarded type each kind of evaluator gets."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Unpack

from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable

from cfe_guard._kit import guard_each, report_gap
from cfe_guard.adapter import Options
from cfe_guard.langchain._classic import guard_classic, method_of
from cfe_guard.langchain._function import GuardedFunction, is_plain_function
from cfe_guard.langchain._guarded import Guarded
from cfe_guard.langchain._models import model_in, model_under
from cfe_guard.langchain._openevals import GuardedJudge
from cfe_guard.langchain._private import classic_names, scorer_of, variable
from cfe_guard.langchain._runnable import GuardedRunnable

_SUPPORTED = (
    "guard() takes an LLM evaluator of langchain-classic, a judge from one of openevals' or "
    "agentevals' create_..._llm_as_judge functions, a LangSmith evaluator function of (inputs, "
    "outputs, reference_outputs), or a Runnable that takes a dict: the whole chain from prompt to "
    "verdict, with answer_key= and reference_key= to name its inputs."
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
        existing: An evaluator of langchain-classic, an openevals judge, a LangSmith evaluator
            function or a `Runnable` judge. A list gives a list, in which those with no judge are
            left as they are.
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
    given: dict[str, Any]
    given = {"answer_key": answer_key, "reference_key": reference_key, "keep_type": keep_type}
    given |= {"question_key": question_key, "context_key": context_key}
    given = {**given, "passed": passed, "fail_value": fail_value, **options}
    guard_one = partial(wrap, is_listed=isinstance(existing, list | tuple))
    return guard_each(existing, given, guard_one, _lacks_judge)


def wrap(existing: Any, given: dict[str, Any], *, is_listed: bool = False) -> Any:
    if isinstance(existing, Guarded):
        subject = existing._subject
        return existing._wrap(subject.original, subject.given_with(given))
    name = getattr(existing, "__qualname__", type(existing).__name__)
    if _lacks_judge(existing):
        raise TypeError(f"{name} calls no LLM, so it has no judge to guard. {_SUPPORTED}")
    if method_of(existing):
        return guard_classic(existing, given)
    if scorer_of(existing):
        return GuardedJudge(existing, given)
    if is_plain_function(existing) and not _is_packaged(existing):
        return GuardedFunction(existing, given)
    if is_evaluator(existing) and given.get("answer_key") is not None:
        return GuardedRunnable(existing, given)
    is_function = callable(existing) and not isinstance(existing, type)
    may_evaluate = is_function or is_evaluator(existing) or hasattr(existing, "evaluate_run")
    # The second is a judge from a release of openevals that is built in another way.
    if (is_listed and may_evaluate and not model_in(existing)) or _is_llm_judge(existing):
        gap = f"The guard can't see inside {name}, so it is left unguarded. {_SUPPORTED}"
        report_gap(gap, strict=given.get("strict"))
        return existing
    raise TypeError(f"Can't guard {name} as it is. {_SUPPORTED}")


def is_evaluator(obj: object) -> bool:
    is_part = model_under(obj) or isinstance(obj, BasePromptTemplate)
    is_supported = isinstance(obj, Runnable) or method_of(obj) or scorer_of(obj)
    return bool(is_supported and not is_part and not _lacks_judge(obj))


def _is_packaged(obj: Any) -> bool:
    """These take an answer apart in ways of their own, so they don't count as plain functions."""
    return str(getattr(obj, "__module__", "")).startswith(("openevals.", "agentevals."))


def _is_llm_judge(obj: Any) -> bool:
    return _is_packaged(obj) and obj.__module__.endswith(".llm")


def _lacks_judge(obj: Any) -> bool:
    module = str(getattr(obj, "__module__", ""))
    if method_of(obj) and module.startswith("langchain_classic."):
        return "LLMEvalChain" not in classic_names(obj)
    has_model = scorer_of(obj) or variable(obj, "judge") or variable(obj, "model")
    return _is_packaged(obj) and not (has_model or _is_llm_judge(obj))
