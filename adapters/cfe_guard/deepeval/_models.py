"""One request to a DeepEval model, and all that can be learnt about its reply."""

import copy
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from cfe_guard import Prompt
from cfe_guard._base import Effect, Steps
from cfe_guard._kit import class_names, http_reply, without_limits
from cfe_guard._replies import Listener, reply_in
from cfe_guard.adapter import Reply
from cfe_guard.deepeval._private import disarm, http_clients, raise_token_limit
from deepeval.metrics.utils import initialize_model
from deepeval.models import DeepEvalBaseLLM

# The costs of the guard's own prompts in this evaluation. One checker serves many at once.
OWN_COSTS: ContextVar[list[Any]] = ContextVar("cfe_guard_deepeval_costs")
_REQUEST: ContextVar["Request | None"] = ContextVar("cfe_guard_deepeval_request", default=None)


def split(result: Any) -> tuple[Any, Any]:
    """A reply and its cost. Only DeepEval's own models must return both."""
    return result if isinstance(result, tuple) and len(result) == 2 else (result, None)


class Request:
    """A model's `generate` drops the stop reason and the raw text, so this listens to its client.

    Attributes:
        heard: The provider's last response. `None` if it gave none, or if its client is unknown.
    """

    def __init__(self, model: DeepEvalBaseLLM) -> None:
        self.heard: Reply | None = None
        self._responses: list[Any] = []
        self._model = self._original = model
        if _is_native(model):
            self._model = copy.copy(model)
            vars(self._model)["load_model"] = self._load_model
        else:
            _listen_to(model)

    def _load_model(self, *args: Any, **kwargs: Any) -> Any:
        client = self._original.load_model(*args, **kwargs)
        return client if _listen_to(client) else Listener(client, self._responses)

    def sending(self, name: str, *args: Any, **kwargs: Any) -> Steps[Any]:
        token = _REQUEST.set(self)
        try:
            return (yield Effect.of(self._model, name, f"a_{name}", *args, **kwargs))
        finally:
            _REQUEST.reset(token)
            if self._responses:
                self.heard = reply_in(self._responses[-1])

    def reply(self, result: Any) -> Reply:
        """`result` is what the model returned."""
        said, cost = split(result)
        is_copy = self._model is not self._original
        if is_copy:  # which may have learnt something, such as that its server takes no schema
            vars(self._original).update({k: v for k, v in vars(self._model).items() if v is True})
        is_parsed = isinstance(said, BaseModel) and not hasattr(said, "choices")
        own = reply_in(said, said.model_dump_json() if is_parsed else said)
        reply = self.heard or own
        if own.text and not (is_copy and reply.text):
            # A custom model may tidy its reply, or get one elsewhere when its first client fails.
            is_rescued = reply.stop_reason == "error" and not reply.text
            reply = own if is_rescued else replace(reply, text=own.text)
        counted: dict[str, Any] = {
            name: getattr(cost, name, 0) for name in ("input_tokens", "output_tokens")
        }
        return replace(reply, **{name: count for name, count in counted.items() if count})


def _is_native(model: DeepEvalBaseLLM) -> bool:
    return type(model).generate.__module__.startswith("deepeval.models.llms.")


def _listen_to(holder: object) -> bool:
    """Add a response hook to each OpenAI client. It does nothing outside a `Request`."""
    clients = list(http_clients(holder))
    for client in clients:
        hook = _ahear if hasattr(client, "aclose") else _hear
        if hook not in (hooks := client.event_hooks["response"]):
            hooks.append(hook)
    return bool(clients)


def _awaiting(response: Any) -> Request | None:
    """The request that this is a completion for. A stream is left for its own reader."""
    if not ((request := _REQUEST.get()) and response.url.path.endswith("/chat/completions")):
        return None
    request.heard = None
    is_stream = "event-stream" in response.headers.get("content-type", "")
    return request if response.status_code == 200 and not is_stream else None


def _hear(response: Any) -> None:
    if request := _awaiting(response):
        response.read()
        request.heard = http_reply(response)


async def _ahear(response: Any) -> None:
    if request := _awaiting(response):
        await response.aread()
        request.heard = http_reply(response)


class Text(BaseModel):
    """A free reply, for a custom model that can't be called without a schema."""

    text: str


class Checker:
    """A DeepEval model that answers the guard's own prompts. It has no system role."""

    def __init__(self, model: DeepEvalBaseLLM | str) -> None:
        self._model: Any = initialize_model(model)[0] if isinstance(model, str) else model
        settings = vars(self._model)
        # A custom model's own code may need its settings, so only those of DeepEval's are changed.
        if class_names(self._model, "deepeval.models.llms."):
            names = settings.keys() & {"generation_kwargs", "kwargs"}
            self._model = copy.copy(self._model)
            vars(self._model).update({name: without_limits(settings[name] or {}) for name in names})
            raise_token_limit(self._model)

    @property
    def fingerprint(self) -> str:
        return str(self._model.get_model_name())

    def ask(self, prompt: Prompt) -> Steps[Reply]:
        # Metrics always pass a schema, so a custom model may not work without one.
        for given in ({}, {"schema": Text}):
            request = Request(self._model)
            try:
                result = yield from request.sending("generate", disarm(str(prompt)), **given)
            except (TypeError, LookupError, AttributeError, ValueError) as error:
                if request.heard and not request.heard.text:  # which says why there is no reply
                    return request.heard
                if not isinstance(error, TypeError | AttributeError):
                    raise
                continue
            said, cost = split(result)
            OWN_COSTS.get([]).append(cost)
            return request.reply((said.text if isinstance(said, Text) else said, cost))
        raise NotImplementedError
