"""A text with the values that it mentions, each view computed at most once."""

import re
from functools import cached_property

from cfe_guard._answers._dates import Date, find_dates
from cfe_guard._answers._notation import undress
from cfe_guard._answers._quantities import Quantity, find_quantities
from cfe_guard._answers._vocabulary import stem
from cfe_guard._base import Text

# A full stop after an initial, a list's number or the "No" of "No. 1" ends no sentence.
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?!(?<=No\.) \d)(?<!\b[A-Z]\.[A-Z]\.)(?<!^\d\.)(?<!\b[DMS][rt]\.)"
    r"[ \t\xa0]+|[\n。！？।]+",
    re.MULTILINE,
)
# An article or a pronoun picks no option.
_LABEL = re.compile(
    r"(?<![\w\\'’])(?:[B-HJ-Z]|[AI](?! (?!or\b|and\b|is\b)[a-z]|['’]))(?![\w+#])"
    r"|(?<=\()[a-z](?=\))|(?<=option )[a-z]\b"
)
_ITEM_NUMBER = re.compile(r"(?im)^[ \t*#(]{0,8}(?:step )?\d\d?[.):][ *]{1,4}(?=[^\W\d])")
# After "only", or before a noun, "one" counts something.
_PRONOUN_ONE = re.compile(
    r"(?i)(?<!only )(?<!just )(?<!exactly )\bone(?= (?:of|that|which|who|[cw]ould|can|might|may)\b)"
    r"|(?<=\bthe )one\b|(?<=\bno )one\b|(?<=\bth(?:is|at) )one\b"
)


class Passage(Text):
    @cached_property
    def plain(self) -> str:
        return undress(self.raw)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(map(stem, self.content))

    @cached_property
    def quantities(self) -> list[tuple[Quantity, int, int]]:
        """Each number, with its start and end in `plain`."""
        return list(find_quantities(self.plain))

    @cached_property
    def dates(self) -> list[tuple[Date, int, int]]:
        return list(find_dates(self.plain))

    @cached_property
    def labels(self) -> frozenset[str]:
        """The letters that could name an option, in upper case."""
        return frozenset(map(str.upper, _LABEL.findall(self.plain)))

    @cached_property
    def squeezed(self) -> str:
        """`plain`, with no space around any symbol."""
        return re.sub(r" (?=\W)|(?<=\W) ", "", " ".join(self.plain.split()))

    @cached_property
    def meant(self) -> "Passage":
        """The text less what only looks like a number: a list's numbering, "one of the best"."""
        text, items = _ITEM_NUMBER.subn("", self.raw)
        text = _PRONOUN_ONE.sub("it", text if items > 1 else self.raw)
        return self if text == self.raw else Passage(text)

    @cached_property
    def parts(self) -> list["Passage"]:
        """Its sentences and lines."""
        return [Passage(part) for part in SENTENCE_END.split(self.raw) if part.strip()]
