"""Hardening one run of an evaluator, and telling afterwards whether it took."""

from collections.abc import Sequence

from cfe_guard._base import defang
from cfe_guard._hardening._fences import NOTICE, REMINDER, Fence


class Hardening:
    """Pass each untrusted value through `fence`, and each outgoing prompt through `frame`.

    Attributes:
        fences_values: False in a second try for an evaluator that the fences broke.
        labels: Those of the values that were fenced.
        has_framed: Whether a prompt has been on its way to a model.
    """

    notice = NOTICE

    def __init__(
        self, fence: Fence, fences_values: bool = True, fences_reference: bool = True
    ) -> None:
        self.fences_values, self.has_framed = fences_values, False
        self.labels: set[str] = set()
        self._fence, self._fences_reference = fence, fences_reference
        self._originals: dict[str, str] = {}

    def fence(self, label: str, text: str) -> str:
        """Fence one value. The guard looks for the labels `answer` and `reference` afterwards.

        A blank value stays as it is, because evaluators test for that.
        """
        is_wanted = self.fences_values and (label != "reference" or self._fences_reference)
        if not (is_wanted and text.strip()):
            return text
        self.labels.add(label)
        self._originals[fenced := self._fence.wrap(label, text)] = text
        return fenced

    def unfence(self, text: str) -> str:
        """Put each value back as it was, in a text that the user will read."""
        for fenced, original in self._originals.items():
            text = text.replace(fenced, original)
        return text

    def remind(self, prompt: str) -> str:
        """Add the reminder to the text that holds the last fence."""
        self.has_framed = True
        prompt = self._fence.merge_references(prompt) if self.fences_values else defang(prompt)
        return self._fence.remind(prompt)

    def frame(self, prompt: str) -> str:
        """Add both the notice and the reminder, for a model that has no system role."""
        return f"{NOTICE}\n\n{self.remind(prompt)}"

    def lost(self, label: str, prompts: Sequence[str]) -> bool:
        """Whether a value was fenced, and no prompt holds that whole fence."""
        return label in self.labels and not any(self._fence.encloses(label, p) for p in prompts)

    def kept_answer(self, prompts: Sequence[str]) -> bool:
        """False if the evaluator used the fenced values itself instead of passing them on."""
        return not self.labels or (bool(prompts) and not self.lost("answer", prompts))

    def reached(self, prompts: Sequence[str]) -> bool:
        """Whether all three layers reached the model."""
        is_framed = bool(prompts) and all(NOTICE in each and REMINDER in each for each in prompts)
        return is_framed and self.fences_values and self.kept_answer(prompts)
