"""What Inspect loads at start-up, for every eval: names only, and no hook."""

import logging
from typing import Any

from inspect_ai import Task, task
from inspect_ai.util import registry_info

from cfe_guard._kit import KEY, HostOptions
from cfe_guard.inspect._guard import guard_task
from cfe_guard.inspect._private import PrerequisiteError, load_task, pin_names, scorer_register
from cfe_guard.inspect._records import GUARD, TRIPWIRE, recorded_options, tripwire
from cfe_guard.inspect._rescoring import rescore

scorer_register(rescore, GUARD, {"metrics": []})
scorer_register(tripwire, TRIPWIRE, {"metrics": []})

_LOGGER = logging.getLogger(__name__)
_OPTIONS = HostOptions.__annotations__.keys()


@task(name="guard")
def guarded_task(**args: Any) -> Task:
    """`inspect eval cfe_guard/guard -T task=NAME`: that task, with its scorers guarded.

    The guard's options go to the guard, and other arguments to the task. So does `task.NAME`, for
    an argument of the task's that is named like an option.

    `eval_retry` comes here too, with a record of the options, for a task that was guarded in Python
    outside its `@task` function.
    """
    if record := args.pop(KEY, None):
        advice = "To retry such a run, call guard() inside a @task function of your own."
        given, original = recorded_options(record, {}, advice), load_task(record["task"], args)
    else:
        given, original = _as_typed(args)
    try:
        guarded = guard_task(original, given)
    except (TypeError, ValueError) as error:
        raise PrerequisiteError(f"cfe-guard: {error}") from error
    pin_names(guarded, original)
    return guarded


def _as_typed(args: dict[str, Any]) -> tuple[dict[str, Any], Task]:
    """The guard's options and the task, from the `-T` arguments."""
    if not isinstance(spec := args.pop("task", None), str):
        raise PrerequisiteError("Name the task to guard, as in: -T task=inspect_evals/simpleqa")
    if "secret" in args:
        raise PrerequisiteError("Inspect would log the secret. Set CFE_GUARD_SECRET instead.")
    given = {name: args.pop(name) for name in args.keys() & _OPTIONS}
    own = {name.removeprefix("task."): value for name, value in args.items()}
    original = load_task(spec, own)
    for name in (given.keys() - own.keys()) & set(registry_info(original).metadata["params"]):
        _LOGGER.warning(f"{name} went to the guard. To set the task's own, give -T task.{name}=")
    return given, original
