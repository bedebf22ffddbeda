"""The models inside an evaluator: finding one to ask, and standing in front of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel, BaseLanguageModel
from langchain_core.messages import convert_to_messages
from langchain_core.prompt_values import ChatPromptValue, PromptValue, StringPromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from pydantic import BaseModel

from cfe_guard import Prompt
from cfe_guard.adapter import Asker, Effect, Reply, Steps, adrive, drive
from cfe_guard.langchain._private import CHILDREN, classic_names
from cfe_guard.langchain._traffic import TRAFFIC, as_reply, text_of

AnyRunnable = Runnable[Any, Any]
# Arguments that shape a verdict, and would spoil a reply in plain text.
_REPLY_FORMATS = frozenset(
    {"tools", "tool_choice", "parallel_tool_calls", "response_format", "format"}
    | {"stop", "logit_bias", "max_tokens", "max_completion_tokens"}
)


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
    if isinstance(model, RunnableWithFallbacks):
        first, *rest = map(_for_plain_text, model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": rest})
    name = "kwargs" if isinstance(model, RunnableBindingBase) else "model_kwargs"
    if not (isinstance(model, BaseModel) and (bound := getattr(model, name, None)) is not None):
        return model
    # Structured output has other arguments with each provider, and this one with all of them.
    spoils = bound if "ls_structured_output_format" in bound else _REPLY_FORMATS
    update = {name: {key: item for key, item in bound.items() if key not in spoils}}
    if isinstance(model, RunnableBindingBase):
        update["bound"] = _for_plain_text(model.bound)
    return model.model_copy(update=update)


@dataclass(frozen=True)
class Checker(Asker):
    """A model that answers the guard's own prompts."""

    model: AnyRunnable
    has_system_role: bool
    config: RunnableConfig | None = None

    @property
    def fingerprint(self) -> str:
        model = model_under(self.model) or self.model
        return f"{model.get_name()} {getattr(model, 'model_name', getattr(model, 'model', ''))}"

    def asking(self, prompt: Prompt) -> Steps[Reply]:
        sent: PromptValue = StringPromptValue(text=str(prompt))
        if self.has_system_role:
            sent = ChatPromptValue(messages=convert_to_messages(prompt.messages))
        return as_reply((yield invoking(self.model, sent, self.config)))


class Tap(AnyRunnable):
    """Stands in front of a model, to prepare its prompts and to report what no callback does."""

    def __init__(self, model: AnyRunnable) -> None:
        self.model = model

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return drive(relay(partial(invoking, self.model, config=config, **kwargs), input))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await adrive(relay(partial(invoking, self.model, config=config, **kwargs), input))


def invoking(runnable: Any, input: Any, config: RunnableConfig | None, **kwargs: Any) -> Effect:
    invoke, ainvoke = partial(runnable.invoke, **kwargs), partial(runnable.ainvoke, **kwargs)
    return Effect(invoke, ainvoke, (input, config))


def relay(send: Callable[[Any], Effect], prompt: Any) -> Steps[Any]:
    """One call. A cached text model, a function in a model's place and a client are all silent."""
    if (traffic := TRAFFIC.get()) is None:
        return (yield send(prompt))
    prompt, heard, failure = traffic.prepared(prompt), len(traffic.prompts), None
    try:
        output = yield send(prompt)
    except Exception as error:
        failure = error
    if len(traffic.prompts) == heard:
        messages = convert_to_messages([prompt] if isinstance(prompt, str) else prompt)
        traffic.on_llm_start(None, [text_of(messages)], run_id=(run_id := uuid4()))
        if failure:
            traffic.on_llm_error(failure, run_id=run_id)
        else:
            traffic.on_llm_end(output, run_id=run_id)
    if failure:
        raise failure
    return output


def tapped(value: Any, every_model: bool) -> Any:
    """A copy with a `Tap` on each model in sight, or only on those that may raise no callback.

    Only LangChain's own containers are opened: other code may need more of a model than `invoke`.
    """
    if model := model_under(value):
        return Tap(value) if every_model or not isinstance(model, BaseChatModel) else value
    if isinstance(value, list | tuple):
        return type(value)(tapped(item, every_model) for item in value)
    if isinstance(value, dict):
        return {key: tapped(item, every_model) for key, item in value.items()}
    if "LLMChain" in (names := classic_names(value)):
        is_model = model_under(value.llm) or isinstance(value.llm, Tap)
        llm = tapped(value.llm, every_model) if is_model else Tap(value.llm)
        return value.model_copy(update={"llm": llm})
    is_core = type(value).__module__.startswith("langchain_core.runnables.")
    if not (isinstance(value, BaseModel) and (is_core or "TrajectoryEvalChain" in names)):
        return value
    children = {key: item for key, item in vars(value).items() if key in CHILDREN}
    return value.model_copy(update=tapped(children, every_model))
