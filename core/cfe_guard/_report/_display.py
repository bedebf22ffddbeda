"""Showing text and figures. Untrusted text is made safe first."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    items = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if items[most:] else items
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def table(
    headers: Sequence[str], rows: Iterable[Sequence[str | Text]], *, names: int = 1
) -> RenderableType:
    """Some columns of names, and then columns of figures. With no rows, nothing is printed."""
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        made.add_column(header, justify="left" if place < names else "right", overflow="fold")
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else Text(visible(cell)) for cell in row))
    return made if made.rows else Group()


def grid(rows: Iterable[tuple[str | Text, str]]) -> RenderableType:
    """Names with their texts, less those whose text is blank."""
    made = Table.grid(Column(no_wrap=True, style="bold"), Column(overflow="fold"), padding=(0, 2))
    for name, text in rows:
        if text:
            made.add_row(name, Text(visible(text)))
    return made if made.rows else Group()
