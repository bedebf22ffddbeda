"""What every guarded evaluator is: a `Runnable` and a LangSmith evaluator."""

import copy
from collections.abc import Callable, Mapping
from contextvars import ContextVar, copy_context
from pickle import PicklingError
from typing import Any

from langchain_core.callbacks import CallbackManager
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.config import var_child_runnable_config
from langsmith.evaluation import RunEvaluator, run_evaluator

from cfe_guard._base import Steps, adrive, as_function, drive
from cfe_guard._kit import KEY
from cfe_guard.adapter import Graded
from cfe_guard.langchain._cases import Row, Values
from cfe_guard.langchain._evaluator import BoundEvaluator, Route, Subject
from cfe_guard.langchain._models import invoking
from cfe_guard.langchain._records import feedback

_INHERITED = ("callbacks", "tags", "metadata", "configurable", "run_id")
# Looking for handlers is slow, so a batch does that once for all its samples.
_MAY_BE_SEEN = ContextVar("cfe_guard_may_be_seen", default=True)


class _Wrapped(dict[str, Any]):
    """Holds an output that is no dict. `if judge.invoke(...)` must not start to pass everything."""

    def __bool__(self) -> bool:
        return bool(self.get("score", self.get("output")))


class Guarded(RunEvaluator):
    """Mixed into each guarded type. The subject is no field, so no dump or trace holds it."""

    _subject: Subject

    def invoke(self, input: Values, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return drive(self._invoked(input, config, kwargs))

    async def ainvoke(self, input: Values, config: Any = None, **kwargs: Any) -> Any:
        return await adrive(self._invoked(input, config, kwargs))

    def batch(self: Any, *args: Any, **kwargs: Any) -> list[Any]:
        context = copy_context()
        context.run(_MAY_BE_SEEN.set, bool(CallbackManager.configure().handlers))
        return context.run(Runnable.batch, self, *args, **kwargs)

    def _invoked(self, values: Values, config: Any, kwargs: Values) -> Steps[Any]:
        if not isinstance(values, Mapping):
            raise TypeError(f"A guarded evaluator takes a dict, not {type(values).__name__}")
        subject = self._subject
        return self._traced(subject, subject.route_for(values, kwargs), values, config)

    def _traced(
        self: Any, subject: Subject, route: Route, values: Values, config: Any
    ) -> Steps[Any]:
        """One parent run for all the judge's calls. Its output has the result, whatever returns."""
        # A run costs more than the rest of the guard, so one that nothing would see is left out.
        is_inside = var_child_runnable_config.get() or any(map((config or {}).get, _INHERITED))
        if not (is_inside or (_MAY_BE_SEEN.get() and CallbackManager.configure().handlers)):
            graded = yield from self._graded(subject, route._replace(is_seen=False), values, config)
            return graded.output if subject.keep_type else self._with_result(graded)
        kept: list[Graded] = []

        def grade(values: Values, config: RunnableConfig) -> Steps[Any]:
            kept.append((yield from self._graded(subject, route, values, config)))
            return self._with_result(kept[0])

        run, arun = as_function(grade, False), as_function(grade, True)
        output = yield invoking(RunnableLambda(run, arun, name=self.get_name()), values, config)
        return kept[0].output if subject.keep_type else output

    def _graded(self, subject: Subject, route: Route, values: Values, config: Any) -> Steps[Graded]:
        return BoundEvaluator(subject, route, values, config).graded()

    def _with_result(self, graded: Graded) -> Any:
        if graded.result is None:
            return graded.output
        if isinstance(graded.output, Mapping):
            return {**graded.output, **graded.details}
        name = "score" if isinstance(graded.output, int | float | None) else "output"
        return _Wrapped({name: graded.output, **graded.details})

    @property
    def feedback_keys(self) -> list[str]:
        return [self._subject.name, f"{self._subject.name}_{KEY}"]

    def evaluate_run(self, run: Any, example: Any = None, evaluator_run_id: Any = None) -> Any:
        """Grade one run of a LangSmith experiment."""
        evaluator = self._for_langsmith(self._subject.is_async)
        return evaluator.evaluate_run(run, example, evaluator_run_id)

    async def aevaluate_run(
        self, run: Any, example: Any = None, evaluator_run_id: Any = None
    ) -> Any:
        return await self._for_langsmith(True).aevaluate_run(run, example, evaluator_run_id)

    def _for_langsmith(self, is_async: bool) -> Any:
        subject = self._subject

        def grade(inputs: Any, outputs: Any, reference_outputs: Any) -> Steps[Any]:
            route, values = subject.for_row(Row(inputs or {}, outputs, reference_outputs))
            graded = yield from self._graded(subject, route, values, None)
            return feedback(subject.name, graded, is_enforcing=subject.enforce)

        grade.__name__ = subject.name
        return run_evaluator(as_function(grade, is_async))

    def __copy__(self) -> Any:
        return self._wrap(copy.copy(self._subject.original), self._subject.given)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Any:
        return self._wrap(copy.deepcopy(self._subject.original, memo), self._subject.given)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._subject.options.get("secret"):
            raise PicklingError(
                "A guarded evaluator won't write its secret into a pickle. "
                "Set CFE_GUARD_SECRET in each process instead of passing secret=."
            )
        return self._wrap, (self._subject.original, self._subject.given)

    @property
    def _wrap(self) -> Callable[..., Any]:
        """What makes one like this from an evaluator and the keywords of `guard`."""
        return type(self)
