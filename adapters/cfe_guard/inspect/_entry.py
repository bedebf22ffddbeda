"""What Inspect loads at start-up, for every eval: names only, and no hook."""

from typing import Any

from inspect_ai import Task, task

from cfe_guard.inspect._guard import guard_task
from cfe_guard.inspect._private import load_task, pin_names, scorer_register
from cfe_guard.inspect._records import GUARD, TRIPWIRE, recorded_options, tripwire
from cfe_guard.inspect._rescoring import rescore

scorer_register(rescore, GUARD, {"metrics": []})
scorer_register(tripwire, TRIPWIRE, {"metrics": []})


@task(name="guard")
def guarded_task(cfe_guard: dict[str, Any], **args: Any) -> Task:
    """What `eval_retry` finds in the log of a task guarded outside its `@task` function."""
    advice = "To retry such a run, call guard() inside a @task function of your own."
    given = recorded_options(cfe_guard, {}, advice)
    original = load_task(cfe_guard["task"], args)
    guarded = guard_task(original, given)
    pin_names(guarded, original)
    return guarded
