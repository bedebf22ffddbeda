"""`inspect score LOG --scorer cfe_guard/guard`: the log's own scorer, guarded."""

from collections.abc import Sequence
from typing import Any

import click
from inspect_ai.event import Event, ModelEvent
from inspect_ai.log import EvalLog, read_eval_log, read_eval_log_sample_async, transcript
from inspect_ai.scorer import Score, Scorer, Target
from inspect_ai.solver import TaskState

from cfe_guard._kit import KEY, is_same_prompt, text_of
from cfe_guard.adapter import Call
from cfe_guard.inspect import _private
from cfe_guard.inspect._guard import GuardedScorer
from cfe_guard.inspect._hardening import first_request
from cfe_guard.inspect._private import PrerequisiteError
from cfe_guard.inspect._rebuilding import scorer_named
from cfe_guard.inspect._records import GUARD, recorded_options

IN_PYTHON = "Build the scorer in Python instead: score(log, guard(your_scorer(...)))."


def rescore(scorer: str | None = None, **given: Any) -> Scorer:
    """Guard the scorer that the log under `inspect score` was made with.

    Args:
        scorer: Its column name, if the log has several.
        **given: As for `guard`.
    """
    # Inspect doesn't tell a scorer which log it is for, but its command line knows.
    context = click.get_current_context(silent=True)
    if context is None or "log_file" not in context.params:
        raise PrerequisiteError(f"{GUARD} works only under `inspect score`. {IN_PYTHON}")
    log = read_eval_log(context.params["log_file"], header_only=True)
    columns = columns_of(log)
    column = columns[0] if scorer is None and len(columns) == 1 else scorer
    if column is None or column not in columns:
        raise PrerequisiteError(
            f"Name one of the log's scorers with -S scorer=NAME: {', '.join(columns)}."
            if columns
            else f"The log records no scorer. {IN_PYTHON}"
        )
    entry = (log.eval.scorers or [])[index := columns.index(column)]
    name, args = entry.name, dict(entry.options or {})
    if mark := args.pop(KEY, None):
        name = mark["params"]["scorer"]
        given = recorded_options(mark["params"], given, IN_PYTHON)
    task, file = log.eval.task_registry_name, log.eval.task_file
    if task == GUARD:
        task = str(log.eval.task_args.get(KEY, log.eval.task_args)["task"])
        file = path if (path := task.partition("@")[0]).endswith(".py") else None
    try:
        inner = scorer_named(name, args, task, file)
        _private.set_metrics(inner, _private.logged_metrics(log, index))
    except Exception as error:
        raise PrerequisiteError(
            f"cfe-guard can't rebuild the scorer {column!r} from the log ({error}). {IN_PYTHON}"
        ) from error
    is_new_model = bool(context.params.get("model") or context.params.get("model_role"))
    try:
        return _Rescorer(inner, given, log.location, column, is_new_model)
    except (TypeError, ValueError) as error:  # Inspect takes a ValueError for an unknown scorer
        raise PrerequisiteError(f"cfe-guard: {error}") from error


def columns_of(log: EvalLog) -> list[str]:
    columns: list[str] = []
    for entry in log.eval.scorers or []:
        names = (f"{entry.name}{n or ''}" for n in range(len(columns) + 1))
        columns.append(entry.score_name or next(name for name in names if name not in columns))
    return columns


class _Rescorer(GuardedScorer):
    def __init__(
        self, inner: Scorer, given: dict[str, Any], path: str, column: str, is_new_model: bool
    ) -> None:
        super().__init__(inner, given)
        self._path, self._column, self._is_new_model = path, column, is_new_model

    async def __call__(self, state: TaskState, target: Target) -> Score | None:
        events = model_events(self._column, transcript().events)
        if not all(text_of(event.input) for event in events):
            # Inspect leaves the prompts out of the transcript when a sample has no attachment.
            sample = await read_eval_log_sample_async(
                self._path, state.sample_id, state.epoch, resolve_attachments="core"
            )
            events = model_events(self._column, sample.events)
        await check_rebuilt(self.inner, state, target, events, self._is_new_model)
        return await super().__call__(state, target)


def model_events(column: str, events: Sequence[Event]) -> list[ModelEvent]:
    """The calls that a sample's scorer made, without the guard's own."""
    spans: set[str | None] = set()
    for span in (event for event in events if event.event == "span_begin" and event.type != KEY):
        if (span.type, span.name) == ("scorer", column) or span.parent_id in spans:
            spans.add(span.id)
    return [event for event in events if event.event == "model" and event.span_id in spans]


async def check_rebuilt(
    scorer: Scorer,
    state: TaskState,
    target: Target,
    logged: list[ModelEvent],
    is_new_model: bool = False,
) -> None:
    """Raise unless the scorer would send what the logged one sent. It costs no call.

    A log holds a function by its name and a template file by its path, and Inspect rebuilds
    another judge from those without a word.
    """
    if not logged:
        return
    judge = GuardedScorer(scorer, {}).judge_for(state, target)
    if (request := await first_request(scorer, judge.sample, Call(judge.case, judge.case))) is None:
        difference = "calls no judge"
    elif not is_new_model and request[0] not in {event.model for event in logged}:
        difference = f"would ask {request[0]}, not {logged[0].model}"
    elif not any(is_same_prompt(request[1], text_of(event.input)) for event in logged):
        difference = "writes another prompt than the logged one"
    else:
        return
    raise PrerequisiteError(
        f"cfe-guard can't rebuild the judge of this run: on sample {state.sample_id}, the scorer "
        f"with the log's arguments {difference}. {IN_PYTHON}"
    )
