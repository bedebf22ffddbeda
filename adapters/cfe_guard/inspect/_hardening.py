"""All that only `harden=True` needs: fenced values, and a hook that frames each prompt."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import cache

import anyio
import anyio.lowlevel
from inspect_ai.hooks import BeforeModelGenerate, Hooks, ModelUsageData, hooks
from inspect_ai.model import ChatMessage, ChatMessageSystem
from inspect_ai.scorer import Score, Scorer
from inspect_ai.solver import TaskState

from cfe_guard._base import defang, map_text
from cfe_guard._kit import harden_chat, text_of, written
from cfe_guard.adapter import Call, Hardening
from cfe_guard.inspect._cases import Snapshot, Stage, map_content
from cfe_guard.inspect._private import is_built_in_judge
from cfe_guard.inspect._scoring import WATCHING, Scoring

_IN_FLIGHT: ContextVar[list[ChatMessage] | None] = ContextVar("cfe_guard_sending", default=None)


async def hardened_scoring(
    scorer: Scorer, real: TaskState, sample: Snapshot, call: Call, hardening: Hardening
) -> Scoring:
    """Run the scorer with fenced values. If they can't reach its judge, the run has no score."""

    async def attempt(
        call: Call, hardening: Hardening | None, admit: Callable[[str], bool] | None = None
    ) -> Scoring:
        return await _Interceptor(_FencedStage(sample, call, hardening), real, admit).run(scorer)

    if not (call.is_first and hardening.fences_values) or is_built_in_judge(scorer):
        return await attempt(call, hardening)
    # Other code may never call a judge, or may pick the answer apart. Raw values come first: if
    # they need no judge, that was the scorer's one, unchanged run.
    scoring = await attempt(call, None, _admit_none)
    if scoring.stopped_at:
        scoring = await attempt(call, hardening, lambda text: not hardening.lost("answer", [text]))
    if not scoring.stopped_at:
        return scoring
    # A first prompt that is the same for any answer is a step on the way, such as writing a
    # rubric. Otherwise the fences are lost, and the core asks for a run on raw values.
    other_answer = replace(call, case=replace(call.case, answer="Not known."))
    other = await attempt(other_answer, hardening, _admit_none)
    return await attempt(call, hardening) if other.stopped_at == scoring.stopped_at else scoring


async def first_request(scorer: Scorer, sample: Snapshot, call: Call) -> tuple[str, str] | None:
    """The model that the scorer would call first, and its prompt. Nothing is sent."""
    stage = _FencedStage(sample, call, None)
    return (await _Interceptor(stage, stage.state, _admit_none).run(scorer)).stopped_at


def _admit_none(prompt: str) -> bool:
    return False


class _FencedStage(Stage):
    """Even the first run gets a copy of the state, so its writes have to be handed back."""

    def __init__(self, before: Snapshot, call: Call, hardening: Hardening | None) -> None:
        self.sample, self.call, self.hardening = before, call, hardening
        super().__init__(before, call)
        self._metadata = map_text(self.state.metadata, str)
        self._store = map_text(dict(self.state.store.items()), str)

    def fence(self, label: str, text: str) -> str:
        return self.hardening.fence(label, text) if self.hardening else text

    def argument(self, text: str) -> str:
        # Scorers compare arguments in code, so they get no fence.
        return defang(text) if self.hardening else text

    def keep(self, real: TaskState, score: Score | None) -> Score | None:
        """Give the real state what the scorer wrote, and return its score without fences."""
        state, unfence = self.state, self.hardening.unfence if self.hardening else str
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


class _Interceptor(Scoring):
    """Hardens each prompt on its way out, if its stage is hardened.

    Args:
        real: The sample's own state.
        admit: Sees the first prompt. If it says no, the run ends there, before anything is paid.
    """

    def __init__(
        self, stage: _FencedStage, real: TaskState, admit: Callable[[str], bool] | None
    ) -> None:
        super().__init__(stage.sample, stage.call)
        self._stage, self._real, self._admit = stage, real, admit
        self._scope = anyio.CancelScope()
        self._originals: dict[int, tuple[ChatMessage, ChatMessage | None]] = {}

    async def run(self, scorer: Scorer) -> Scoring:
        _register_hook()
        # Inspect swallows a hook's errors, so what really went out is read from its record.
        with self._scope:
            await self.watch(lambda: self._stage.score(scorer))
        if self.stopped_at:
            self.score = None
        return self

    def own_score(self) -> Score | None:
        return self._stage.keep(self._real, self.score)

    async def sending(self, model: str, messages: list[ChatMessage]) -> None:
        self.restore(messages)  # a retry brings back what was hardened
        prompt = text_of(messages)
        admit, self._admit = self._admit, None
        if self.stopped_at or (admit and not admit(prompt)):
            self.stopped_at = self.stopped_at or (model, prompt)
            self._scope.cancel()
            await anyio.lowlevel.checkpoint()
            raise asyncio.CancelledError  # a bare asyncio task is outside the scope
        if self._stage.hardening and messages:
            self._harden(self._stage.hardening, messages)

    def restore(self, messages: list[ChatMessage]) -> None:
        """Undo the hardening of a list, which may be the scorer's own."""
        restored = (self._originals.get(id(m), (m, m))[1] for m in messages)
        messages[:] = [message for message in restored if message is not None]

    def _harden(self, hardening: Hardening, messages: list[ChatMessage]) -> None:
        pairs: list[tuple[ChatMessage, ChatMessage | None]] = [
            (m.model_copy(update={"content": map_content(m.content, str)}), m) for m in messages
        ]
        if messages[0].role != "system":  # Inspect's providers all take one
            pairs.insert(0, (ChatMessageSystem(content=""), None))
        harden_chat(hardening, [hardened for hardened, _ in pairs])
        self._originals |= {id(pair[0]): pair for pair in pairs}
        messages[:] = [hardened for hardened, _ in pairs]


class _Hardening(Hooks):
    def enabled(self) -> bool:
        return isinstance(WATCHING.get(), _Interceptor)

    async def on_before_model_generate(self, data: BeforeModelGenerate) -> None:
        if isinstance(scoring := WATCHING.get(), _Interceptor):
            # The cache files a reply under this very list, so then it must stay as it was sent.
            _IN_FLIGHT.set(None if data.cache else data.input)
            await scoring.sending(data.model_name, data.input)

    async def on_model_usage(self, data: ModelUsageData) -> None:
        if isinstance(scoring := WATCHING.get(), _Interceptor) and (messages := _IN_FLIGHT.get()):
            _IN_FLIGHT.set(None)
            scoring.restore(messages)


@cache
def _register_hook() -> None:
    # Late, because Inspect announces at start-up every hook that it finds.
    hooks("hardening", "Hardens the prompts of guarded scorers.")(_Hardening)
