"""One run of a scorer: its model calls, and how it ended."""

import re
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

from inspect_ai.model import Model, ModelOutput
from inspect_ai.scorer import Score

from cfe_guard import ProviderError
from cfe_guard._kit import Traffic, text_of
from cfe_guard.adapter import Call, Reply
from cfe_guard.inspect._cases import Snapshot
from cfe_guard.inspect._models import Attempt, as_reply, attempts_made
from cfe_guard.inspect._rubrics import Recorded

WATCHING: ContextVar["Scoring | None"] = ContextVar("cfe_guard_scoring", default=None)
"""Set while this task is inside a run of a guarded scorer."""
_GRADE = re.compile(r"GRADE:\W{0,4}([CPI])\b")


class Scoring(Traffic):
    """This is the `output` of each `Run` in this adapter.

    Attributes:
        error: What the scorer raised because of a reply.
        model: The first model that it called.
        stopped_at: The model and the prompt at which the run was stopped, before they were sent.
    """

    score: Score | None = None
    error: Exception | None = None
    model: Model | None = None
    stopped_at: tuple[str, str] | None = None

    def __init__(self, sample: Snapshot, call: Call) -> None:
        super().__init__()
        self.sample, self.call = sample, call
        self._answered: list[Recorded] = []

    async def watch(self, run: Callable[[], Awaitable[Score | None]]) -> None:
        token = WATCHING.set(self)
        try:
            with attempts_made(by_guard=not self.call.is_first) as attempts:
                self.score = await run()
        except Exception as error:
            self.error = error
        finally:
            WATCHING.reset(token)
            for attempt in attempts:
                self.note(attempt)
        if self.error and not self.explains(self.error, is_first=self.call.is_first):
            raise self.error

    def note(self, attempt: Attempt) -> None:
        event, prompt = attempt.event, text_of(attempt.event.input)
        self.model = self.model or attempt.model
        if event.error is not None:
            self.add(prompt, attempt.error or ProviderError("A logged call failed."))
        else:
            self.add(prompt, as_reply(event.output), event.model)
            self._answered.append(Recorded(event.model, prompt, event.output))

    def own_score(self) -> Score | None:
        """The score as the user would have had it. Call this once, when the guard is done."""
        return self.score

    @property
    def recorded(self) -> list[Recorded]:
        """The calls, less the failures that a retry made good."""
        last = {each.prompt: each.reply for each in self.exchanges}
        failed = [prompt for prompt, reply in last.items() if not isinstance(reply, Reply)]
        nothing = ModelOutput.from_content("", "")
        return [*self._answered, *(Recorded("", prompt, nothing) for prompt in failed)]

    @property
    def uses_letters(self) -> bool:
        """Whether a scorer of the user's own has its judge end in `GRADE: C`, as Inspect's do."""
        value, answer = self.score.value if self.score else None, self.call.case.answer
        return any(
            value in _GRADE.findall(reply.text) or _GRADE.search(prompt.replace(answer, ""))
            for prompt, reply, _ in self.exchanges
            if isinstance(reply, Reply)
        )
