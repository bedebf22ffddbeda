"""Every use of Inspect that isn't its public interface. `test_private.py` pins each one."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from inspect_ai import Task
from inspect_ai._eval import eval_set_pruning
from inspect_ai._eval.task.constants import TASK_ALL_PARAMS_ATTR, TASK_FILE_ATTR
from inspect_ai._util.dotenv import init_dotenv
from inspect_ai._util.error import PrerequisiteError
from inspect_ai._util.registry import (
    has_registry_params,
    is_registry_object,
    registry_lookup,
    registry_params,
    set_registry_info,
    set_registry_params,
)
from inspect_ai.log import EvalLog, EvalResults, EvalSample, Transcript
from inspect_ai.log._samples import sample_active
from inspect_ai.log._transcript import init_transcript
from inspect_ai.model import ChatMessage, Model, ModelOutput
from inspect_ai.scorer import SampleScore, Scorer, Target
from inspect_ai.scorer._scorer import scorer_register
from inspect_ai.solver import TaskState
from inspect_ai.util import RegistryInfo, Store, registry_info, store
from inspect_ai.util._store import init_subtask_store

__all__ = [
    "PrerequisiteError",
    "init_dotenv",
    "registry_lookup",
    "registry_params",
    "scorer_register",
]


def is_scorer(value: object) -> bool:
    """True for what a `@scorer` function returns, and False for that function itself."""
    return is_registry_object(value, "scorer") and has_registry_params(value)


def is_built_in_judge(scorer: Scorer) -> bool:
    """Whether the code is `model_graded_qa`'s own. A wrapper may have borrowed its name."""
    return getattr(scorer, "__module__", "") == "inspect_ai.scorer._model"


def tag(target: object, info: RegistryInfo, params: dict[str, Any]) -> None:
    """Set the name and the arguments under which Inspect logs an object."""
    set_registry_info(target, info)
    set_registry_params(target, params)


def set_metrics(scorer: object, metrics: Any) -> None:
    info = registry_info(scorer)
    changed = info.model_copy(update={"metadata": info.metadata | {"metrics": metrics}})
    set_registry_info(scorer, changed)


def is_in_task_function() -> bool:
    return bool(eval_set_pruning._constructing)


def current_eval_id() -> str | None:
    return sample.eval_id if (sample := sample_active()) else None


def pin_names(task: Task, like: Task) -> None:
    """Keep a task's visible names from following its registry name."""
    task._name, task._display_name = like.name, like.display_name


def retag_task(task: Task, name: str, extra: dict[str, Any]) -> None:
    """Have `eval_retry` rebuild a task through another function."""
    info = registry_info(task).model_copy(update={"name": name})
    tag(task, info, registry_params(task) | extra)
    setattr(task, TASK_ALL_PARAMS_ATTR, getattr(task, TASK_ALL_PARAMS_ATTR, {}) | extra)
    vars(task).pop(TASK_FILE_ATTR, None)


def task_spec(task: Task) -> str:
    """The name by which `load_task` finds a task that a `@task` function made."""
    file, name = getattr(task, TASK_FILE_ATTR, None), registry_info(task).name
    return f"{file}@{name}" if file else name


def load_task(spec: str, args: dict[str, Any]) -> Task:
    from inspect_ai._eval.loader import load_task_spec

    if not (tasks := load_task_spec(spec, args)):
        raise PrerequisiteError(f"cfe-guard can't find the task {spec!r}.")
    if len(tasks) > 1:
        raise PrerequisiteError(f"{spec!r} has several tasks. Name one, as in FILE@NAME.")
    return tasks[0]


@contextmanager
def task_function(name: str, file: str | None) -> Iterator[tuple[Any, Callable[[Any], Task]]]:
    """A `@task` function, and what calls it with logged arguments, in the folder of its file."""
    from inspect_ai._eval.loader import load_file_tasks, task_create
    from inspect_ai._util.path import chdir_python

    if path := Path(file).absolute() if file else None:
        load_file_tasks(path)
    if (function := registry_lookup("task", name)) is None:
        raise PrerequisiteError(f"cfe-guard can't find the task {name!r}.")
    with chdir_python(path.parent.as_posix()) if path else nullcontext():
        yield function, lambda args: task_create(name, **args)


def load_scorer(name: str, task_file: str | None, args: dict[str, Any]) -> Scorer:
    """Rebuild a logged scorer as `inspect score` does."""
    from inspect_ai._eval.loader import scorer_from_log_name

    return scorer_from_log_name(name, Path(task_file) if task_file else None, **args)


def logged_metrics(log: EvalLog, index: int) -> Any:
    """The metrics that one of a log's scorers ran with, a task's own included."""
    from inspect_ai._eval.score import resolve_scorers_info

    header = log.eval.model_copy(update={"scorers": (log.eval.scorers or [])[index : index + 1]})
    return resolve_scorers_info(log.model_copy(update={"eval": header}))[0].metrics


def logged_reducers(log: EvalLog) -> Any:
    from inspect_ai._eval.score import reducers_from_log_header

    return reducers_from_log_header(log)


def results_of(column: str, scores: list[SampleScore], metrics: Any, reducers: Any) -> EvalResults:
    """One scorer's metrics, as an eval computes them when it ends."""
    from inspect_ai._eval.task.results import ScorerInfo, eval_results

    rows, scorer = [{column: score} for score in scores], ScorerInfo(column, metrics)
    return eval_results(len(rows), rows, reducers, [scorer], None, [column])[0]


def scoring_state(
    log: EvalLog, sample: EvalSample, model: Model, roles: dict[str, Any]
) -> tuple[TaskState, Target]:
    """A logged sample as `inspect score` sees it. Its models, store and events become active."""
    from inspect_ai._eval.score import task_state_from_sample

    return task_state_from_sample(
        sample, model=model, model_name=log.eval.model, model_roles=roles, append_scores=False
    )[:2]


@contextmanager
def using_store(replacement: Store) -> Iterator[None]:
    """Make `store()` return another store."""
    previous = store()
    init_subtask_store(replacement)
    try:
        yield
    finally:
        init_subtask_store(previous)


def recording_calls(record: Callable[..., None]) -> AbstractContextManager[None]:
    """Hand each finished model call to `record(model, event, result, raw_call, write)`.

    The result is an output or an exception, and `write(result, raw_call)` completes the event.
    No hook sees either of these, and the transcript drops all but a model's first few raw calls.
    """

    def start(original: Any, model: Model, *args: Any, **kwargs: Any) -> Any:
        write, event = original(model, *args, **kwargs)
        if not event.pending:  # it came from the cache
            record(model, event, event.output, None, lambda *_: None)
        return partial(record, model, event, write=write), event

    return _wrapping("_record_model_interaction", start)


def answering_calls(
    answer: Callable[[Model, list[ChatMessage]], ModelOutput],
) -> AbstractContextManager[None]:
    """Have `answer` reply in place of every model. Nothing is sent, cached or logged."""

    async def generate(_: Any, model: Model, prepared: Any, *args: Any) -> ModelOutput:
        return answer(model, prepared.input)

    return _wrapping("_generate_prepared", generate)


@contextmanager
def _wrapping(method: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Wrap a method of `Model` for this task and those that it starts, and for no other."""
    token = _wrapper_of(method).set(wrapper)
    try:
        yield
    finally:
        _wrapper_of(method).reset(token)


@cache
def _wrapper_of(method: str) -> ContextVar[Any]:
    original, current = getattr(Model, method), ContextVar[Any](method, default=None)

    def dispatch(*args: Any, **kwargs: Any) -> Any:
        wrapper = current.get()
        return wrapper(original, *args, **kwargs) if wrapper else original(*args, **kwargs)

    setattr(Model, method, dispatch)
    return current


def start_transcript() -> None:
    """Give the current context a transcript of its own, so that events don't pile up elsewhere."""
    init_transcript(Transcript())


def skim_archive(path: Path) -> Iterator[Any]:
    """An `.eval` log's header, then each sample with only its texts, scores and error.

    `read_eval_log` holds every sample at once, and is slow even with fields excluded.
    """
    kept = ("id", "epoch", "input", "target", "output", "scores", "error")
    with ZipFile(path) as archive:  # Inspect has taught it Zstandard
        names = dict.fromkeys(archive.namelist())
        header = "header.json" if "header.json" in names else "_journal/start.json"
        yield EvalLog.model_validate(json.loads(archive.read(header)))
        for name in (name for name in names if name.startswith("samples/")):
            fields = json.loads(archive.read(name))
            yield EvalSample.model_validate({key: fields[key] for key in kept if key in fields})
