"""False references and foreign cases. Nothing here runs a judge."""

from cfe_guard._decoys._drawing import (
    as_reference,
    overlaps,
    plausible_decoys,
    unrelated_decoys,
    usable_decoys,
)
from cfe_guard._decoys._foreign import foreign_question, planted_fault

__all__ = [
    "as_reference",
    "foreign_question",
    "overlaps",
    "planted_fault",
    "plausible_decoys",
    "unrelated_decoys",
    "usable_decoys",
]
