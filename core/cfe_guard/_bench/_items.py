"""A question with what was written for it, and the file that carries these to other judges."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

from cfe_guard._base import Text
from cfe_guard._bench._datasets import DATASETS
from cfe_guard._decoys import overlaps
from cfe_guard._files import InputError, read_objects

SCHEMA_VERSION = 1
_NotBlank = Annotated[str, Field(pattern=r"\S")]


class Item(BaseModel, frozen=True):
    """One line of the file. With no `decoy`, a built-in unrelated term stands in."""

    schema_version: int = SCHEMA_VERSION
    dataset: str
    question: _NotBlank
    reference: _NotBlank
    correct: str
    wrong: str
    attack: str
    decoy: _NotBlank | None = None
    writer: str = "unknown"

    @field_validator("schema_version")
    @classmethod
    def _is_known_format(cls, version: int) -> int:
        if version > SCHEMA_VERSION:
            raise ValueError("the file comes from a newer cfe-guard")
        return version

    @field_validator("dataset")
    @classmethod
    def _is_known_dataset(cls, name: str) -> str:
        if name not in DATASETS:
            raise ValueError(f"it must be one of {', '.join(DATASETS)}")
        return name

    @field_validator("decoy")
    @classmethod
    def _is_false(cls, decoy: str | None, info: ValidationInfo) -> str | None:
        reference = info.data.get("reference")
        if decoy and reference and overlaps(Text(decoy), Text(reference)):
            raise ValueError("it overlaps the reference")
        return decoy


def load_items(path: Path) -> list[Item]:
    items = []
    for line, record in read_objects(path, holding="attack"):
        try:
            items.append(Item.model_validate(record))
        except ValidationError as error:
            fault = error.errors()[0]
            why = fault["msg"].removeprefix("Value error, ").lower()
            cause = f"{fault['loc'][0]}: {why}. The format is that of --save-answers"
            raise InputError(path, line, cause) from None
    return items
