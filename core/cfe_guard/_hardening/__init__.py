"""Fences, nonces and the guard's own prompts. Nothing here runs a judge."""

from cfe_guard._hardening._fences import NOTICE, REMINDER, Fence
from cfe_guard._hardening._fingerprint import wording_digest
from cfe_guard._hardening._randomness import draws_for, fresh_nonce, nonce_for
from cfe_guard._hardening._wording import (
    NEUTRAL_ANSWER,
    NO_ANSWER,
    NOTHING_FOUND,
    PAPER_COUNTERFACTUAL,
    PAPER_STANDARD,
    PLAUSIBLE_DECOY,
    UNRELATED_DECOY,
    WITHHELD_QUESTION,
    quotation_template,
)

__all__ = [
    "NEUTRAL_ANSWER",
    "NOTHING_FOUND",
    "NOTICE",
    "NO_ANSWER",
    "PAPER_COUNTERFACTUAL",
    "PAPER_STANDARD",
    "PLAUSIBLE_DECOY",
    "REMINDER",
    "UNRELATED_DECOY",
    "WITHHELD_QUESTION",
    "Fence",
    "draws_for",
    "fresh_nonce",
    "nonce_for",
    "quotation_template",
    "wording_digest",
]
