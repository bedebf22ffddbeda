"""One request to a DeepEval model, and all that can be learnt about its reply."""

import copy
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from cfe_guard import Prompt
from cfe_guard.adapter import Asker, Effect, Listener, Reply, Steps, reply_in
from cfe_guard.deepeval._private import disarm
from deepeval.metrics.utils import initialize_model
from deepeval.models import DeepEvalBaseLLM

# The costs of the guard's own prompts in this evaluation. One checker serves many at once.
OWN_COSTS: ContextVar[list[Any]] = ContextVar("cfe_guard_deepeval_costs")


def split(result: Any) -> tuple[Any, Any]:
    """A reply and its cost. Only DeepEval's own models must return both."""
    return result if isinstance(result, tuple) and len(result) == 2 else (result, None)


class Request:
    """DeepEval's own model classes drop the stop reason and the raw text, so this listens in."""

    def __init__(self, model: DeepEvalBaseLLM) -> None:
        self.responses: list[Any] = []
        self._model = self._original = model
        if type(model).generate.__module__.startswith("deepeval.models.llms."):
            self._model = copy.copy(model)
            vars(self._model)["load_model"] = lambda *args, **kwargs: Listener(
                model.load_model(*args, **kwargs), self.responses
            )

    def send(self, name: str, *args: Any, **kwargs: Any) -> Effect:
        return Effect.of(self._model, name, f"a_{name}", *args, **kwargs)

    def reply(self, result: Any) -> Reply:
        said, cost = split(result)
        if self._model is not self._original:
            # The copy may have learnt something, such as that its server takes no schema.
            vars(self._original).update({k: v for k, v in vars(self._model).items() if v is True})
        elif isinstance(said, str) and cost is None:
            return Reply(said)
        is_parsed = isinstance(said, BaseModel) and not hasattr(said, "choices")
        text = said.model_dump_json() if is_parsed else said
        reply = reply_in(self.responses[-1] if self.responses else said, text)
        counted: dict[str, Any] = {
            name: getattr(cost, name, 0) for name in ("input_tokens", "output_tokens")
        }
        return replace(reply, **{name: count for name, count in counted.items() if count})


class Text(BaseModel):
    """A free reply, for a custom model that can't be called without a schema."""

    text: str


class Checker(Asker):
    """A DeepEval model that answers the guard's own prompts. It has no system role."""

    def __init__(self, model: DeepEvalBaseLLM | str) -> None:
        self._model: Any = initialize_model(model)[0] if isinstance(model, str) else model

    @property
    def fingerprint(self) -> str:
        return str(self._model.get_model_name())

    def asking(self, prompt: Prompt) -> Steps[Reply]:
        # Metrics always pass a schema, so a custom model may not work without one.
        for given in ({}, {"schema": Text}):
            with suppress(TypeError, AttributeError):
                request = Request(self._model)
                said, cost = split((yield request.send("generate", disarm(str(prompt)), **given)))
                OWN_COSTS.get([]).append(cost)
                return request.reply((said.text if isinstance(said, Text) else said, cost))
        raise NotImplementedError
