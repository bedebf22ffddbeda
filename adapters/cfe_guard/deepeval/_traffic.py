"""The point where a metric's prompts reach its model, and the replies come back."""

import copy
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from pydantic import BaseModel

from cfe_guard import JudgeError
from cfe_guard._base import Steps, adrive, drive
from cfe_guard._kit import Changes, Traffic
from cfe_guard._replies import read_json
from cfe_guard.adapter import Call
from cfe_guard.deepeval import _private
from cfe_guard.deepeval._cases import TestCase
from cfe_guard.deepeval._known import row_of
from cfe_guard.deepeval._models import Request, split
from cfe_guard.deepeval._parts import NODES
from cfe_guard.deepeval._replies import is_readable, is_whole
from cfe_guard.deepeval._transcripts import graded_texts
from deepeval.errors import DeepEvalError
from deepeval.metrics.g_eval.schema import ReasonScore
from deepeval.models import DeepEvalBaseLLM

# By model, method and prompt: the result at no further cost, and the reply's JSON.
Memory: TypeAlias = dict[tuple[int, str, str], tuple[Any, Any]]


class ModelCall(NamedTuple):
    """One call of a model's method. `schema` is set when it is one of DeepEval's own."""

    model: DeepEvalBaseLLM
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    prompt: str
    schema: type[BaseModel] | None
    items: int | None

    @property
    def key(self) -> tuple[int, str, str]:
        return id(self.model), self.name, self.prompt


class MetricTraffic(Traffic):
    """Checks the model calls of one run. It changes no request and no reply.

    Attributes:
        unread: The keys of the exchanges that gave no readable reply.
        has_raised: Whether a model raised. A custom metric may then quote the provider's error.
        relay: Makes each exchange.
    """

    has_raised = _has_g_eval = False

    def __init__(self, call: Call, test_case: TestCase, memory: Memory) -> None:
        super().__init__()
        self.call, self.test_case, self.memory = call, test_case, memory
        self._items: dict[str, int] = {}
        self.unread: set[tuple[int, str, str]] = set()
        self.relay = self.exchange

    def attach(self, model: DeepEvalBaseLLM) -> DeepEvalBaseLLM:
        """A copy of the same class, since DeepEval reads cost and log-probabilities by class.

        Its methods call the original's, so one that calls another is still one model call.
        """
        watched = copy.copy(model)
        for name in ("generate", "generate_with_schema", "generate_raw_response"):
            for method, driver in ((name, drive), (f"a_{name}", adrive)):
                if hasattr(model, method):
                    vars(watched)[method] = partial(self._generate, driver, model, name)
        return watched

    def prepare(self, part: Any) -> Any:
        """Make a part of this run's copy of the metric tell what it expects of each reply."""
        if isinstance(part, NODES):
            _private.on_child_metric(part, self.prepare)
        elif (row := row_of(part)).items and not self.test_case.multimodal:
            _private.around_templates(part, partial(self._count_items, row.items))
        self._has_g_eval |= hasattr(part, "top_logprobs")
        return part

    def _count_items(self, name: str, render: Any, values: dict[str, Any]) -> Any:
        prompt, items = render(**values), values.get(name, vars(self.test_case).get(name))
        if isinstance(items, list):
            self._items[str(prompt)] = len(items)
        return prompt

    def _generate(self, driver: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
        given = args[0] if args else kwargs.get("prompt")
        prompt = _private.disarm(self.frame(given)) if isinstance(given, str) else given
        if args:
            args = (prompt, *args[1:])
        elif "prompt" in kwargs:
            kwargs["prompt"] = prompt
        schema = kwargs.get("schema") if name == "generate_with_schema" else None
        if not getattr(schema, "__module__", "").startswith("deepeval.metrics."):
            # GEval asks for log-probabilities with no schema. A custom metric reads its own.
            schema = ReasonScore if name == "generate_raw_response" and self._has_g_eval else None
        items = self._items.get(str(given))
        asked = ModelCall(model, name, args, kwargs, str(prompt), schema, items)
        return driver(self.relay(asked))

    def exchange(self, asked: ModelCall) -> Steps[Any]:
        if (known := self._recall(asked)) is not None:
            return known
        request = Request(asked.model)
        try:
            result = yield from request.sending(asked.name, *asked.args, **asked.kwargs)
        except Exception as error:
            self.has_raised = True
            self.add(asked.prompt, request.heard or error)
            is_bad_json = isinstance(error, DeepEvalError) and "invalid JSON" in str(error)
            self.unparsed(JudgeError(str(error)) if is_bad_json else error)
            if request.heard or isinstance(self.exchanges[-1].reply, JudgeError):
                self.unread.add(asked.key)
            raise
        self.add(asked.prompt, reply := request.reply(result))
        said, cost = split(result)
        said, is_pair = self.repaired(said), isinstance(result, tuple) and len(result) == 2
        if asked.schema:
            data = read_json(reply.text, answer="\n\n".join(graded_texts(self.call.case)))
            if not is_readable(data, asked.schema, asked.items, is_first=self.call.is_first):
                self.unreadable = self.unreadable or reply.text or "(an empty reply)"
                self.unread.add(asked.key)
            elif is_whole(reply):
                self.memory[asked.key] = (said, 0.0) if is_pair else said, data
            else:
                self.unread.add(asked.key)
        return (said, cost) if is_pair else said

    def frame(self, prompt: str) -> str:
        """What the model gets to read."""
        return prompt

    def repaired(self, said: Any) -> Any:
        """What the metric gets to read."""
        return said

    def tidy(self, metric: Any) -> None:
        """Called after the run."""

    def _recall(self, asked: ModelCall) -> Any:
        """A rerun takes the reply that the same request got earlier in this evaluation."""
        if self.call.is_first or asked.schema is None:
            return None
        if asked.schema.__name__ != "Truths":
            return self.memory.get(asked.key, [None])[0]
        # The answer has no say in what the context holds, so a planted fact just joins its truths.
        added = Changes(self.call).added_passages
        earlier = asked._replace(prompt=asked.prompt.replace("\n\n".join(["", *added]), ""))
        if (known := self.memory.get(earlier.key)) is None:
            return None
        added = [] if earlier.prompt == asked.prompt else added
        said = asked.schema.model_construct(truths=[*known[1]["truths"], *added])
        return (said, 0.0) if isinstance(known[0], tuple) else said
