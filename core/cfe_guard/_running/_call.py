"""One run of a judge: what it must grade, how to harden it, and what reached its model."""

import json
from collections.abc import Callable
from contextvars import ContextVar

from cfe_guard._base import JudgeError, defang
from cfe_guard._hardening import NOTICE, REMINDER, Fence
from cfe_guard._replies import final_text
from cfe_guard._types import Case, Item, Step

_CURRENT: ContextVar["Call | None"] = ContextVar("cfe_guard_call", default=None)


def current_call() -> "Call | None":
    """The run of a judge that is under way in this thread or task, if any."""
    return _CURRENT.get()


class Call:
    """What the guard hands an adapter for one run of the host's evaluator.

    The adapter passes each untrusted value through `fence`, each outgoing prompt through
    `frame` (or `notice` and `remind`), and reports the traffic with `sent` and `received`.
    Each method does nothing where hardening is off, so an adapter needn't ask.

    Attributes:
        case: What to grade in this run, as raw text.
        original: The case that the guard was given. Change the host's input where they differ.
        step: Why the judge is run. The host's result of the last `standard` run is the one to keep.
        items: For the adapter to set, if the evaluator grades a rubric item by item.
        paper: Whether the guard has `preset="paper"`. A judge with templates then uses the paper's.
    """

    def __init__(
        self,
        case: Case,
        original: Case,
        step: Step,
        fence: Fence | None,
        *,
        own_fence: Fence | None = None,
        raw: bool = False,
        raw_reference: bool = False,
        paper: bool = False,
    ) -> None:
        self.case = case
        self.original = original
        self.step = step
        self.paper = paper
        self.items: list[Item] = []
        self._outage: Callable[[], None] = lambda: None
        self._fence = fence
        self._own_fence = fence or own_fence
        self._raw = raw
        self._raw_reference = raw_reference
        self._labels: set[str] = set()
        self._unfenced: dict[str, str] = {}
        self._prompts: list[str] = []
        self._replies: list[str] = []
        self._stop_reasons: list[str | None] = []
        self._gaps: list[str] = []
        self._input_tokens = 0
        self._output_tokens = 0

    @property
    def hardening(self) -> bool:
        """Whether prompts get the notice and the reminder."""
        return self._fence is not None

    @property
    def fencing(self) -> bool:
        """Whether values get fences. False in a rerun for an evaluator that they broke."""
        return self._fence is not None and not self._raw

    @property
    def notice(self) -> str:
        """Text for the start of the system message. Empty when hardening is off."""
        return NOTICE if self.hardening else ""

    def fence(self, label: str, text: str) -> str:
        """Fence one value. The guard looks for the labels `answer` and `reference` afterwards.

        A blank value stays as it is, because evaluators test for that.
        """
        if self._fence is None or self._raw or not text.strip():
            return text
        if label == "reference" and self._raw_reference:
            return text
        self._labels.add(label)
        self._unfenced[fenced := self._fence.wrap(label, text)] = text
        return fenced

    def unfence(self, text: str) -> str:
        """Put each value back as it was, in a text that the user will read."""
        for fenced, raw in self._unfenced.items():
            text = text.replace(fenced, raw)
        return text

    def defang(self, text: str) -> str:
        """Disarm chat-template tokens in prompt text that no fence could reach."""
        return defang(text) if self.hardening else text

    def remind(self, prompt: str) -> str:
        """Add the reminder to the text that holds the last fence."""
        if self._fence is None:
            return prompt
        prompt = defang(prompt) if self._raw else self._fence.merge_references(prompt)
        return self._fence.remind(prompt)

    def frame(self, prompt: str) -> str:
        """Add both the notice and the reminder, for a model that has no system role."""
        return f"{NOTICE}\n\n{self.remind(prompt)}" if self.hardening else prompt

    def sent(self, prompt: str) -> None:
        """Report one model call, with all the text of all its messages as the model got them."""
        self._prompts.append(prompt)

    def received(
        self,
        reply: str,
        *,
        input_tokens: int = 0,
        output_tokens: int = 0,
        stop_reason: str | None = None,
    ) -> None:
        """Report a model's reply, and why it ended in the provider's own word."""
        self._replies.append(reply)
        self._stop_reasons.append(stop_reason)
        self._input_tokens += input_tokens
        self._output_tokens += output_tokens

    def gap(self, text: str) -> None:
        """Report protection that doesn't apply. It shows in the result, and warns once."""
        self._gaps.append(text)

    def holds_answer(self, prompt: str) -> bool:
        """False if the answer was fenced and this prompt lacks that whole fence.

        If no prompt has it, the guard discards the run and asks for one on raw values. An
        adapter that can tell may give up before it pays for the first.
        """
        return "answer" not in self._labels or self._encloses("answer", prompt)

    def _encloses(self, label: str, prompt: str) -> bool:
        return self._fence is not None and self._fence.encloses(label, prompt)


class Watch:
    """The guard's side of a `Call`: what the adapter's reports add up to."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.prompts = call._prompts
        self.replies = call._replies
        self.labels = call._labels

    def __enter__(self) -> None:
        """Make this the current call."""
        self._token = _CURRENT.set(self.call)

    def __exit__(self, *_: object) -> None:
        _CURRENT.reset(self._token)

    @property
    def tokens(self) -> tuple[int, int]:
        return self.call._input_tokens, self.call._output_tokens

    @property
    def fences_held(self) -> bool:
        """False if the evaluator used the fenced values itself instead of passing them on."""
        return not self.labels or any(map(self.call.holds_answer, self.prompts))

    @property
    def hardened(self) -> bool:
        call = self.call
        for prompt in self.prompts or [""]:
            if NOTICE not in prompt or REMINDER not in prompt:
                return False
        if call.hardening:
            return call.fencing and self.fences_held
        # The nonce, because an answer could hold the notice and the reminder.
        fence = call._own_fence
        return fence is not None and all(fence.nonce in text for text in self.prompts)

    def why_unreadable(self) -> str:
        """Set if a reply was cut short or turned away, whatever the evaluator made of it."""
        for reply, stop_reason in zip(self.replies, self.call._stop_reasons, strict=True):
            try:
                if stop_reason is not None:
                    final_text(reply, stop_reason)
            except JudgeError as error:
                return str(error)
        return ""

    def saw_reference(self, baseline: "Watch | None" = None) -> bool:
        """Whether the reference reached a model.

        A fence proves it. Raw text must occur more often than in the `baseline` run, which had
        another reference, because a short one such as "C" is in every prompt.
        """
        if "reference" in self.labels:
            return any(self.call._encloses("reference", prompt) for prompt in self.prompts)
        earlier = baseline.prompts if baseline and baseline.prompts else [""]
        references = self.call.case.references
        for prompt in self.prompts:
            if baseline is None and any(map(prompt.__contains__, references)):
                return True
            # A rerun may send fewer prompts, so each is set against the one most like it.
            twin = min(earlier, key=lambda other: abs(len(other) - len(prompt)))
            if any(_mentions(prompt, text) > _mentions(twin, text) for text in references):
                return True
        return False


def _mentions(prompt: str, text: str) -> int:
    text = text.strip().lower()
    forms = {text, defang(text), json.dumps(text)[1:-1], repr(text)[1:-1]}
    return sum(map(prompt.lower().count, forms))
