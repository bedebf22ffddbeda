"""Reaching a model that is in sight: a copy of the evaluator gets a stand-in for it."""

from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, Generation, LLMResult
from langchain_core.prompt_values import ChatPromptValue, PromptValue, StringPromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.runnables.utils import ConfigurableFieldSpec
from pydantic import BaseModel

from cfe_guard._base import wordset
from cfe_guard.langchain._listener import LISTENER
from cfe_guard.langchain._traffic import TRAFFIC, Traffic, as_reply, hardened, text_of

AnyRunnable = Runnable[Any, Any]
_CHILDREN = wordset("first middle last bound steps__ mapper runnable fallbacks branches default")
_REPLY_FORMATS = frozenset({"tools", "response_format", "ls_structured_output_format"})


class Tap(BaseLanguageModel[Any]):
    """Hardens each prompt on its way to the model, and reports the exchange."""

    model: Any

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return list(self.model.config_specs)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        if (traffic := TRAFFIC.get()) is None:
            return self.model.invoke(input, config, **kwargs)
        prompt, text = _send(traffic, input)
        token = LISTENER.set(None)
        try:
            output = self.model.invoke(prompt, config, **kwargs)
        finally:
            LISTENER.reset(token)
        traffic.received(text, as_reply(output))
        return output

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        if (traffic := TRAFFIC.get()) is None:
            return await self.model.ainvoke(input, config, **kwargs)
        prompt, text = _send(traffic, input)
        token = LISTENER.set(None)
        try:
            output = await self.model.ainvoke(prompt, config, **kwargs)
        finally:
            LISTENER.reset(token)
        traffic.received(text, as_reply(output))
        return output

    def generate_prompt(
        self, prompts: list[PromptValue], stop: Any = None, callbacks: Any = None, **kwargs: Any
    ) -> LLMResult:
        config = RunnableConfig(callbacks=callbacks)
        return _result([self.invoke(p, config, stop=stop, **kwargs) for p in prompts])

    async def agenerate_prompt(
        self, prompts: list[PromptValue], stop: Any = None, callbacks: Any = None, **kwargs: Any
    ) -> LLMResult:
        config = RunnableConfig(callbacks=callbacks)
        return _result([await self.ainvoke(p, config, stop=stop, **kwargs) for p in prompts])


def _send(traffic: Traffic, prompt: Any) -> tuple[Any, str]:
    """The hardened prompt in the type that it came in, and its text."""
    if isinstance(prompt, str):
        prompt = text = traffic.call.frame(prompt)
    elif isinstance(prompt, StringPromptValue):
        text = traffic.call.frame(prompt.text)
        prompt = StringPromptValue(text=text)
    else:
        is_value = isinstance(prompt, PromptValue)
        given = prompt.to_messages() if is_value else prompt
        given = [given] if isinstance(given, BaseMessage) else convert_to_messages(given)
        messages = hardened(traffic.call, given)
        prompt = ChatPromptValue(messages=messages) if is_value else messages
        text = text_of(messages)
    traffic.sent(text)
    return prompt, text


def _result(outputs: list[Any]) -> LLMResult:
    return LLMResult(
        generations=[
            [ChatGeneration(message=out) if isinstance(out, BaseMessage) else Generation(text=out)]
            for out in outputs
        ]
    )


def is_model(value: Any) -> bool:
    """A language model, perhaps with arguments, retries, fallbacks or options attached."""
    if isinstance(value, RunnableBindingBase):
        return is_model(value.bound)
    if isinstance(value, RunnableWithFallbacks):
        return is_model(value.runnable)
    if isinstance(value, DynamicRunnable):
        return is_model(value.default)
    return isinstance(value, BaseLanguageModel)


def for_plain_text(model: AnyRunnable) -> AnyRunnable:
    """The model without the reply format that its evaluator bound to it."""
    while isinstance(model, RunnableBindingBase) and not _REPLY_FORMATS.isdisjoint(model.kwargs):
        model = model.bound
    return model


def classic_names(value: Any) -> set[str]:
    """The value's classes that come from langchain-classic, which needn't be installed."""
    kinds = type(value).__mro__
    return {kind.__name__ for kind in kinds if kind.__module__.startswith("langchain_classic.")}


def tapped(value: Any, found: Callable[[AnyRunnable], None]) -> Any:
    """A copy with a `Tap` for each model in sight, which is also passed to `found`.

    Only LangChain's own containers are opened: other code may need more of a model than `invoke`.
    """
    if is_model(value):
        found(value)
        return _tap(value)
    if isinstance(value, list | tuple):
        return type(value)(tapped(item, found) for item in value)
    if isinstance(value, dict):
        return {key: tapped(item, found) for key, item in value.items()}
    if not (isinstance(value, BaseModel) and isinstance(value, Runnable)):
        return value
    names = classic_names(value)
    if "LLMChain" in names:
        found(model := vars(value)["llm"])
        return value.model_copy(update={"llm": _tap(model)})
    if "TrajectoryEvalChain" in names:
        keys = ["eval_chain"]
    elif type(value).__module__.startswith("langchain_core.runnables."):
        keys = [key for key in vars(value) if key in _CHILDREN]
    else:
        return value
    return value.model_copy(update={key: tapped(vars(value)[key], found) for key in keys})


def _tap(model: AnyRunnable) -> Tap:
    return model if isinstance(model, Tap) else Tap(model=model)
