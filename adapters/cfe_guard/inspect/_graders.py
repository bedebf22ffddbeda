"""The models that graded a finished log, built again."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import EvalLog
from inspect_ai.model import Model, ModelConfig, get_model

from cfe_guard.inspect._rescoring import IN_PYTHON, model_events

NAME_GRADER = "Name another grader with --model, or its address with --base-url"


class Graders:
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
        with advising(f"the grader {name} can't be built", NAME_GRADER):
            model = get_model(name, config=spec.config, base_url=url, **args)
        self.built.setdefault(spec.model, model)
        return model


@contextmanager
def advising(trouble: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ValueError(f"{trouble}: {cause_of(error)}. {advice}.") from error


def cause_of(error: Exception) -> str:
    """Its message, less Inspect's markup and the advice that is for other commands."""
    cause = " ".join(str(getattr(error, "message", error)).removesuffix(IN_PYTHON).split())
    return re.sub(r"\[/?bold\]| Please provide a path.*", "", cause).rstrip(".")
