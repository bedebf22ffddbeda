"""Nonces and draws: fresh without a secret, an HMAC with one."""

import hmac
import json
import random
import secrets

from cfe_guard._types._case import Case

NONCE_BYTES = 6


def _digest(secret: str, *parts: object) -> bytes:
    key = secret.encode(errors="surrogatepass")
    return hmac.digest(key, json.dumps(parts).encode(), "sha256")


def fresh_nonce() -> str:
    return secrets.token_hex(NONCE_BYTES)


def nonce_for(case: Case, secret: str | None) -> str:
    """Covers the answer, so that no answer can hold its own nonce."""
    if secret is None:
        return fresh_nonce()
    fields = (case.question, case.answer, case.references, case.context)
    return _digest(secret, "nonce", *fields)[:NONCE_BYTES].hex()


def draws_for(case: Case, secret: str | None, purpose: str) -> random.Random:
    """Leaves the answer out, so that rewording an answer can't redraw its decoys."""
    if secret is None:
        return random.SystemRandom()
    return random.Random(_digest(secret, purpose, case.question, case.references))
