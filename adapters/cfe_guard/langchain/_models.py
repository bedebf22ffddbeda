"""The models inside an evaluator: finding one, asking it, and reading what it returns."""

import json
from dataclasses import dataclass
from itertools import chain
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from langchain_core.prompt_values import ChatPromptValue, PromptValue, StringPromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable

from cfe_guard import Prompt
from cfe_guard._base import Effect, Steps
from cfe_guard._kit import completion_reply, without_limits
from cfe_guard.adapter import Reply
from cfe_guard.langchain._private import classic_names

AnyRunnable = Runnable[Any, Any]
# Providers' names for the reason why a reply ended.
_STOP_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
# The fields in which a model keeps further arguments for its provider.
_ARGUMENTS = ("model_kwargs", "extra_body", "generation_config", "pipeline_kwargs")


def model_under(value: Any) -> BaseLanguageModel[Any] | None:
    """The value as a model, less any arguments, retries, fallbacks or options attached to it."""
    if isinstance(value, RunnableBindingBase):
        return model_under(value.bound)
    if isinstance(value, RunnableWithFallbacks):
        return model_under(value.runnable)
    if isinstance(value, DynamicRunnable):
        return model_under(value.default)
    return value if isinstance(value, BaseLanguageModel) else None


def model_in(evaluator: Any) -> Any:
    """The evaluator's last model that is in sight, even from inside one of its functions."""
    pending, seen = [evaluator], set()
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        if "LLMChain" in classic_names(value) or model_under(value):
            return _for_plain_text(value if model_under(value) else value.llm)
        if isinstance(value, RunnableLambda):
            pending += value.deps
        elif isinstance(value, list | tuple | dict):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, Runnable) or classic_names(value):
            pending += [item for key, item in vars(value).items() if key != "fallbacks"]
    return None


def _for_plain_text(model: Any) -> Any:
    """A copy without the limits and formats that were set for a verdict."""
    if isinstance(model, RunnableWithFallbacks):
        first, *rest = map(_for_plain_text, model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": rest})
    if isinstance(model, DynamicRunnable):
        return model.model_copy(update={"default": _for_plain_text(model.default)})
    if isinstance(model, RunnableBindingBase):
        # Structured output has other arguments with each provider, and this one with all of them.
        kept = {} if "ls_structured_output_format" in model.kwargs else without_limits(model.kwargs)
        return model.model_copy(update={"kwargs": kept, "bound": _for_plain_text(model.bound)})
    if not isinstance(model, BaseLanguageModel):
        return model
    own, fields = vars(model), type(model).model_fields
    update = without_limits({name: own[name] for name in _ARGUMENTS if own.get(name)})
    for name in fields.keys() - without_limits(fields):
        if not fields[name].is_required():
            update[name] = fields[name].get_default(call_default_factory=True)
    if "Anthropic" in type(model).__name__ and own.get("max_tokens"):  # its API needs a limit
        update["max_tokens"] = max(own["max_tokens"], 1024)
    return model.model_copy(update=update)


@dataclass(frozen=True)
class Checker:
    """A model that answers the guard's own prompts."""

    model: AnyRunnable
    has_system_role: bool
    config: RunnableConfig | None = None

    @property
    def fingerprint(self) -> str:
        model = model_under(self.model) or self.model
        return f"{model.get_name()} {getattr(model, 'model_name', getattr(model, 'model', ''))}"

    def ask(self, prompt: Prompt) -> Steps[Reply]:
        sent: PromptValue = StringPromptValue(text=str(prompt))
        if self.has_system_role:
            sent = ChatPromptValue(messages=convert_to_messages(prompt.messages))
        return as_reply((yield invoking(self.model, sent, self.config)))


def invoking(runnable: Any, input: Any, config: RunnableConfig | None, **kwargs: Any) -> Effect:
    return Effect.of(runnable, "invoke", "ainvoke", input, config, **kwargs)


def as_reply(output: Any) -> Reply:
    """From what a LangChain model returns or reports, or from an OpenAI client's response."""
    if isinstance(output, Reply):
        return output
    info: dict[str, Any] = {}
    if isinstance(output, LLMResult):
        if (first := next(chain.from_iterable(output.generations), None)) is None:
            return Reply("", stop_reason="error")
        info = first.generation_info or {}
        output = getattr(first, "message", None) or first.text
    elif hasattr(output, "choices"):
        return completion_reply(output)
    info = info | getattr(output, "response_metadata", {})
    stop = next(filter(None, map(info.get, _STOP_KEYS)), None)
    stop = stop or (info.get("incomplete_details") or {}).get("reason")
    if not isinstance(output, BaseMessage):
        return Reply(str(output), stop_reason=stop)
    calls, usage = getattr(output, "tool_calls", ()), getattr(output, "usage_metadata", None) or {}
    said = json.dumps(calls[0]["args"], default=str, ensure_ascii=False) if calls else output.text
    return Reply(
        str(said),
        input_tokens=usage.get("input_tokens", 0),
        output_tokens=usage.get("output_tokens", 0),
        stop_reason="refusal" if output.additional_kwargs.get("refusal") else stop,
    )
