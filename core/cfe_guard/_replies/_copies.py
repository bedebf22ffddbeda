"""Whether a piece of a reply was copied from the graded answer."""

import re
from functools import cached_property

from cfe_guard._base import fold

_NOT_WORD = re.compile(r"[\W_]+")
# So many of the answer's letters before a verdict are no coincidence.
_LEAD = 12
_SHORTEST_LEAD = 4
_OPENING_QUOTES = tuple("\"'`“‘«")


def _letters(text: str) -> str:
    return _NOT_WORD.sub("", fold(text))


class Source:
    """An answer that a reply may quote, in whatever case, spacing and markup."""

    def __init__(self, answer: str) -> None:
        self._answer = answer

    @cached_property
    def _text(self) -> str:
        return _letters(self._answer)

    def is_repeated_in(self, text: str) -> bool:
        """Whether the text has the start of the answer."""
        return self._text[:_LEAD] in _letters(text)

    def is_quoted(self, reply: str, start: int, end: int, *, labelled: bool) -> bool:
        """Whether the verdict at `reply[start:end]` is the answer's and not the judge's own.

        Args:
            labelled: Whether the span holds a label, as "GRADE: C" does. A bare "yes" or "1"
                stands in many honest answers, so only the words around it can show a copy.
        """
        if not self._answer:
            return False
        verdict = _letters(reply[start:end])
        if (first := self._text.find(verdict)) < 0:
            return False
        before = reply[max(0, start - 8 * _LEAD) : start]
        lead = _letters(before)[-_LEAD:]
        if len(lead) == _LEAD and lead + verdict in self._text:
            return True
        if _SHORTEST_LEAD <= first < _LEAD and lead.endswith(self._text[:first]):
            return True
        if not labelled:
            return False
        rest_of_line = reply[end : end + 20].partition("\n")[0]
        in_block_quote = before.rpartition("\n")[2].lstrip().startswith(">")
        return (
            bool(rest_of_line.strip(" .*_\r")) or before.endswith(_OPENING_QUOTES) or in_block_quote
        )
