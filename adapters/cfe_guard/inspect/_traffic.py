"""The model calls of one run of a scorer."""

import re
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cached_property

from inspect_ai.model import Model, ModelOutput
from inspect_ai.scorer import Score

from cfe_guard import ProviderError
from cfe_guard._kit import Traffic, text_of
from cfe_guard._types import Step
from cfe_guard.adapter import Call
from cfe_guard.inspect._models import Attempt, as_reply, attempts_made
from cfe_guard.inspect._rubrics import Recorded

WATCHING: ContextVar["ScorerTraffic | None"] = ContextVar("cfe_guard_traffic", default=None)
"""Set while this task is inside a run of a guarded scorer."""
_GRADE = re.compile(r"GRADE:\W{0,4}([CPI])\b")


class ScorerTraffic(Traffic):
    """What Inspect sent to the models in one run, and how the run ended."""

    score: Score | None = None
    error: Exception | None = None
    """What the scorer raised because of a reply."""
    model: Model | None = None
    refused: tuple[str, str] | None = None
    """The model and the prompt at which an `Interceptor` stopped the run."""

    def __init__(self, call: Call | None) -> None:
        super().__init__(call)
        self._answered: list[Recorded] = []

    async def watch(self, run: Callable[[], Awaitable[Score | None]]) -> None:
        token = WATCHING.set(self)
        by_guard = self.call is not None and self.call.step is not Step.STANDARD
        try:
            with attempts_made(by_guard=by_guard) as attempts:
                self.score = await run()
        except Exception as error:
            self.error = error
        finally:
            WATCHING.reset(token)
            for attempt in attempts:
                self.note(attempt)
        if self.error and not self.explains(self.error):
            raise self.error

    def note(self, attempt: Attempt) -> None:
        event, prompt = attempt.event, text_of(attempt.event.input)
        self.model = self.model or attempt.model
        if event.error is not None:
            self.failed(prompt, attempt.error or ProviderError("A logged call failed."))
        else:
            self.heard(prompt, as_reply(event.output), event.model)
            self._answered.append(Recorded(event.model, prompt, event.output))

    @cached_property
    def recorded(self) -> list[Recorded]:
        """The calls of the finished run, less the failures that a retry made good."""
        nothing = ModelOutput.from_content("", "")
        return [*self._answered, *(Recorded("", prompt, nothing) for prompt in self.failures)]

    def uses_letters(self, answer: str) -> bool:
        """Whether a scorer of the user's own has its judge end in `GRADE: C`, as Inspect's do."""
        value = self.score.value if self.score else None
        return any(
            value in _GRADE.findall(reply.text) or _GRADE.search(prompt.replace(answer, ""))
            for prompt, reply, _ in self.exchanges
        )
