"""The point where a metric's prompts reach its model, and the replies come back."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from cfe_guard._replies import after_reasoning
from cfe_guard.adapter import Call
from cfe_guard.deepeval._markers import disarm
from cfe_guard.deepeval._replies import is_parse_error, is_readable, load
from deepeval.metrics.g_eval.schema import ReasonScore
from deepeval.models import AmazonBedrockModel, DeepEvalBaseLLM, LocalModel, OpenAIModel

_METHODS = ("generate", "generate_with_schema", "generate_raw_response")


def split(result: Any) -> tuple[Any, Any]:
    """A reply and its cost. Only DeepEval's own models must return both."""
    return result if isinstance(result, tuple) and len(result) == 2 else (result, None)


def tokens(cost: object) -> dict[str, int]:
    return {name: getattr(cost, name, None) or 0 for name in ("input_tokens", "output_tokens")}


def _only_parses(model: DeepEvalBaseLLM) -> bool:
    """Whether the model sends the same request with a schema as without.

    Such a model is asked for text, or its parser would trip over reasoning and hide a quotation.
    """
    if type(model) is OpenAIModel:
        return not (model.supports_structured_outputs() or model.supports_json_mode())
    return type(model) in (LocalModel, AmazonBedrockModel)


@dataclass
class _Request:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    prompt: str
    schema: type[BaseModel] | None
    """Set when it is one of DeepEval's own."""
    steps_key: str | None
    """Set when it asks for GEval's steps, which don't depend on the test case."""


class Tap:
    """Hardens, reports and checks the model calls of one run.

    Attributes:
        unreadable: The first reply that lacked what it was asked for.
        failures: What the models raised, apart from parse errors.
    """

    def __init__(
        self, call: Call, steps: dict[str, Any], *, any_items: bool, has_g_eval: bool
    ) -> None:
        self._call = call
        self._steps = steps
        self._any_items = any_items
        self._has_g_eval = has_g_eval
        self._refused: set[str] = set()
        self.replied = False
        self.unreadable: str | None = None
        self.failures: list[Exception] = []

    def attach(self, model: DeepEvalBaseLLM) -> DeepEvalBaseLLM:
        """A copy of the same class, since DeepEval reads cost and log-probabilities by class.

        Its methods call the original's, so one that calls another is still one model call.
        """
        tapped = copy.copy(model)
        for name in _METHODS:
            if method := getattr(model, name, None):
                setattr(tapped, name, self._sync(model, name, method))
            if method := getattr(model, f"a_{name}", None):
                setattr(tapped, f"a_{name}", self._async(model, name, method))
        return tapped

    def _sync(self, model: DeepEvalBaseLLM, name: str, method: Any) -> Callable[..., Any]:
        def generate(*args: Any, **kwargs: Any) -> Any:
            request = self._request(model, name, args, kwargs)
            if request.steps_key in self._steps:
                return self._steps[request.steps_key]
            with self._sending(request):
                result = method(*request.args, **request.kwargs)
            return self._receive(request, result)

        return generate

    def _async(self, model: DeepEvalBaseLLM, name: str, method: Any) -> Callable[..., Any]:
        async def a_generate(*args: Any, **kwargs: Any) -> Any:
            request = self._request(model, name, args, kwargs)
            if request.steps_key in self._steps:
                return self._steps[request.steps_key]
            with self._sending(request):
                result = await method(*request.args, **request.kwargs)
            return self._receive(request, result)

        return a_generate

    def _request(
        self, model: DeepEvalBaseLLM, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> _Request:
        given = args[0] if args else kwargs.get("prompt")
        prompt = disarm(self._call.frame(given)) if isinstance(given, str) else given
        if args:
            args = (prompt, *args[1:])
        elif "prompt" in kwargs:
            kwargs["prompt"] = prompt
        schema = kwargs.get("schema") if name == "generate_with_schema" else None
        if not getattr(schema, "__module__", "").startswith("deepeval.metrics."):
            # GEval asks for log-probabilities with no schema. A custom metric reads its own.
            schema = ReasonScore if name == "generate_raw_response" and self._has_g_eval else None
        elif _only_parses(model):
            del kwargs["schema"]
        is_steps = schema is not None and schema.__name__ == "Steps"
        return _Request(args, kwargs, str(prompt), schema, str(prompt) if is_steps else None)

    @contextmanager
    def _sending(self, request: _Request) -> Iterator[None]:
        if request.prompt not in self._refused:
            self._call.sent(request.prompt)
        try:
            yield
        except Exception as error:
            if is_parse_error(error):
                self._note_unreadable(str(error))
            else:
                self.failures.append(error)
            # Metrics answer these by sending the same prompt another way.
            if isinstance(error, TypeError | AttributeError):
                self._refused.add(request.prompt)
            raise

    def _receive(self, request: _Request, result: Any) -> Any:
        reply, cost = split(result)
        message = reply.choices[0].message if getattr(reply, "choices", None) else None
        said = reply if message is None else message.content
        text = said.model_dump_json() if isinstance(said, BaseModel) else str(said or "")
        self._call.received(text, **tokens(cost))
        self.replied = True
        if isinstance(said, str) and (final := after_reasoning(said)) != said.strip():
            said = final
            if message is None:
                reply = final
            else:
                message.content = final
        is_pair = isinstance(result, tuple) and len(result) == 2
        if request.schema and not is_readable(
            load(said), request.schema, any_items=self._any_items
        ):
            self._note_unreadable(text or "(an empty reply)")
        elif request.steps_key:
            # The first steps to arrive serve every run, at no further cost.
            first = self._steps.setdefault(request.steps_key, (reply, 0.0) if is_pair else reply)
            reply = split(first)[0]
        return (reply, cost) if is_pair else reply

    def _note_unreadable(self, reply: str) -> None:
        self.unreadable = self.unreadable or reply
