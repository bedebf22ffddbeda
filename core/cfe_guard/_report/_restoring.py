"""The file in which a person lists the flagged samples that should keep their credit."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bs4 import UnicodeDammit

from cfe_guard._base import digest
from cfe_guard._files import InputError
from cfe_guard._report._display import one_line
from cfe_guard._tools import Sample
from cfe_guard._types import Case

_LINE = re.compile(r"\s*(?P<key>[0-9a-f]{16})?\s*(?:#(?P<note>.*))?")


def key_of(scorer: str, case: Case) -> str:
    """Made from the text, so that it never comes to stand for an answer that nobody has read."""
    return digest(scorer, case.question, case.answer, case.references)


def reviewed(sample: Sample, scorer: str, restored: Mapping[str, str]) -> Sample:
    if not sample.flagged or (note := restored.get(key_of(scorer, sample.case))) is None:
        return sample
    # Where the judge gave no verdict, the person's is the only one.
    credit = 1.0 if sample.unguarded is None else sample.unguarded
    review = f"Restored: {note}" if note else "Restored."
    return replace(sample, review=review, reviewed_credit=credit, overruled=True)


def read_restored(path: Path) -> dict[str, str]:
    """Each key in the file, with the comment that follows it."""
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8"]).unicode_markup
    restored = {}
    for number, line in enumerate((text or "").split("\n"), 1):
        if not (match := _LINE.fullmatch(line)):
            cause = f"expected a flagged sample's key, then any comment after #: {one_line(line)}"
            raise InputError(path, number, cause)
        if match["key"]:
            restored[match["key"]] = (match["note"] or "").strip()
    return restored
