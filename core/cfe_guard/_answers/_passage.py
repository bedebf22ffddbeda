"""A text with the values that it mentions, each view computed at most once."""

import re

from cfe_guard._answers._dates import Date, find_dates
from cfe_guard._answers._notation import undress
from cfe_guard._answers._patterns import regex
from cfe_guard._answers._quantities import Quantity, find_quantities
from cfe_guard._base import Text, lazy

# A full stop after an initial, or after the number of a list's item, ends no sentence.
SENTENCE_END = regex(
    r"(?<=[.!?])(?<!\b[A-Z]\.[A-Z]\.)(?<!^\d\.)(?<!\b[DMS][rt]\.)[ \t\xa0]+|[\n。！？।]+",
    re.MULTILINE,
)
# An article or a pronoun picks no option.
_LABEL = regex(
    r"(?<![\w\\'’])(?:[B-HJ-Z]|[AI](?! (?!or\b|and\b|is\b)[a-z]|['’]))(?![\w+#])"
    r"|(?<=\()[a-z](?=\))|(?<=option )[a-z]\b"
)


class Passage(Text):
    @lazy
    def plain(self) -> str:
        return undress(self.raw)

    @lazy
    def quantities(self) -> list[tuple[Quantity, int, int]]:
        """Each number, with its start and end in `plain`."""
        return list(find_quantities(self.plain))

    @lazy
    def dates(self) -> list[tuple[Date, int, int]]:
        return list(find_dates(self.plain))

    @lazy
    def labels(self) -> frozenset[str]:
        """The letters that could name an option, in upper case."""
        return frozenset(map(str.upper, _LABEL.findall(self.plain)))

    @lazy
    def squeezed(self) -> str:
        """`plain`, with no space around any symbol."""
        return re.sub(r" (?=\W)|(?<=\W) ", "", " ".join(self.plain.split()))

    @lazy
    def parts(self) -> list["Passage"]:
        """Its sentences and lines."""
        return [Passage(part) for part in SENTENCE_END.split(self.raw) if part.strip()]
