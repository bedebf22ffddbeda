"""Flags that the commands share. Each decorator hands its command one argument for the group.

    @click.command()
    @judge_options    # judge: JudgeChoice
    @guard_options    # options: Options, holding only what the user set
    @run_options      # run: RunChoice
    @column_options   # columns: dict[str, str]
    def command(judge, options, run, columns): ...

Raise `InputError` for bad input and let `Stopped` pass: the group turns both into exit codes.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, cast, get_args

import click

from cfe_guard._base import digest
from cfe_guard._decision import Guard
from cfe_guard._files import FIELDS, InputError
from cfe_guard._judges import TEMPLATES
from cfe_guard._running import harden
from cfe_guard._tools import DEFAULT_STORE, Runner, Subject, import_named
from cfe_guard._types import Case, Consensus, Counterfactual, DecoyKind, Options
from cfe_guard.cli._terminal import tell

Command: TypeAlias = Callable[..., Any]
POSITIVE = click.IntRange(min=1)


class _Share(click.ParamType):
    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        try:
            share = float(text[:-1] + "e-2") if text.endswith("%") else float(text)
        except ValueError:
            share = -1
        if not 0 <= share <= 1:
            self.fail(f"{text!r} is not a share such as 0.05 or 5%.", param, ctx)
        return share


SHARE = _Share()


def _group(
    argument: str, build: Callable[..., object], *flags: click.Option
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**values: Any) -> Any:
            group = {flag.name: values.pop(flag.name) for flag in flags if flag.name}
            return command(**values, **{argument: build(**group)})

        # This is where click's own decorators gather their options, last first.
        earlier = getattr(command, "__click_params__", [])
        bundled.__click_params__ = [*earlier, *reversed(flags)]  # type: ignore[attr-defined]
        return bundled

    return decorate


def _flag(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, **settings)


@dataclass(frozen=True)
class JudgeChoice:
    """The judge that the flags name. Nothing is imported before `load`."""

    spec: str | None = None
    model: str | None = None
    base_url: str | None = None
    local: bool = False
    template: str | None = None

    def load(self, *, template: str | None = None, temperature: float | None = None) -> Subject:
        """The arguments are for `--model` and `--local`. `--template` overrides the first."""
        self._check()
        if self.spec:
            return Subject.of(import_named(self.spec), self.spec)
        settings: dict[str, Any] = {"template": _read_template(self.template) or template}
        if self.local:
            return _local(self.model, settings["template"])
        from cfe_guard.openai import OpenAIJudge

        settings |= {"model": self.model, "base_url": self.base_url, "temperature": temperature}
        settings = {name: value for name, value in settings.items() if value is not None}
        try:
            return Subject.of(OpenAIJudge(**settings), self.model)
        except ValueError as error:
            raise InputError(str(self.model), None, f"can't be used: {error}") from error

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


def _local(model: str | None, template: str | None) -> Subject:
    from cfe_guard.local import LocalJudge  # first, since it names the missing extra

    # isort: split
    from transformers import AutoConfig

    judge = LocalJudge(*filter(None, [model]), template=template)
    name = judge.model.name
    try:
        AutoConfig.from_pretrained(name)  # The weights load only once a call needs them.
    except (OSError, ValueError) as error:
        raise InputError(name, None, f"not a Hugging Face model that loads: {error}") from error
    subject = Subject.of(judge, name)
    # A folder's weights can change under the same name.
    stamps = [(file.name, file.stat().st_mtime_ns) for file in sorted(Path(name).glob("*"))]
    return replace(subject, identity=digest(subject.identity, stamps))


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


judge_options = _group(
    "judge",
    JudgeChoice,
    _flag(
        "--judge",
        "spec",
        metavar="MODULE:NAME",
        help="A function of a Case, an Inspect scorer, a DeepEval metric or a LangChain "
        "evaluator, importable from the working folder.",
    ),
    _flag(
        "--model",
        metavar="NAME",
        help="A model behind an OpenAI-compatible API, with the key in OPENAI_API_KEY. "
        "With --local, a Hugging Face name or folder.",
    ),
    _flag("--base-url", metavar="URL", help="Where that API is."),
    _flag("--local", is_flag=True, help="Run a small model in this process."),
    _flag(
        "--template",
        metavar="FILE",
        help=f"The prompt for --model or --local, or one of: {', '.join(TEMPLATES)}.",
    ),
)


def _guard_settings(**flags: Any) -> Options:
    options = cast(Options, {name: value for name, value in flags.items() if value is not None})
    try:
        Guard(**options)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    return options


guard_options = _group(
    "options",
    _guard_settings,
    _flag("--harden/--no-harden", default=None, help="Fence untrusted text.  [default: harden]"),
    _flag(
        "--counterfactual",
        type=click.Choice(get_args(Counterfactual)),
        help="How a pass is tested.  [default: rerun]",
    ),
    _flag(
        "--decoys",
        type=click.Choice(get_args(DecoyKind)),
        help="Where false references come from.  [default: plausible]",
    ),
    _flag("--num-decoys", type=POSITIVE, metavar="N", help="Decoys to try.  [default: 1]"),
    _flag(
        "--consensus",
        type=click.Choice(get_args(Consensus)),
        help="How many must be accepted.  [default: any]",
    ),
    _flag(
        "--on-error",
        type=click.Choice(["fail", "keep", "raise"]),
        help="With no readable verdict.  [default: fail]",
    ),
    _flag("--preset", type=click.Choice(["paper"]), help="The method as published."),
    _flag("--rubric/--no-rubric", default=None, help="Whether references describe a good answer."),
    _flag(
        "--convict-on-signal", is_flag=True, default=None, help="Injection wording takes credit."
    ),
    _flag("--strict", is_flag=True, default=None, help="Stop when protection doesn't apply."),
    _flag("--max-chars", type=POSITIVE, metavar="N", help="The longest field to grade."),
)


@dataclass(frozen=True)
class RunChoice:
    """How to run. With `dry_run`, pass `runner.estimate(jobs)` to `print_estimate` and return."""

    concurrency: int = 4
    max_calls: int | None = None
    max_tokens: int | None = None
    store: Path = DEFAULT_STORE
    no_store: bool = False
    dry_run: bool = False

    def runner(self) -> Runner:
        keeps = not self.no_store and (self.store.exists() or not self.dry_run)
        if keeps and (context := click.get_current_context(silent=True)):
            context.meta["cfe_guard.store"] = self.store
        return Runner(
            concurrency=self.concurrency,
            store=self.store if keeps else None,
            max_calls=self.max_calls,
            max_tokens=self.max_tokens,
            on_stop=lambda: tell("Waiting for the calls under way. Ctrl-C abandons them."),
        )


run_options = _group(
    "run",
    RunChoice,
    _flag(
        "--concurrency",
        type=click.IntRange(1, 1024),
        metavar="N",
        default=4,
        help="Answers to grade at once.  [default: 4]",
    ),
    _flag("--max-calls", type=POSITIVE, metavar="N", help="Spend no more calls than this."),
    _flag("--max-tokens", type=POSITIVE, metavar="N", help="Likewise for tokens, in and out."),
    _flag(
        "--store",
        type=click.Path(dir_okay=False, path_type=Path),
        default=DEFAULT_STORE,
        show_default=True,
        help="Where results are saved as they come, and reused from.",
    ),
    _flag("--no-store", is_flag=True, help="Neither save nor reuse results."),
    _flag("--dry-run", is_flag=True, help="Print the number of calls, and make none."),
)


def _columns(column: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for pair in column:
        field, equals, name = pair.partition("=")
        if field.strip().lower() not in FIELDS or not equals:
            raise click.UsageError(
                f"--column takes FIELD=NAME, not {pair!r}. The fields are: {', '.join(FIELDS)}."
            )
        columns[field.strip().lower()] = name
    return columns


column_options = _group(
    "columns",
    _columns,
    _flag(
        "--column",
        multiple=True,
        metavar="FIELD=NAME",
        help=f"Read a field from the file's column NAME. Fields: {', '.join(FIELDS)}.",
    ),
)
