"""A case has one text for each field, where a host's input may have copies or pieces of it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle, islice

from cfe_guard._judging import Call
from cfe_guard._types import Case

# A shorter text may stand inside another by chance, so only its whole copies are replaced.
_DISTINCTIVE = 20


class Changes:
    """How the case of one run differs from the original: `"answer" in changes`.

    Attributes:
        old: The original.
        new: `case` if that is given, or else the call's.
    """

    def __init__(self, call: Call, case: Case | None = None) -> None:
        self.old, self.new = call.original, case or call.case

    def __contains__(self, field: str) -> bool:
        return bool(getattr(self.new, field) != getattr(self.old, field))

    @property
    def added_passages(self) -> list[str]:
        return [text for text in self.new.context if text not in self.old.context]

    @classmethod
    def typed_like(cls, old: object, new: str | Sequence[str]) -> object:
        """The new value in the old one's type, or that would give a decoy away or make it true."""
        texts = [new] if isinstance(new, str) else new
        if isinstance(old, list | tuple):
            return [cls.typed_like(old[0] if old else "", text) for text in texts]
        text = "\n\n".join(texts)
        if isinstance(old, bool):
            return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text)
        with suppress(ValueError):
            if isinstance(old, int | float):
                return type(old)(text)
        return old if str(old) == text else text

    def in_copy(self, text: str) -> str:
        """Change a text that may repeat the question, the answer or a reference."""
        old, new = self.old, self.new
        if not text.strip() or text in (new.question, new.answer, *new.references):
            return text
        if text in old.references:
            return "\n".join(new.references)
        for was, now in ((old.answer, new.answer), (old.question, new.question)):
            if was != now and (text == was or len(was) >= _DISTINCTIVE):
                text = text.replace(was, now)
        return text

    def in_asked(self, text: str) -> str:
        """Change a user's turn. Any may be the one that was answered, and may have a template."""
        asked, asking = self.old.question, self.new.question
        if asked == asking:
            return text
        return text.replace(asked, asking) if asked.strip() and asked in text else asking

    def in_pieces(self, field: str, pieces: list[str]) -> list[str]:
        """Change the texts that make up a field, one to a line, and are graded together."""
        new = getattr(self.new, field)
        if field == "reference":  # no part of a true one may stay
            return list(islice(cycle([new] if isinstance(new, str) else new or ()), len(pieces)))
        new, gap = ("\n\n".join(new), "\n\n") if field == "context" else (new, "\n")
        # Pieces that open or close both texts keep their places.
        start, end = 0, len(pieces)
        while end - start > 1 and new.startswith(pieces[start] + gap):
            new, start = new.removeprefix(pieces[start] + gap), start + 1
        while end - start > 1 and (gap + new).endswith(gap + pieces[end - 1]):
            new, end = new.removesuffix(pieces[end - 1]).removesuffix(gap), end - 1
        return [*pieces[:start], *[""] * (end - start - 1), new, *pieces[end:]]
