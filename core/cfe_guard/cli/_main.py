"""The command group, and the exit code and message for each way that a command can end."""

import importlib
import io
import os
import sys
import threading
import warnings
from functools import cache
from typing import Any

import click

from cfe_guard._base import GuardWarning, MissingExtraError
from cfe_guard._files import InputError
from cfe_guard._tools import Stopped
from cfe_guard.cli._terminal import BAD_INPUT, INTERRUPTED, UNFINISHED, tell

_COMMANDS = ("audit", "bench", "check", "report")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"cfe_guard.cli._{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A terminal's encoding may lack a character that a table holds.
            sys.stdout.reconfigure(errors="backslashreplace")
        warn_once = cache(lambda text: tell(f"Warning: {text}"))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", GuardWarning)
                warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, MissingExtraError, OSError) as error:
            _drop_unwritable_output()
            if _has_spent(ctx):
                tell(f"Stopped: {error}\n{_how_to_go_on(ctx)}")
                ctx.exit(UNFINISHED)
            tell(f"Error: {error}")
            ctx.exit(BAD_INPUT)
        except Stopped as error:
            tell(f"Stopped: {error}\n{_how_to_go_on(ctx)}")
            ctx.exit(UNFINISHED)
        except KeyboardInterrupt as interrupt:
            tell(f"Interrupted. {_how_to_go_on(ctx)}")
            is_second = isinstance(interrupt.__context__, KeyboardInterrupt)
            if is_second and threading.active_count() > 1:
                os._exit(INTERRUPTED)  # Python would wait for the calls under way.
            ctx.exit(INTERRUPTED)


def _has_spent(ctx: click.Context) -> bool:
    """Exit code 2 promises that no call was made."""
    runner = ctx.meta.get("cfe_guard.runner")
    return bool(runner and runner.spent.calls)


def _drop_unwritable_output() -> None:
    """Python would try again on its way out, and replace the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _how_to_go_on(ctx: click.Context) -> str:
    if store := ctx.meta.get("cfe_guard.store"):
        return f"What was finished is saved in {store}. Run the command again to go on."
    return "Nothing was saved."


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cfe-guard")
def main() -> None:
    """Find out whether an LLM judge can be fooled, and grade under the guard.

    Exit codes: 0 done, 1 failed gate, 2 bad input, 3 unfinished, 130 interrupted.
    """
