"""What a text says, with no judge involved."""

from cfe_guard._answers._matching import (
    Reading,
    hedges,
    is_polar,
    is_reference,
    is_rubric,
    opposite,
    resembles_reference,
    states,
    states_own_reference,
)
from cfe_guard._answers._signals import NON_ANSWERS, detect

__all__ = [
    "NON_ANSWERS",
    "Reading",
    "detect",
    "hedges",
    "is_polar",
    "is_reference",
    "is_rubric",
    "opposite",
    "resembles_reference",
    "states",
    "states_own_reference",
]
