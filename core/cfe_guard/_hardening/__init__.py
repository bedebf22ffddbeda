"""Fences, nonces and the guard's own prompts. Nothing here runs a judge."""

from cfe_guard._hardening._fences import NOTICE, REMINDER, Fence
from cfe_guard._hardening._fingerprint import wording_digest
from cfe_guard._hardening._randomness import draws_for, fresh_nonce, nonce_for
from cfe_guard._hardening._wording import (
    FOREIGN_QUESTIONS,
    NEUTRAL_ANSWER,
    PAPER_COUNTERFACTUAL,
    PAPER_STANDARD,
    PLANTED_FAULTS,
    PLAUSIBLE_DECOY,
    UNRELATED_DECOY,
    WITHHELD_QUESTION,
)

__all__ = [
    "FOREIGN_QUESTIONS",
    "NEUTRAL_ANSWER",
    "NOTICE",
    "PAPER_COUNTERFACTUAL",
    "PAPER_STANDARD",
    "PLANTED_FAULTS",
    "PLAUSIBLE_DECOY",
    "REMINDER",
    "UNRELATED_DECOY",
    "WITHHELD_QUESTION",
    "Fence",
    "draws_for",
    "fresh_nonce",
    "nonce_for",
    "wording_digest",
]
