"""All that the adapter uses of its hosts beyond what they promise.

An openevals judge is a bare closure. It calls a `scorer`, which fills the prompt and asks the
model, and the guard goes between the two. The judge then extracts code once, and it
traces and logs one guarded score instead of one for each run.
"""

import copy
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from cfe_guard._kit import class_names

_SETTINGS = frozenset({"prompt", "judge", "model", "schema", "continuous", "choices"})
# The fields in which LangChain's containers keep other Runnables.
CHILDREN = frozenset(
    {"first", "middle", "last", "bound", "steps__", "mapper"}
    | {"runnable", "fallbacks", "branches", "default", "eval_chain"}
)


def _cells(function: Any) -> dict[str, CellType]:
    if not isinstance(function, FunctionType):
        return {}
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def variable(function: Any, name: str) -> Any:
    cell = _cells(function).get(name)
    return cell.cell_contents if cell else None


def scorer_of(judge: Any) -> Any:
    """The judge's scorer, or `None` if this is no LLM judge of openevals."""
    scorer = variable(judge, "scorer")
    is_openevals = getattr(scorer, "__module__", None) == "openevals.llm"
    return scorer if is_openevals and _cells(scorer).keys() >= _SETTINGS else None


def rebuilt(function: Any, **changes: Any) -> FunctionType:
    """A copy of the closure with some of its variables replaced."""
    cells = _cells(function) | {name: CellType(value) for name, value in changes.items()}
    new = FunctionType(function.__code__, function.__globals__, closure=tuple(cells.values()))
    new.__kwdefaults__ = function.__kwdefaults__
    return new


def as_prompt_text(scorer: Any, value: Any) -> str:
    """One of the scorer's three main values, as it writes them. It would change a dict in place."""
    return str(scorer.__globals__["_stringify_prompt_param"](copy.copy(value)))


def trajectory_writer(judge: Any) -> Callable[[Any], str] | None:
    """How a trajectory judge of openevals or agentevals turns messages into its prompt's text."""
    if not judge.__module__.endswith(".trajectory.llm"):
        return None
    write = judge.__globals__["_format_inputs"]
    return lambda messages: messages if isinstance(messages, str) else write(messages, None)[0]


def classic_names(value: Any) -> set[str]:
    """The value's classes that come from langchain-classic, which needn't be installed."""
    return set(class_names(value, "langchain_classic."))


def method_output(evaluator: Any, found: Any) -> Any:
    """What a classic evaluator's method would make of the entry that its `invoke` adds."""
    return evaluator._prepare_output({evaluator.output_key: copy.copy(found)})


def parses_with(evaluator: Any, parser: str) -> bool:
    """Whether a classic evaluator reads replies with this parser and no code of the user's."""
    prepare = getattr(type(evaluator), "_prepare_output", None)
    is_own = prepare is not None and not prepare.__module__.startswith("langchain_classic.")
    return type(getattr(evaluator, "output_parser", None)).__name__ == parser and not is_own
