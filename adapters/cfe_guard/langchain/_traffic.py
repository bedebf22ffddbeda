"""Watching an evaluator's models: through LangChain's callbacks, or from in front of the model."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.tracers.context import register_configure_hook
from pydantic import BaseModel, ValidationError

from cfe_guard._base import Effect, Steps, as_function, map_text
from cfe_guard._kit import Traffic, http_reply, text_of
from cfe_guard.adapter import Reply
from cfe_guard.langchain._models import AnyRunnable, as_reply, invoking, model_under
from cfe_guard.langchain._private import CHILDREN, classic_names

TRAFFIC: ContextVar["Callbacks | None"] = ContextVar("cfe_guard_traffic", default=None)
register_configure_hook(TRAFFIC, inheritable=False)


class Callbacks(Traffic, BaseCallbackHandler):
    """Hears of each model call of one run, wherever in the evaluator it is made."""

    run_inline = raise_error = ignore_chain = True
    has_system_role = False

    def __init__(self) -> None:
        super().__init__()
        self.prompts: dict[UUID, str] = {}

    def prepared(self, prompt: Any) -> Any:
        """What to send in place of this prompt."""
        return prompt

    def on_chat_model_start(self, serialized: Any, messages: Any, **kwargs: Any) -> None:
        self.has_system_role |= any(message.type == "system" for message in messages[0])
        self.prompts[kwargs["run_id"]] = text_of(messages[0])

    def on_llm_start(self, serialized: Any, prompts: list[str], **kwargs: Any) -> None:
        self.prompts[kwargs["run_id"]] = prompts[0]

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> None:
        # A client that parses structured output raises over a reply as it does over an outage.
        prompt, response = self.prompts.get(kwargs["run_id"], ""), getattr(error, "response", None)
        is_completion = str(getattr(response, "url", "")).split("?")[0].endswith("/completions")
        if is_completion and getattr(response, "status_code", None) == 200:
            self.add(prompt, http_reply(response))
        else:
            self.add(prompt, error)
        if isinstance(error, ValidationError):
            self.unparsed(error)

    def on_llm_end(self, response: Any, **kwargs: Any) -> None:
        self.add(self.prompts.get(kwargs["run_id"], ""), as_reply(response))


class Tap(AnyRunnable):
    """Stands in front of a model, to prepare its prompts and to report what no callback does."""

    def __init__(self, model: AnyRunnable) -> None:
        self.model = model

    def _relayed(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return relay(partial(invoking, self.model, config=config, **kwargs), input)

    invoke, ainvoke = as_function(_relayed, False), as_function(_relayed, True)


def relay(
    send: Callable[[Any], Effect], prompt: Any, read: Callable[[Any], Reply] = as_reply
) -> Steps[Any]:
    """One call. A cached text model, a function in a model's place and a client are all silent."""
    if (traffic := TRAFFIC.get()) is None:
        return (yield send(prompt))
    prompt = traffic.prepared(prompt)
    text = text_of(convert_to_messages([prompt] if isinstance(prompt, str) else prompt))
    return (yield from traffic.making(send(prompt), text, read))


def tapped(value: Any, every_model: bool) -> Any:
    """A copy with a `Tap` on each model in sight, or only on those that may raise no callback.

    Only LangChain's own containers are opened: other code may need more of a model than `invoke`.
    """
    if model := model_under(value):
        return Tap(value) if every_model or not isinstance(model, BaseChatModel) else value
    if isinstance(value, list | tuple | dict):
        return map_text(value, str, lambda v: None if v is value else tapped(v, every_model))
    if "LLMChain" in (names := classic_names(value)):
        is_model = model_under(value.llm) or isinstance(value.llm, Tap)
        llm = tapped(value.llm, every_model) if is_model else Tap(value.llm)
        return value.model_copy(update={"llm": llm})
    is_core = type(value).__module__.startswith("langchain_core.runnables.")
    if not (isinstance(value, BaseModel) and (is_core or "TrajectoryEvalChain" in names)):
        return value
    children = {key: item for key, item in vars(value).items() if key in CHILDREN}
    return value.model_copy(update=tapped(children, every_model))
