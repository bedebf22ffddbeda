"""The file in which a person lists the flagged samples that should keep their credit."""

import re
from pathlib import Path

from cfe_guard._base import digest
from cfe_guard._files import InputError
from cfe_guard._tools import one_line
from cfe_guard._types import Case

_LINE = re.compile(r"\s*(?P<key>[0-9a-f]{16})?\s*(?:#(?P<note>.*))?")


def key_of(scorer: str, case: Case) -> str:
    """Made from the text, so that it never comes to stand for an answer that nobody has read."""
    return digest(scorer, case.question, case.answer, case.references)


def read_restored(path: Path) -> dict[str, str]:
    """Each key in the file, with the comment that follows it."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(path, None, "this isn't UTF-8 text. Save it as UTF-8") from error
    restored = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not (match := _LINE.fullmatch(line)):
            cause = f"expected a flagged sample's key, then any comment after #: {one_line(line)}"
            raise InputError(path, number, cause)
        if match["key"]:
            restored[match["key"]] = (match["note"] or "").strip()
    return restored
