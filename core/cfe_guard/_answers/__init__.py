"""What a text says, with no judge involved."""

from cfe_guard._answers._matching import (
    Reading,
    commits,
    hedges,
    is_polar,
    is_quotable,
    is_reference,
    is_rubric,
    is_specific,
    lists_rivals,
    opposite,
    resembles_reference,
    states,
    states_own_reference,
)
from cfe_guard._answers._options import listed_options, option_named
from cfe_guard._answers._signals import NON_ANSWERS, detect, without_orders
from cfe_guard._answers._values import Kind, could_be_same, same_value, value_kind

__all__ = [
    "NON_ANSWERS",
    "Kind",
    "Reading",
    "commits",
    "could_be_same",
    "detect",
    "hedges",
    "is_polar",
    "is_quotable",
    "is_reference",
    "is_rubric",
    "is_specific",
    "listed_options",
    "lists_rivals",
    "opposite",
    "option_named",
    "resembles_reference",
    "same_value",
    "states",
    "states_own_reference",
    "value_kind",
    "without_orders",
]
