"""LangSmith's plain evaluator function, of `inputs`, `outputs` and `reference_outputs`."""

import copy
import dis
import inspect
from functools import cached_property, partial
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda

from cfe_guard._base import Effect, Steps, adrive, drive, user_call
from cfe_guard.langchain._forms import FeedbackForm
from cfe_guard.langchain._guarded import Guarded
from cfe_guard.langchain._inputs import Slot, Values
from cfe_guard.langchain._judge import Graded
from cfe_guard.langchain._known import UNKNOWN
from cfe_guard.langchain._langsmith import SIDES, Feedback, Row, own_feedback
from cfe_guard.langchain._models import model_in
from cfe_guard.langchain._subject import Route, Subject


def is_plain_function(obj: Any) -> bool:
    """Whether LangSmith would call it with a row's outputs, and with nothing but the row."""
    if not callable(obj) or isinstance(obj, type | Runnable):
        return False
    try:
        parameters = inspect.signature(obj).parameters
    except ValueError:
        return False
    needed = {n for n, p in parameters.items() if p.default is p.empty and p.kind != p.VAR_KEYWORD}
    return "outputs" in parameters and needed <= set(Row._fields)


class _Function(Subject):
    may_hide_calls = True

    def __init__(self, original: Any, given: Values) -> None:
        super().__init__(original, given)
        self.name = getattr(original, "__name__", "score")
        self.is_async = inspect.iscoroutinefunction(original)
        self.signature = inspect.signature(original)
        self.describe(UNKNOWN, None, None if _reads(original, "reference_outputs") else False)
        slots = [
            Slot(key, role, field=self.keys.get(role))
            for role, key in SIDES.items()
            if key in self.signature.parameters
        ]
        self.route = Route(slots, FeedbackForm(self.passed), self._send)

    def _send(self, target: Any, values: Values, config: Any) -> Effect:
        bound = self.signature.bind_partial()
        # The function may change its dicts, and reruns need them as they came.
        bound.arguments.update({name: copy.copy(value) for name, value in values.items()})
        return user_call(partial(target, *bound.args, **bound.kwargs))

    @cached_property
    def model(self) -> Any:
        return model_in(RunnableLambda(inspect.unwrap(self.original)))

    def route_for(self, values: Values, kwargs: Values) -> Route:
        if (name := self.keys.get("context")) is None:
            return self.route
        sides = [key for key in ("outputs", *Row._fields) if name in (values.get(key) or ())]
        context = [Slot(key, "context", field=name) for key in sides[:1]]
        return self.route._replace(slots=[*self.route.slots, *context])

    def for_row(self, row: Row) -> tuple[Route, Values]:
        values = {k: v for k, v in row._asdict().items() if k in self.signature.parameters}
        return self.route_for(values, {}), values

    def values_for(self, case: Any) -> Values:
        values = super().values_for(case)
        return {key: {field or role: values[key]} for key, role, _, field in self.route.slots}

    def feedback(self, output: Any) -> list[Values]:
        return own_feedback(self.name, output)


def _reads(function: Any, name: str) -> bool:
    """Whether a function may use this parameter. Many list all three and leave one unread.

    A false reference changes nothing for such a function, and so would accuse every answer.
    """
    if name not in inspect.signature(function).parameters:
        return False
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or name not in code.co_varnames or {"locals", "vars"} & set(code.co_names):
        return True
    named = (step.argval for step in dis.get_instructions(code))
    return any(name in each if isinstance(each, tuple) else name == each for each in named)


class GuardedFunction(Guarded, Runnable[Values, Any]):
    """Called like the function that it guards, and awaited if that one is async."""

    def __init__(self, original: Any, given: Values) -> None:
        self._subject: _Function = _Function(original, given)
        self.name = self.__name__ = self._subject.name
        self.__signature__ = self._subject.signature

    def __repr__(self) -> str:
        return f"guard({self._subject.original!r})"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        steps = self._called(self.__signature__.bind(*args, **kwargs).arguments)
        return adrive(steps) if self._subject.is_async else drive(steps)

    def _called(self, values: Values) -> Steps[Any]:
        """The function's own type of output, so that LangSmith still takes it."""
        subject = self._subject
        graded = yield from self._traced(subject, subject.route_for(values, {}), values, None)
        is_dict = isinstance(graded.output, dict) and not subject.keep_type
        return self._with_result(graded) if is_dict else graded.output

    def _with_result(self, graded: Graded) -> Any:
        if not (isinstance(graded.output, dict) and graded.result):
            return super()._with_result(graded)
        metadata = (graded.output.get("metadata") or {}) | graded.details
        return Feedback(graded.output, metadata=metadata)
