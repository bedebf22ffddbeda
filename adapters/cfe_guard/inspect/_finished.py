"""A finished log for `cfe-guard check`: its verdicts, and the scorers and graders behind them."""

import json
from collections.abc import Callable, Sequence
from contextvars import Context, copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from inspect_ai import Task
from inspect_ai.event import ModelEvent
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.scorer import Score, Scorer, Target
from inspect_ai.solver import TaskState

from cfe_guard import ProviderError
from cfe_guard._base import digest, submit
from cfe_guard._judging import Stored, raise_outage
from cfe_guard._kit import KEY, OnLoop, text_of
from cfe_guard._types import is_missing
from cfe_guard.adapter import Grade, Reply, Run, SavedSample
from cfe_guard.inspect import _private
from cfe_guard.inspect._graders import NAME_GRADER, Graders, advising, cause_of
from cfe_guard.inspect._guard import GuardedScorer
from cfe_guard.inspect._metrics import corrected_metrics, score_changes
from cfe_guard.inspect._rebuilding import scorer_named, task_of
from cfe_guard.inspect._records import error_line, read_whole
from cfe_guard.inspect._rescoring import check_rebuilt, columns_of, model_events
from cfe_guard.inspect._rubrics import Recorded, Replay

T = TypeVar("T")
_NAME_EITHER = f"Name the scorer with --judge MODULE:NAME. {NAME_GRADER}"


class FinishedLog:
    """Reads the log, and makes no call."""

    def __init__(self, path: Path) -> None:
        _private.init_dotenv()
        with advising("this can't be read as an Inspect log", "Try `inspect log dump` on it"):
            self._log = log = read_whole(path)
        self.model, self.task, self.status = log.eval.model, log.eval.task, log.status
        self.scorers = dict(zip(columns_of(log), log.eval.scorers or [], strict=True))

    def was_guarded(self, name: str) -> bool:
        return KEY in (self.scorers[name].options or {})

    def was_judged(self, name: str) -> bool:
        return any(model_events(name, sample.events) for sample in self._log.samples or ())

    def scorer(
        self, name: str, given: Any, model: str | None, base_url: str | None, options: Any
    ) -> "LoggedScorer":
        if not (given is None or _private.is_scorer(given)):
            raise ValueError("--judge takes an Inspect scorer here")
        graders = Graders(self._log, name, model, base_url)
        return LoggedScorer(self._log, name, given, options, graders)


class LoggedScorer:
    def __init__(self, log: EvalLog, name: str, given: Any, options: Any, graders: Graders) -> None:
        self.name, self._log, self._graders = name, log, graders
        self._index = columns_of(log).index(name)
        entry = (log.eval.scorers or [])[self._index]
        # Even for a given scorer: the arguments may hold the address for the guard's own prompts.
        args = graders.within(entry.options or {})
        self._bindings = graders.bindings()
        self._guarded = guarded = GuardedScorer(given or self._rebuilt(entry.name, args), options)
        self.guard = guarded.setup.guard
        self.judge = ", ".join(map(graders.name, graders.logged))
        self.samples = [self._read(sample) for sample in log.samples or ()]
        # Each sample's first request was compared with the logged one, so for Inspect's own
        # judges nothing but the endpoint is left that could change.
        self.is_declared = _private.is_built_in_judge(guarded.inner)
        built = map(graders.get, graders.logged) if self.is_declared else graders.built.values()
        self.places = [" at ".join(filter(None, [str(each), each.api.base_url])) for each in built]
        self.identity = digest(log.eval.eval_id, name, self.places)

    score_changes = staticmethod(score_changes)

    def metrics(self, changes: Sequence[str]) -> dict[str, tuple[float, float]]:
        return corrected_metrics(self._log, self.name, changes, self._task)

    def _rebuilt(self, name: str, args: dict[str, Any]) -> Scorer:
        """The first scorer that does what the logged one did, trying the cheapest way first."""
        run = self._log.eval
        ways: list[Callable[[], Scorer]] = [
            lambda: self._build(scorer_named, name, args, run.task_registry_name, run.task_file)
        ]
        if run.task_registry_name:
            ways.append(lambda: (self._task().scorer or [])[self._index])
            ways.append(lambda: (self._task(loads_data=True).scorer or [])[self._index])
        causes = []
        for way in ways:
            try:
                return self._verified(way())
            except Exception as error:  # this runs the eval's own code
                causes.append(cause_of(error))
        why = ". Through its task: ".join(dict.fromkeys([causes[0], causes[-1]]))
        raise ValueError(f"the scorer {self.name} can't be rebuilt: {why}. {_NAME_EITHER}.")

    def _task(self, *, loads_data: bool = False) -> Task:
        run, graders = self._log.eval, self._graders
        # A default isn't given again, unless it is a grader, which the user may have replaced.
        defaults = {key: value for key, value in run.task_args.items() if value in graders.logged}
        args = graders.within(defaults | run.task_args_passed)
        return self._build(partial(task_of, loads_data=loads_data), self._log, args)

    def _build(self, build: Callable[..., T], *args: Any) -> T:
        """With the log's models active, since a scorer may look up its grader as it is built."""
        context, _, _ = self._state_of((self._log.samples or [])[0])
        return context.run(build, *args)

    def _verified(self, scorer: Scorer) -> Scorer:
        """Raises unless it turns logged replies into the logged score. It costs no call.

        A sample with no call is tried too: a wrapper that spares the judge isn't in the log.
        """
        probes = {}
        for sample in self._log.samples or ():
            score, events = self._logged(sample)
            if score and not is_missing(score.value) and not any(each.error for each in events):
                probes[bool(events)] = sample, score, events
        for sample, score, events in probes.values():
            calls = [Recorded(each.model, text_of(each.input), each.output) for each in events]
            self._check_request(scorer, sample, events)
            context, state, target = self._state_of(sample.model_copy(deep=True))
            again = context.run(
                submit, _replayed(scorer, state, target, Replay(calls, {}))
            ).result()
            if again is None or _as_json(again) != _as_json(score):
                raise ValueError(f"on sample {sample.id}, the logged replies give another score")
        return scorer

    def _check_request(self, scorer: Scorer, sample: EvalSample, events: list[ModelEvent]) -> None:
        context, state, target = self._state_of(sample)
        renamed = [e.model_copy(update={"model": self._graders.name(e.model)}) for e in events]
        context.run(submit, check_rebuilt(scorer, state, target, renamed)).result()

    def _state_of(self, sample: EvalSample) -> tuple[Context, TaskState, Target]:
        """In the context, the log's models and the sample's store and transcript are active."""
        context = copy_context()
        return context, *context.run(_private.scoring_state, self._log, sample, *self._bindings)

    def _logged(self, sample: EvalSample) -> tuple[Score | None, list[ModelEvent]]:
        score = (sample.scores or {}).get(self.name)
        if score and score.history:  # the first entry is the judge's own, before any edit
            score = score.model_copy(update={"value": score.history[0].value})
        return score, model_events(self.name, sample.events)

    def _read(self, sample: EvalSample) -> tuple[SavedSample, Stored | OnLoop | None]:
        context, state, target = self._state_of(sample)
        judge = self._guarded.judge_for(state, target)
        saved = SavedSample(str(sample.id), judge.case, None, sample.epoch)
        score, events = self._logged(sample)
        # An answer that makes the scorer raise on its judge's reply would drop out of the metrics.
        has_raised = bool(not score and sample.error and events and not events[-1].error)
        if not has_raised and (score is None or (not events and is_missing(score.value))):
            return replace(saved, failure=error_line(sample)), None
        run = context.run(judge.logged_run, score or Score.unscored(), events)
        saved = replace(saved, case=judge.case)  # now with its turns, if the judge read them
        # Running the scorer again shows the guard, for free, that no judge was asked.
        is_regraded = has_raised or (run.passed and not events) or self._may_be_outage(run)
        is_unread = not isinstance(run.grade, Grade) or any(i.met is None for i in run.items)
        if run.passed or is_unread or is_regraded:  # the scorer will run again
            with advising(f"{self.name} can't be run as it was", _NAME_EITHER):
                self._check_request(self._guarded.inner, sample, events)
        logged_model = events[0].model if events else self._graders.logged[0]
        judge.get_model = partial(self._graders.get, logged_model)
        on_loop = OnLoop(judge, context.copy)
        return saved, on_loop if is_regraded else Stored(on_loop, run)

    def _may_be_outage(self, run: Run[Any]) -> bool:
        """A log keeps too little to tell whose fault a failure was, so the call is made again."""
        try:
            raise_outage(run.exchanges)
        except ProviderError:
            return True
        unended = (
            e for e in run.exchanges if isinstance(e.reply, Reply) and not e.reply.stop_reason
        )
        return any(each.model in self._graders.reporting_endings for each in unended)


async def _replayed(scorer: Scorer, state: TaskState, target: Target, replay: Replay) -> Any:
    with _private.answering_calls(replay):
        score = await scorer(state, target)
    return score if replay.is_faithful else None


def _as_json(score: Score) -> Any:
    """Its value, in a form in which NaN equals NaN."""
    return json.loads(score.model_dump_json(include={"value"}), parse_constant=lambda _: None)
