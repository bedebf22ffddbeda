"""Showing text and figures. Untrusted text is made safe first."""

import re

from rich import box
from rich.table import Table

# Control characters, and those that are invisible or reorder what follows them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Spell out what a terminal would obey or a reader would miss. Line feeds and tabs stay."""
    return _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str, limit: int = 80) -> str:
    text = text if len(text) <= limit else text[: limit - 1] + "…"
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def figures_table(*headers: str) -> Table:
    """A column of names, then columns of figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(headers[0], overflow="fold")
    for header in headers[1:]:
        table.add_column(header, justify="right", no_wrap=True)
    return table
