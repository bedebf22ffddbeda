"""What every guarded evaluator is: a `Runnable` and a LangSmith evaluator."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from pickle import PicklingError
from typing import Any

from langchain_core.runnables import RunnableConfig
from langsmith.evaluation import RunEvaluator, run_evaluator

from cfe_guard._base import Effect, Steps, adrive, as_function, drive
from cfe_guard._kit import KEY
from cfe_guard.langchain._inputs import Values
from cfe_guard.langchain._judge import Graded, SampleJudge
from cfe_guard.langchain._langsmith import Row, with_verdict
from cfe_guard.langchain._subject import Route, Subject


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

    def _invoked(self, values: Values, config: Any, kwargs: Values) -> Steps[Any]:
        if not isinstance(values, Mapping):
            raise TypeError(f"A guarded evaluator takes a dict, not {type(values).__name__}")
        subject = self._subject
        return self._returned(subject, subject.route_for(values, kwargs), values, config)

    def _returned(self, subject: Subject, route: Route, values: Values, config: Any) -> Steps[Any]:
        graded = yield from self._traced(subject, route, values, config)
        return graded.output if subject.keep_type else self._with_result(graded)

    def _traced(
        self: Any, subject: Subject, route: Route, values: Values, config: Any
    ) -> Steps[Graded]:
        """Grade inside one parent run for all the judge's calls. Its output holds the result."""
        kept: list[Graded] = []

        def grade(values: Values, config: RunnableConfig) -> Steps[Any]:
            kept.append((yield from self._graded(subject, route, values, config)))
            return self._with_result(kept[0])

        # These are the helpers that LangChain gives a `Runnable` for opening its own run.
        run = partial(self._call_with_config, as_function(grade, False))
        arun = partial(self._acall_with_config, as_function(grade, True))
        yield Effect(run, arun, (values, config))
        return kept[0]

    def _graded(self, subject: Subject, route: Route, values: Values, config: Any) -> Steps[Graded]:
        return SampleJudge(subject, route, values, config).graded()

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
            own = subject.feedback(graded.output)
            enforced = [] if subject.enforce else subject.feedback(graded.enforced)
            return with_verdict(own, graded.result, enforced) if graded.result else own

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
