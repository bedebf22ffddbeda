"""Every use of a name that a host keeps private. `test_private.py` fails when one changes."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from cfe_guard._kit import class_names
from deepeval.test_case import llm_test_case
from deepeval.test_run import global_test_run_manager

TRACE = "_trace_dict"
FILE_MARKER = re.compile(r"\[(DEEPEVAL:(?:IMAGE|PDF):)(?=([^\]\n]{1,256})\]|)")
"""`[DEEPEVAL:IMAGE:path]` in a prompt sends that file to the judge."""


def disarm(text: str) -> str:
    """Break every marker but those of the `MLLMImage` objects that the user's own code made."""
    return FILE_MARKER.sub(lambda m: m[0] if m[2] and is_attached(m[2]) else f"⟦{m[1]}", text)


def is_attached(image_id: str) -> bool:
    """Whether code made this image. One that DeepEval loaded from a marker is named by its path."""
    image = llm_test_case._MLLM_IMAGE_REGISTRY.get(image_id)
    return image is not None and image.url != image_id


def http_clients(holder: object, depth: int = 3) -> Iterator[Any]:
    """The HTTP clients under OpenAI's clients, in a model's attributes or in a model it wraps."""
    if "BaseClient" in class_names(holder, "openai."):
        if hasattr(client := getattr(holder, "_client", None), "event_hooks"):
            yield client
    elif depth:
        for value in list(getattr(holder, "__dict__", {}).values()):
            yield from http_clients(value, depth - 1)


def raise_token_limit(model: Any) -> None:
    """Anthropic's API needs a limit, which `AnthropicModel` keeps apart from its other settings."""
    if limit := vars(model).get("_max_tokens"):
        model._max_tokens = max(limit, 1024)


def fields_of(part: object) -> frozenset[str]:
    """The test case's fields that a metric or a DAG node requires, if it says."""
    for name in ("evaluation_params", "_required_params", "_required_test_case_params"):
        if isinstance(params := getattr(part, name, None), list | tuple | set) and params:
            return frozenset(str(getattr(param, "value", param)) for param in params)
    return frozenset()


def _wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Have `wrapper(method, ...)` stand for one object's method, if it has that method."""
    if method := getattr(owner, name, None):
        vars(owner)[name] = partial(wrapper, method)


def around_templates(owner: object, wrapper: Callable[..., str]) -> None:
    """Call `wrapper(render, values)` for each prompt that a metric or a DAG node builds.

    `evaluation_template` would be the public way, but several metrics and all nodes bypass it.
    """
    _wrap(owner, "_get_prompt", lambda get, key, /, **values: wrapper(partial(get, key), values))


def filter_node_input(
    node: object, change_case: Callable[[Any], Any], change_output: Callable[[Any], Any]
) -> None:
    """Change what a DAG node shows its judge: the test case, and its parents' outputs."""

    def resolve_text(resolve: Any, test_case: Any, parents: Any, outputs: Any, **rest: Any) -> Any:
        changed = {parent: change_output(output) for parent, output in outputs.items()}
        return resolve(change_case(test_case), parents, changed, **rest)

    _wrap(node, "_resolve_text", resolve_text)


def on_child_metric(node: object, prepare: Callable[[Any], Any]) -> None:
    """Pass the metric that a verdict node builds whenever it hands over through `prepare`."""
    _wrap(node, "_build_child_metric", lambda build, parent: prepare(build(parent)))


def around_wrap_up(wrapper: Callable[..., Any]) -> None:
    """Call `wrapper(wrap_up, ...)` as each run ends.

    `on_test_run_end` holds one function, which may be the user's, and only the command calls it.
    """
    _wrap(global_test_run_manager, "wrap_up_test_run", wrapper)
