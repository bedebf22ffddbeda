"""The model calls of one run of a scorer."""

import re
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

from inspect_ai.event import ModelEvent
from inspect_ai.model import Model
from inspect_ai.scorer import Score

from cfe_guard.adapter import Traffic, text_of
from cfe_guard.inspect._models import as_reply
from cfe_guard.inspect._private import collect_model_events

WATCHING: ContextVar["ScorerTraffic | None"] = ContextVar("cfe_guard_traffic", default=None)
"""Set while this task is inside a run of a guarded scorer."""
_GRADE = re.compile(r"GRADE:\W{0,4}([CPI])\b")


class ScorerTraffic(Traffic):
    """Reads Inspect's own record of what was sent, and touches nothing."""

    score: Score | None = None
    model: Model | None = None
    refused: tuple[str, str] | None = None
    """The model and the prompt at which an `Interceptor` stopped the run."""

    async def watch(self, run: Callable[[], Awaitable[Score | None]]) -> None:
        token = WATCHING.set(self)
        try:
            with collect_model_events() as attempts:
                self.score = await run()
        finally:
            WATCHING.reset(token)
            for event, model in attempts:
                self.note(event, model)

    def note(self, event: ModelEvent, model: Model | None = None) -> None:
        if event.error is not None:
            return self.failed(text_of(event.input), RuntimeError(event.error))
        self.model, self.unreadable = self.model or model, event.output.error or self.unreadable
        return self.heard(text_of(event.input), as_reply(event.output), event.model)

    def uses_letters(self, answer: str) -> bool:
        """Whether a scorer of the user's own has its judge end in `GRADE: C`, as Inspect's do."""
        value = self.score.value if self.score else None
        return any(
            value in _GRADE.findall(reply.text) or _GRADE.search(prompt.replace(answer, ""))
            for prompt, reply, _ in self.exchanges
        )
