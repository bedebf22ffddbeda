"""Flags that the commands share. Each decorator hands its command one argument for the group."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast, get_args

import click

from cfe_guard._decision import Guard
from cfe_guard._files import FIELDS
from cfe_guard._judges import TEMPLATES
from cfe_guard._tools import DEFAULT_STORE, Runner
from cfe_guard._types import Consensus, Counterfactual, DecoyKind, Options
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._terminal import tell, with_progress

Command: TypeAlias = Callable[..., Any]
POSITIVE = click.IntRange(min=1)


def share(given: str) -> float:
    text = given.strip()
    with suppress(ValueError):
        if 0 <= (value := float(text[:-1] + "e-2" if text.endswith("%") else text)) <= 1:
            return value
    raise click.BadParameter(f"{text!r} is not a share such as 0.05 or 5%.")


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


def count_option(name: str, default: int, help: str) -> Callable[[Command], Command]:
    help = f"{help}  [default: {default}]"
    return click.option(name, type=POSITIVE, metavar="N", default=default, help=help)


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
    _flag(
        "--judge-version",
        "version",
        metavar="TEXT",
        help="Your name for the judge as it stands. Later runs that give the same one reuse its "
        "saved results, so change it whenever the judge changes.",
    ),
)


checker_option = click.option(
    "--checker",
    metavar="NAME",
    help="Who answers the guard's own prompts: another model where the judge's is, or the "
    "MODULE:NAME of a function of the prompt.  [default: the judge's model]",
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
    _flag(
        "--harden/--no-harden",
        default=None,
        help="Fence untrusted text in every call.  [default: leave the judge's prompt as it is]",
    ),
    _flag(
        "--counterfactual",
        type=click.Choice(get_args(Counterfactual)),
        help="How a pass is tested.  [default: what suits the judge]",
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
    _flag("--max-chars", type=POSITIVE, metavar="N", help="The longest answer to grade."),
)


# A command that differs only in these, or in how it is run, resumes the earlier one.
_PRESENTATION = (
    *("output", "form", "summary_file", "json_file", "html_file", "save_answers"),
    *("compare", "enforce", "max_attack_success", "max_honest_loss"),
)


@dataclass(frozen=True)
class RunChoice:
    """How to run. With `dry_run`, a command prints `runner.estimate(jobs)` and returns."""

    concurrency: int = 4
    max_calls: int | None = None
    max_tokens: int | None = None
    store: Path = DEFAULT_STORE
    no_store: bool = False
    restart: bool = False
    dry_run: bool = False

    @contextmanager
    def runner(self) -> Iterator[Runner]:
        context = click.get_current_context()
        given = {
            name: str(value)
            for name, value in context.params.items()
            if name not in (*vars(self), *_PRESENTATION)
        }
        store = None if self.no_store or (self.dry_run and not self.store.exists()) else self.store
        with Runner(
            concurrency=self.concurrency,
            store=store,
            # A dry run drops nothing, so it stands in for a restart by being another command.
            command=[context.info_name, str(Path.cwd()), given, self.restart and self.dry_run],
            max_calls=self.max_calls,
            max_tokens=self.max_tokens,
            track=with_progress,
            on_stop=lambda: tell("Waiting for the calls under way. Ctrl-C abandons them."),
        ) as runner:
            context.meta.update({"cfe_guard.runner": runner, "cfe_guard.store": store})
            if self.restart:
                runner.store.forget_command()
            if runner.store.is_resuming():
                tell("Resuming this unfinished command. If the judge has changed, add --restart.")
            yield runner
        if not self.dry_run:
            spent, bound = runner.budget, "at most " if runner.failed else ""
            tokens = f" and {spent.tokens:,} tokens" if spent.tokens else ""
            reused = f" It reused {runner.reused:,} of the results." if runner.reused else ""
            tell(f"This run spent {bound}{spent.calls:,} calls{tokens}.{reused}")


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
    _flag("--restart", is_flag=True, help="Start afresh where this command would resume."),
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
