"""The command group, and the exit code and message for each way that a command can end."""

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
from cfe_guard.cli._audit import audit
from cfe_guard.cli._bench import bench
from cfe_guard.cli._check import check
from cfe_guard.cli._report import report
from cfe_guard.cli._terminal import BAD_INPUT, INTERRUPTED, UNFINISHED, tell


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        warn_once = cache(lambda text: tell(f"Warning: {text}"))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", GuardWarning)
                # The commands report the guard's gaps themselves, with counts.
                warnings.filterwarnings("ignore", "cfe-guard: ", GuardWarning)
                warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, MissingExtraError, OSError, Stopped) as error:
            _drop_unwritable_output()
            runner = ctx.meta.get("cfe_guard.runner")
            # The code for bad input promises that no call was made.
            if isinstance(error, Stopped) or (runner and runner.budget.calls):
                tell(f"Stopped: {error}\n{_how_to_go_on(ctx)}")
                ctx.exit(UNFINISHED)
            tell(f"Error: {error}")
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt as interrupt:
            tell(f"Interrupted. {_how_to_go_on(ctx)}")
            is_second = isinstance(interrupt.__context__, KeyboardInterrupt)
            if is_second and threading.active_count() > 1:
                os._exit(INTERRUPTED)  # Python would wait for the calls under way.
            ctx.exit(INTERRUPTED)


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


@click.group(
    cls=_Commands,
    commands=[audit, bench, check, report],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="cfe-guard")
def main() -> None:
    """Find out whether an LLM judge can be fooled, and grade under the guard.

    Exit codes: 0 done, 1 failed gate, 2 bad input, 3 unfinished, 130 interrupted.
    """
