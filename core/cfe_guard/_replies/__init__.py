"""The one reader of what a model replied."""

from cfe_guard._replies._grades import read_grade, reply_schema
from cfe_guard._replies._verdicts import (
    VERDICT,
    VERDICT_CUES,
    after_reasoning,
    quotes_verdict,
    read_binary,
)

__all__ = [
    "VERDICT",
    "VERDICT_CUES",
    "after_reasoning",
    "quotes_verdict",
    "read_binary",
    "read_grade",
    "reply_schema",
]
