"""A finished log for `cfe-guard check`: its verdicts, and the scorers and graders behind them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from inspect_ai.log import EvalLog, EvalSample, read_eval_log
from inspect_ai.model import Model, ModelConfig, get_model

from cfe_guard import Case, Judgement
from cfe_guard.adapter import Evaluator, OnLoop, digest, submit
from cfe_guard.inspect import _private
from cfe_guard.inspect._guard import GuardedScorer
from cfe_guard.inspect._rescoring import IN_PYTHON, check_rebuilt, columns_of, model_events
from cfe_guard.inspect._totals import KEY

_NAME_SCORER = "Name the scorer with --judge MODULE:NAME"
_NAME_GRADER = "Name another grader with --model, or its address with --base-url"
_NAME_VALUES = "The flags for that are --passed and --fail-value."


class Logged(NamedTuple):
    id: str
    epoch: int
    case: Case
    evaluator: Evaluator | None
    failure: str | None = None


class FinishedLog:
    """Reads the log, and makes no call. `given` is a scorer to use in place of the logged one."""

    def __init__(
        self,
        path: Path,
        column: str | None,
        given: Any,
        model: str | None,
        base_url: str | None,
        options: dict[str, Any],
    ) -> None:
        _private.init_dotenv()
        with _advising("this can't be read as an Inspect log", "Try `inspect log dump` on it"):
            log = read_eval_log(path, resolve_attachments="core")
        self.model, self.task = log.eval.model, log.eval.task
        self.finished = log.status == "success"
        self.notes = [] if self.finished else [f"The run's status is {log.status!r}."]
        entries = dict(zip(columns_of(log), log.eval.scorers or [], strict=True))
        if column is not None and column not in entries:
            raise ValueError(f"--scorer takes one of the log's scorers: {', '.join(entries)}")
        judged = []
        for name in [column] if column else entries:
            if KEY in (entries[name].options or {}):
                self.notes.append(f"{name} was guarded. Read it with: cfe-guard report {path}")
            elif any(
                name in (s.scores or ()) and model_events(name, s.events) for s in log.samples or ()
            ):
                judged.append(name)
            else:
                self.notes.append(f"The log has no score of {name} that came from a judge.")
        if judged and given is not None and not (_private.is_scorer(given) and len(judged) == 1):
            raise ValueError(
                f"--judge takes an Inspect scorer, and --scorer one of: {', '.join(judged)}"
            )
        self.scorers = [
            LoggedScorer(log, name, given, _Graders(log, name, model, base_url), options)
            for name in judged
        ]
        self.notes += [note for scorer in self.scorers for note in scorer.notes]


class LoggedScorer:
    def __init__(
        self, log: EvalLog, name: str, given: Any, graders: "_Graders", options: dict[str, Any]
    ) -> None:
        self.name, self._log, self._graders = name, log, graders
        if given is None:
            entry = (log.eval.scorers or [])[columns_of(log).index(name)]
            args = {key: graders.within(value) for key, value in (entry.options or {}).items()}
            with _advising(f"the scorer {name} can't be rebuilt", _NAME_SCORER):
                given = _private.load_scorer(entry.name, log.eval.task_file, args)
        self._guarded, self._bindings = GuardedScorer(given, options), graders.bindings()
        self.guard = self._guarded.setup.guard
        self.judge = ", ".join(map(graders.name, graders.logged))
        self.notes: dict[str, None] = {}
        self._unknown, self._has_known = "", False
        self.samples = [self._read(sample) for sample in log.samples or ()]
        if self._unknown and not self._has_known:
            raise ValueError(f"{name}: {self._unknown} {_NAME_VALUES}")
        # Each sample's first request was compared with the logged one, so for Inspect's own
        # judges nothing but the endpoint is left that could change.
        self.is_declared = _private.is_built_in_judge(self._guarded.inner)
        built = map(graders.get, graders.logged) if self.is_declared else graders.built.values()
        places = [" at ".join(filter(None, [str(model), model.api.base_url])) for model in built]
        self.identity = digest(log.eval.eval_id, name, places)
        self.notes[f"The scorer {name} will call {', '.join(places) or self.judge}."] = None

    def _read(self, sample: EvalSample) -> Logged:
        context = copy_context()
        state, target = context.run(_private.scoring_state, self._log, sample, *self._bindings)
        evaluator = self._guarded.evaluator_for(state, target)
        unscored = Logged(str(sample.id), sample.epoch, evaluator.case, None)
        score, events = (sample.scores or {}).get(self.name), model_events(self.name, sample.events)
        if score is None or (not events and score.value != score.value):
            return unscored._replace(failure=sample.error.message if sample.error else None)
        if score.history:  # the first entry is the judge's own, before any edit
            score = score.model_copy(update={"value": score.history[0].value})
        evaluator.take(score, events)
        stored = cast(Judgement, evaluator.stored)
        self._has_known |= stored.score is not None
        if stored.score is None:
            self._unknown = self._unknown or evaluator.why_unknown()
        if stored.passed and not events:
            evaluator.stored = None  # a run shows the guard, for free, that no judge was asked
        elif stored.passed:
            renamed = [e.model_copy(update={"model": self._graders.name(e.model)}) for e in events]
            with _advising(
                f"{self.name} can't be run as it was", f"{_NAME_SCORER}. {_NAME_GRADER}"
            ):
                same = check_rebuilt(self._guarded.inner, state, target, renamed)
                context.run(submit, same).result()
            if evaluator.why_not_withheld():
                self.notes[f"{self.name}: {evaluator.why_not_withheld()} {_NAME_VALUES}"] = None
        logged_model = events[0].model if events else self._graders.logged[0]
        evaluator.logged_model = partial(self._graders.get, logged_model)
        # In this context the log's models, and the sample's store and transcript, are active.
        return unscored._replace(evaluator=OnLoop(evaluator, context.copy))


class _Graders:
    """The models behind one scorer's calls. Any other may need a key, or gigabytes of weights."""

    def __init__(self, log: EvalLog, column: str, model: str | None, base_url: str | None) -> None:
        self._log, self._model, self._base_url = log, model, base_url
        events = [e for sample in log.samples or () for e in model_events(column, sample.events)]
        self._roles = {event.role for event in events}
        self.logged = sorted({event.model for event in events})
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
        run = self._log.eval
        roles = {
            role: [*map(self._build, spec)] if isinstance(spec, list) else self._build(spec)
            for role, spec in (run.model_roles or {}).items()
            if role in self._roles
        }
        if run.model in self.logged and run.model not in self.built:
            config = run.model_generate_config.merge(self._log.plan.config)
            url, args = run.model_base_url, run.model_args
            self._build(ModelConfig(model=run.model, config=config, base_url=url, args=args))
        return self.built.get(run.model) or get_model("none"), roles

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
