"""False references and foreign cases. Nothing here runs a judge."""

from cfe_guard._decoys._aliases import as_reference
from cfe_guard._decoys._drawing import (
    closed_decoys,
    overlaps,
    plausible_decoys,
    unrelated_decoys,
    usable_decoys,
)
from cfe_guard._decoys._foreign import foreign_question, planted_fault
from cfe_guard._decoys._foreign_wording import FOREIGN_QUESTIONS, FOREIGN_WORDING
