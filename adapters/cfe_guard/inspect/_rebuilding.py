"""A logged scorer or task, built again from what the log's header says."""

import inspect
from contextlib import suppress
from typing import Any, get_type_hints
from unittest import mock

from inspect_ai import Task
from inspect_ai.dataset import Dataset, MemoryDataset, Sample
from inspect_ai.log import EvalLog
from inspect_ai.scorer import Scorer
from pydantic import TypeAdapter

from cfe_guard.inspect import _private


def scorer_named(name: str, args: dict[str, Any], task: str | None, file: str | None) -> Scorer:
    """`task` and `file` are the log's. It drops the package from a scorer's name, not a task's."""
    package, slash, _ = (task or "").partition("/")
    names = [f"{package}/{name}", name] if slash else [name, f"inspect_evals/{name}"]
    for full_name in [name] if file else names:
        factory: Any = _private.registry_lookup("scorer", full_name)
        # One that is defined inside a function holds the settings of whoever called that last.
        if factory and "<locals>" not in factory.__qualname__:
            restored = {key: _as_declared(factory, key, value) for key, value in args.items()}
            return _private.load_scorer(full_name, file, restored)
    return _private.load_scorer(name, file, args)


def _as_declared(factory: Any, key: str, logged: Any) -> Any:
    """An argument in its declared type. A log holds an object as a dict, and a function by name."""
    with suppress(Exception):  # then the scorer gets it as it was logged
        declared = TypeAdapter(get_type_hints(factory)[key])
        with suppress(ValueError):
            return declared.validate_python(logged)
        return declared.validate_python(inspect.unwrap(factory).__globals__[logged])
    return logged


def task_of(log: EvalLog, args: dict[str, Any], *, loads_data: bool) -> Task:
    """The task that made the log.

    A task loads its data set as it is built, which may be a download. Without `loads_data`, each
    function in its module that is declared to return a data set gives the log's samples instead.
    """
    fields = ("input", "choices", "target", "id", "metadata")

    def logged_samples(*_: Any, **__: Any) -> Dataset:
        samples = {sample.id: sample for sample in log.samples or ()}.values()
        return MemoryDataset([Sample(**{f: getattr(one, f) for f in fields}) for one in samples])

    with _private.task_function(log.eval.task_registry_name or "", log.eval.task_file) as (f, make):
        names = inspect.unwrap(f).__globals__
        loaders = [] if loads_data else [name for name in names if _returns_data(names[name])]
        with mock.patch.dict(names, dict.fromkeys(loaders, logged_samples)):
            return make(args)


def _returns_data(value: object) -> bool:
    with suppress(Exception):  # an annotation may name what only a type checker imports
        is_function = inspect.isfunction(value)
        return is_function and issubclass(get_type_hints(value)["return"], Dataset)
    return False
