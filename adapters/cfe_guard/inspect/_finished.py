"""A finished log for `cfe-guard check`: its verdicts, and the scorers and graders behind them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import Model, ModelConfig, get_model

from cfe_guard import ProviderError
from cfe_guard._base import digest, submit
from cfe_guard._judging import Stored, raise_outage
from cfe_guard._kit import KEY, OnLoop
from cfe_guard._types import is_missing
from cfe_guard.adapter import Grade, Reply, Run, SavedSample
from cfe_guard.inspect import _private
from cfe_guard.inspect._guard import GuardedScorer
from cfe_guard.inspect._records import error_line, read_whole
from cfe_guard.inspect._rescoring import IN_PYTHON, check_rebuilt, columns_of, model_events

_NAME_SCORER = "Name the scorer with --judge MODULE:NAME"
_NAME_GRADER = "Name another grader with --model, or its address with --base-url"


class FinishedLog:
    """Reads the log, and makes no call."""

    def __init__(self, path: Path) -> None:
        _private.init_dotenv()
        with _advising("this can't be read as an Inspect log", "Try `inspect log dump` on it"):
            self._log = log = read_whole(path)
        self.model, self.task, self.status = log.eval.model, log.eval.task, log.status
        self.scorers = dict(zip(columns_of(log), log.eval.scorers or [], strict=True))

    def was_guarded(self, name: str) -> bool:
        return KEY in (self.scorers[name].options or {})

    def was_judged(self, name: str) -> bool:
        samples = self._log.samples or ()
        return any(name in (s.scores or ()) and model_events(name, s.events) for s in samples)

    def scorer(
        self, name: str, given: Any, model: str | None, base_url: str | None, options: Any
    ) -> "LoggedScorer":
        graders, entry = _Graders(self._log, name, model, base_url), self.scorers[name]
        if given is None:
            args = {key: graders.within(value) for key, value in (entry.options or {}).items()}
            with _advising(f"the scorer {name} can't be rebuilt", _NAME_SCORER):
                given = _private.load_scorer(entry.name, self._log.eval.task_file, args)
        elif not _private.is_scorer(given):
            raise ValueError("--judge takes an Inspect scorer here")
        return LoggedScorer(self._log, name, GuardedScorer(given, options), graders)


class LoggedScorer:
    def __init__(self, log: EvalLog, name: str, guarded: GuardedScorer, graders: Any) -> None:
        self.name, self._log, self._guarded, self._graders = name, log, guarded, graders
        self.guard, self._bindings = guarded.setup.guard, graders.bindings()
        self.judge = ", ".join(map(graders.name, graders.logged))
        self.samples = [self._read(sample) for sample in log.samples or ()]
        # Each sample's first request was compared with the logged one, so for Inspect's own
        # judges nothing but the endpoint is left that could change.
        self.is_declared = _private.is_built_in_judge(guarded.inner)
        built = map(graders.get, graders.logged) if self.is_declared else graders.built.values()
        self.places = [" at ".join(filter(None, [str(each), each.api.base_url])) for each in built]
        self.identity = digest(log.eval.eval_id, name, self.places)

    def _read(self, sample: EvalSample) -> tuple[SavedSample, Stored | OnLoop | None]:
        context, graders = copy_context(), self._graders
        state, target = context.run(_private.scoring_state, self._log, sample, *self._bindings)
        judge = self._guarded.judge_for(state, target)
        saved = SavedSample(str(sample.id), judge.case, None, sample.epoch)
        score, events = (sample.scores or {}).get(self.name), model_events(self.name, sample.events)
        if score is None or (not events and is_missing(score.value)):
            return replace(saved, failure=error_line(sample)), None
        if score.history:  # the first entry is the judge's own, before any edit
            score = score.model_copy(update={"value": score.history[0].value})
        run = context.run(judge.logged_run, score, events)
        saved = replace(saved, case=judge.case)  # now with its turns, if the judge read them
        # Running the scorer again shows the guard, for free, that no judge was asked.
        is_regraded = (run.passed and not events) or self._may_be_outage(run)
        is_unread = not isinstance(run.grade, Grade) or any(i.met is None for i in run.items)
        if run.passed or is_unread or is_regraded:  # the scorer will run again
            renamed = [e.model_copy(update={"model": graders.name(e.model)}) for e in events]
            advice = f"{_NAME_SCORER}. {_NAME_GRADER}"
            with _advising(f"{self.name} can't be run as it was", advice):
                same = check_rebuilt(self._guarded.inner, state, target, renamed)
                context.run(submit, same).result()
        logged_model = events[0].model if events else graders.logged[0]
        judge.get_model = partial(graders.get, logged_model)
        # In this context the log's models, and the sample's store and transcript, are active.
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


class _Graders:
    """The models behind one scorer's calls. Any other may need a key, or gigabytes of weights."""

    def __init__(self, log: EvalLog, column: str, model: str | None, base_url: str | None) -> None:
        self._log, self._model, self._base_url = log, model, base_url
        calls = [(s, e) for s in log.samples or () for e in model_events(column, s.events)]
        self._events = {(event.role, event.model): event for _, event in calls}
        self._is_rescored = any(
            sample.completed_at and event.timestamp > datetime.fromisoformat(sample.completed_at)
            for sample, event in calls
        )
        self.logged = sorted({model for _, model in self._events})
        self.reporting_endings = {
            e.model for _, e in calls if e.output.stop_reason == "stop" and not e.error
        }
        self.built: dict[str, Model] = {}

    def name(self, logged: str) -> str:
        return str(self.get(logged)) if self._model else logged

    def get(self, logged: str) -> Model:
        return self.built.get(logged) or self._build(ModelConfig(model=logged))

    def within(self, option: Any) -> Any:
        """One of the scorer's logged arguments, with each grader in it built."""
        if isinstance(option, list):
            return [self.within(item) for item in option]
        if isinstance(option, dict) and "model_args" in option and option["model"] in self.logged:
            return self._build(ModelConfig(**option, args=option["model_args"]))
        if isinstance(option, dict):
            return {key: self.within(value) for key, value in option.items()}
        if option in self.logged:
            model = self.get(option)
            return model if self._model or self._base_url else option
        return option

    def bindings(self) -> tuple[Model, dict[str, Any]]:
        """The eval's own model, and its roles."""
        if self._is_rescored:
            return self._rescoring_bindings()
        run = self._log.eval
        roles = {
            role: [*map(self._build, spec)] if isinstance(spec, list) else self._build(spec)
            for role, spec in (run.model_roles or {}).items()
            if role in dict(self._events.keys())
        }
        if run.model in self.logged and run.model not in self.built:
            config = run.model_generate_config.merge(self._log.plan.config)
            url, args = run.model_base_url, run.model_args
            self._build(ModelConfig(model=run.model, config=config, base_url=url, args=args))
        return self.built.get(run.model) or get_model("none"), roles

    def _rescoring_bindings(self) -> tuple[Model, dict[str, Any]]:
        """Rescoring leaves the header's models as they were, so only the calls name its graders."""
        by_role: dict[str | None, list[Model]] = {}
        for (role, name), event in self._events.items():
            by_role.setdefault(role, []).append(self.built.get(name) or self._rescorer(event))
        roles = {role: each if each[1:] else each[0] for role, each in by_role.items() if role}
        return by_role.get(None, [get_model("none")])[0], roles

    def _rescorer(self, event: ModelEvent) -> Model:
        run = self._log.eval
        own = ModelConfig(model=run.model, base_url=run.model_base_url, args=run.model_args)
        bound = (run.model_roles or {}).get(event.role or "", own)
        specs = bound if isinstance(bound, list) else [bound]
        namesake = next(
            (s for s in specs if s.model == event.model), ModelConfig(model=event.model)
        )
        model = self._build(namesake.model_copy(update={"config": event.config, "base_url": None}))
        if namesake.base_url not in (None, model.api.base_url) and not (
            self._base_url or self._model
        ):
            raise ValueError(
                f"the log was scored again with {event.model}, and doesn't record whether that was "
                f"still at {namesake.base_url}. Give its address with --base-url."
            )
        return model

    def _build(self, spec: ModelConfig) -> Model:
        name, url, args = spec.model, self._base_url or spec.base_url, spec.args
        if self._model not in (None, name):  # the logged address and arguments are another model's
            name, url, args = str(self._model), self._base_url, {}
        with _advising(f"the grader {name} can't be built", _NAME_GRADER):
            model = get_model(name, config=spec.config, base_url=url, **args)
        self.built.setdefault(spec.model, model)
        return model


@contextmanager
def _advising(trouble: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(getattr(error, "message", error)).removesuffix(IN_PYTHON)
        cause = re.sub(r"\[/?bold\]| Please provide a path.*", "", " ".join(cause.split()))
        raise ValueError(f"{trouble}: {cause.rstrip('.')}. {advice}.") from error
