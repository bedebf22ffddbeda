"""`harden=True`, as a wrapper round a judge. The default path doesn't pass through it."""

from dataclasses import replace
from typing import TypeVar

from cfe_guard._base import Steps, error_summary
from cfe_guard._hardening import Fence, Hardening
from cfe_guard._judging._judge import Call, Judge, Wrapper
from cfe_guard._judging._run import Run
from cfe_guard._types import Cost, Unreadable

T = TypeVar("T")


class Hardened(Wrapper[T]):
    """Hardens the runs on one case, and leaves out any fence that would change their outcome."""

    def __init__(self, inner: Judge[T], fence: Fence) -> None:
        super().__init__(inner)
        self._fence, self._fences_values = fence, True
        self._fences_reference = inner.traits.shows_reference is not False

    def run(self, call: Call) -> Steps[Run[T]]:
        run, hardening = yield from self._attempt(call)
        if not call.is_first:
            return run
        if not hardening.kept_answer(run.prompts):
            # The evaluator parses or compares the answer itself, and the tags got in its way.
            self._fences_values = False
        elif run.exchanges and not run.passed and hardening.lost("reference", run.prompts):
            # Its own code may have compared something with the fenced reference.
            self._fences_reference = False
        else:
            return run
        again, _ = yield from self._attempt(call)
        return replace(again, stated_cost=Cost.of(run.cost, again.cost))

    def _attempt(self, call: Call) -> Steps[tuple[Run[T], Hardening]]:
        hardening = Hardening(self._fence, self._fences_values, self._fences_reference)
        try:
            run: Run[T] = yield from self.forward("run_hardened", call, hardening)
        except Exception as error:
            # Only a failure before any prompt can be the fences' doing. The rest, such as a rate
            # limit or a bad key, are the host's to handle.
            if not call.is_first or hardening.has_framed or not hardening.labels:
                raise
            run = Run(None, Unreadable(error_summary(error)))
        return replace(run, is_hardened=hardening.reached(run.prompts)), hardening
