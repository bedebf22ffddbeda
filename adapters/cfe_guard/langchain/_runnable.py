"""Any `Runnable` judge that takes a dict."""

from collections.abc import Collection
from functools import partial
from typing import Any

from langchain_core.output_parsers import JsonOutputParser
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable, RunnableConfig, RunnableSequence
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.utils import ConfigurableFieldSpec

from cfe_guard.langchain._forms import Form, JsonForm
from cfe_guard.langchain._guarded import Guarded
from cfe_guard.langchain._inputs import Slot, Values
from cfe_guard.langchain._known import UNKNOWN
from cfe_guard.langchain._langsmith import Row
from cfe_guard.langchain._models import AnyRunnable, invoking, model_under
from cfe_guard.langchain._subject import Route, Subject

_USUAL_KEYS = {
    "question": ("question", "query", "input", "inputs"),
    "reference": ("reference",),
    "context": ("context",),
}


class _Chain(Subject):
    def __init__(self, original: AnyRunnable, given: Values) -> None:
        super().__init__(original, given)
        self.describe(UNKNOWN, None, None)
        self.name = getattr(original, "name", None) or "score"
        steps = _steps(original)
        self._form = Form(self.passed)
        if len(steps) > 1 and isinstance(steps[-1], JsonOutputParser) and model_under(steps[-2]):
            self._form = JsonForm(steps[-1].parse, self.passed)
        self._variables = None
        if isinstance(prompt := steps[0], BasePromptTemplate):
            names = [*prompt.input_variables, *prompt.optional_variables, *prompt.partial_variables]
            self._variables = list(dict.fromkeys(names))
        self.check_keys(
            self.keys.values() if self._variables is None else self._variables, self.keys
        )
        if len(set(self.keys.values())) < len(self.keys):
            raise ValueError(f"Each of these needs a key of its own: {self.keys}")
        self.route = self._route(self._variables or [*self.keys.values(), *_USUAL_KEYS], {})

    def route_for(self, values: Values, kwargs: Values) -> Route:
        # Some cases have no reference or context, and the guard says so itself.
        self.check_keys(values, ("answer", "question"))
        is_usual = self._variables and not kwargs
        return self.route if is_usual else self._route(self._variables or values, kwargs)

    def _route(self, present: Collection[str], kwargs: Values) -> Route:
        keys = dict(self.keys)
        for role, usual in _USUAL_KEYS.items():
            if free := [key for key in usual if key in present and key not in keys.values()]:
                keys.setdefault(role, free[0])
        slots = [Slot(key, role) for role, key in keys.items()]
        return Route(slots, self._form, partial(invoking, **kwargs))

    def for_row(self, row: Row) -> tuple[Route, Values]:
        values = dict(row.inputs)
        for key, role, *_ in self.route.slots:
            is_named = role in self.keys
            is_guess = role == "question" and not (is_named or self._variables)
            if is_guess and len(row.inputs) > 1:
                continue
            if (value := row.pick(role, key, named=is_named)) is not None:
                values[key] = value
        return self.route_for(values, {}), values


class GuardedRunnable(Guarded, Runnable[Values, Any]):
    def __init__(self, original: AnyRunnable, given: Values) -> None:
        self._subject = _Chain(original, given)
        self.name = getattr(original, "name", None)

    def __repr__(self) -> str:
        return f"guard({self._subject.original!r})"

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return list(self._subject.original.config_specs)

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self._subject.original.get_input_schema(config)


def _steps(runnable: AnyRunnable) -> list[AnyRunnable]:
    if isinstance(runnable, RunnableSequence):
        return [each for step in runnable.steps for each in _steps(step)]
    return _steps(runnable.bound) if isinstance(runnable, RunnableBindingBase) else [runnable]
