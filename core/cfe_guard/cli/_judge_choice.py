"""From the flags that name a judge and a checker to the objects themselves."""

import re
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from cfe_guard._files import InputError
from cfe_guard._guard import Guard
from cfe_guard._judges import TEMPLATES
from cfe_guard._judging import harden
from cfe_guard._tools import Subject, import_named, load_plugin
from cfe_guard._types import Case, Options


@dataclass(frozen=True)
class JudgeChoice:
    """The judge that the flags name. Nothing is imported before `load`."""

    spec: str | None = None
    model: str | None = None
    base_url: str | None = None
    local: bool = False
    template: str | None = None
    version: str | None = None

    def load(self, *, template: str | None = None, temperature: float | None = None) -> Subject:
        """The arguments are for `--model` and `--local`. `--template` overrides the first."""
        self._check()
        if self.spec:
            return Subject.of(import_named(self.spec), self.spec, self.version)
        settings: dict[str, Any] = {"template": _read_template(self.template) or template}
        if self.local:
            judge = _local(self.model, settings["template"])
            return Subject.of(judge, judge.model.name, self.version)
        settings |= {"model": self.model, "base_url": self.base_url, "temperature": temperature}
        settings = {name: value for name, value in settings.items() if value is not None}
        try:
            judge = load_plugin("judges", "openai")(**settings)
        except ValueError as error:
            raise InputError(str(self.model), None, f"can't be used: {error}") from error
        return Subject.of(judge, self.model, self.version)

    def load_checker(self, name: str | None) -> Options:
        """The option for `--checker`. A model is looked for where the judge's is."""
        if name is None:
            return {}
        if not (self.spec or names_code(name)):
            return {"checker": replace(self, model=name, template=None).load().judge}
        checker = import_named(name)
        try:
            Guard(checker=checker)
        except TypeError as error:
            raise InputError(name, None, str(error)) from error
        return {"checker": checker}

    def _check(self) -> None:
        if self.spec and (self.model or self.local or self.base_url or self.template):
            raise click.UsageError(
                "--judge brings its own model and prompt: drop --model, --base-url, --local "
                "and --template."
            )
        if self.local and self.base_url:
            raise click.UsageError("--local runs the model in this process: drop --base-url.")
        if self.local and self.template in TEMPLATES.keys() - {"paper"}:
            raise click.UsageError("With --local, --template takes a file or 'paper'.")
        if not (self.spec or self.model or self.local):
            raise click.UsageError("Name a judge: --judge module:name, --model NAME or --local.")


def names_code(name: str) -> bool:
    """Whether this is MODULE:NAME. A model's name may have a colon too, as `llama3:latest` has."""
    if not (match := re.fullmatch(r"(?:.+\.py|(\w+)[\w.]*):[^\W\d][\w.]*", name)):
        return False
    return not match[1] or bool(PathFinder.find_spec(match[1], ["."]) or find_spec(match[1]))


def _local(model: str | None, template: str | None) -> Any:
    local_judge = load_plugin("judges", "local")  # first, since it names the missing extra
    from transformers import AutoConfig

    judge = local_judge(*filter(None, [model]), template=template)
    name = judge.model.name
    try:
        AutoConfig.from_pretrained(name)  # The weights load only once a call needs them.
    except (OSError, ValueError) as error:
        raise InputError(name, None, f"not a Hugging Face model that loads: {error}") from error
    return judge


def _read_template(name: str | None) -> str | None:
    if name is None or name in TEMPLATES:
        return name
    try:
        text = Path(name).read_text(encoding="utf-8-sig")
        harden(text, Case(question="", answer=""))
    except (OSError, ValueError) as error:
        raise InputError(name, None, f"not usable as a template: {error}") from error
    if "{answer}" not in text:
        raise InputError(name, None, "the template has no {answer}")
    return text
