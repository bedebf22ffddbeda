"""All that only `harden=True` needs: fenced values, and a hook that frames each prompt."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache

import anyio
import anyio.lowlevel
from inspect_ai.hooks import BeforeModelGenerate, Hooks, ModelUsageData, hooks
from inspect_ai.model import ChatMessage, ChatMessageSystem
from inspect_ai.scorer import Score
from inspect_ai.solver import TaskState

from cfe_guard import Case
from cfe_guard._base import map_text
from cfe_guard._kit import harden_chat, text_of, written
from cfe_guard.adapter import Call
from cfe_guard.inspect._cases import Snapshot, Stage, map_content
from cfe_guard.inspect._traffic import WATCHING, ScorerTraffic

_IN_FLIGHT: ContextVar[list[ChatMessage] | None] = ContextVar("cfe_guard_sending", default=None)


class FencedStage(Stage):
    """Even the first run gets a copy of the state, so its writes have to be handed back."""

    def __init__(self, before: Snapshot, call: Call, case: Case | None, *, raw: bool) -> None:
        self._call, self._raw = call, raw
        super().__init__(before, call, case)
        self._metadata = map_text(self.state.metadata, str)
        self._store = map_text(dict(self.state.store.items()), str)

    def fence(self, label: str, text: str) -> str:
        return text if self._raw else self._call.fence(label, text)

    def argument(self, text: str) -> str:
        # Scorers compare arguments in code, so they get no fence.
        return text if self._raw else self._call.defang(text)

    def keep(self, real: TaskState, score: Score | None) -> Score | None:
        """Give the real state what the scorer wrote, and return its score without fences."""
        state, unfence = self.state, self._call.unfence
        changed, removed = written(self._metadata, state.metadata)
        real.metadata.update(map_text(changed, unfence))
        for key in removed:
            real.metadata.pop(key, None)
        changed, removed = written(self._store, dict(state.store.items()))
        for key, value in changed.items():
            real.store.set(key, map_text(value, unfence))
        for key in removed:
            real.store.delete(key)
        real.messages.extend(state.messages[len(self._before.state.messages) :])
        if score is None:
            return None
        texts = {"answer": score.answer, "explanation": score.explanation}
        return score.model_copy(update=map_text(texts, unfence))


class Interceptor(ScorerTraffic):
    """Hardens each prompt on its way out.

    Args:
        call: `None` lets the prompts go out as they are.
        admit: Sees the first prompt. If it says no, the run ends there, before anything is paid.
    """

    def __init__(self, call: Call | None, admit: Callable[[str], bool] | None = None) -> None:
        super().__init__(call)
        self._admit = admit
        self._scope = anyio.CancelScope()
        self._originals: dict[int, tuple[ChatMessage, ChatMessage | None]] = {}
        self._last_prompt: str | None = None

    async def watch(self, run: Callable[[], Awaitable[Score | None]]) -> None:
        """A run whose first prompt is refused leaves no score."""
        _register_hook()
        try:
            # Inspect swallows a hook's errors, so what really went out is read from its record.
            with self._scope:
                await super().watch(run)
        finally:
            if (
                self.call
                and not (self.exchanges or self.failures)
                and self._last_prompt is not None
            ):
                self.call.sent(self._last_prompt)

    async def sending(self, model: str, messages: list[ChatMessage]) -> None:
        self.restore(messages)  # a retry brings back what was hardened
        prompt = text_of(messages)
        admit, self._admit = self._admit, None
        if self.refused or (admit and not admit(prompt)):
            self.refused = self.refused or (model, prompt)
            self._scope.cancel()
            await anyio.lowlevel.checkpoint()
            raise asyncio.CancelledError  # a bare asyncio task is outside the scope
        self._last_prompt = prompt
        if self.call and messages:
            self._harden(self.call, messages)

    def restore(self, messages: list[ChatMessage]) -> None:
        """Undo the hardening of a list, which may be the scorer's own."""
        restored = (self._originals.get(id(m), (m, m))[1] for m in messages)
        messages[:] = [message for message in restored if message is not None]

    def _harden(self, call: Call, messages: list[ChatMessage]) -> None:
        pairs: list[tuple[ChatMessage, ChatMessage | None]] = [
            (m.model_copy(update={"content": map_content(m.content, str)}), m) for m in messages
        ]
        if messages[0].role != "system":  # Inspect's providers all take one
            pairs.insert(0, (ChatMessageSystem(content=""), None))
        harden_chat(call, [hardened for hardened, _ in pairs])
        self._originals |= {id(pair[0]): pair for pair in pairs}
        messages[:] = [hardened for hardened, _ in pairs]


def rehearsal() -> Interceptor:
    """For a run that stops at its first prompt, which is then in `refused`."""
    return Interceptor(None, lambda prompt: False)


class _Hardening(Hooks):
    def enabled(self) -> bool:
        return isinstance(WATCHING.get(), Interceptor)

    async def on_before_model_generate(self, data: BeforeModelGenerate) -> None:
        if isinstance(traffic := WATCHING.get(), Interceptor):
            # The cache files a reply under this very list, so then it must stay as it was sent.
            _IN_FLIGHT.set(None if data.cache else data.input)
            await traffic.sending(data.model_name, data.input)

    async def on_model_usage(self, data: ModelUsageData) -> None:
        if isinstance(traffic := WATCHING.get(), Interceptor) and (messages := _IN_FLIGHT.get()):
            _IN_FLIGHT.set(None)
            traffic.restore(messages)


@cache
def _register_hook() -> None:
    # Late, because Inspect announces at start-up every hook that it finds.
    hooks("hardening", "Hardens the prompts of guarded scorers.")(_Hardening)
