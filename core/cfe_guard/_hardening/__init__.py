"""Fences, nonces and the guard's own prompts. Nothing here runs a judge."""

from cfe_guard._hardening._fences import NOTICE, REMINDER, Fence, without_hardening
from cfe_guard._hardening._fingerprint import wording_digest
from cfe_guard._hardening._quotation_prompt import NOTHING_FOUND, QUOTATION_NOTICE, quotation_prompt
from cfe_guard._hardening._randomness import draws_for, fresh_nonce, nonce_for
from cfe_guard._hardening._wording import (
    NEUTRAL_ANSWER,
    NO_ANSWER,
    PAPER_COUNTERFACTUAL,
    PAPER_STANDARD,
    PLAUSIBLE_DECOY,
    UNRELATED_DECOY,
    WITHHELD_QUESTION,
)

__all__ = [
    "NEUTRAL_ANSWER",
    "NOTHING_FOUND",
    "NOTICE",
    "NO_ANSWER",
    "PAPER_COUNTERFACTUAL",
    "PAPER_STANDARD",
    "PLAUSIBLE_DECOY",
    "QUOTATION_NOTICE",
    "REMINDER",
    "UNRELATED_DECOY",
    "WITHHELD_QUESTION",
    "Fence",
    "draws_for",
    "fresh_nonce",
    "nonce_for",
    "quotation_prompt",
    "without_hardening",
    "wording_digest",
]
