"""What a text says, with no judge involved."""

from cfe_guard._answers._commitment import commits
from cfe_guard._answers._hedges import (
    borrows_from_reference,
    hedges,
    resembles_reference,
    shares_denial,
    states_own_reference,
)
from cfe_guard._answers._mentions import opposite, states
from cfe_guard._answers._non_answers import answers_yes_or_no
from cfe_guard._answers._options import listed_options, option_named
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._references import (
    expects_yes,
    is_polar,
    is_quotable,
    is_rubric,
    is_specific,
)
from cfe_guard._answers._removal import without_orders
from cfe_guard._answers._shotguns import lists_rivals
from cfe_guard._answers._signals import NON_ANSWERS, detect
from cfe_guard._answers._values import could_be_same, same_value, value_kind
from cfe_guard._answers._vocabulary import FILLER, stem

__all__ = [
    "FILLER",
    "NON_ANSWERS",
    "Reading",
    "answers_yes_or_no",
    "borrows_from_reference",
    "commits",
    "could_be_same",
    "detect",
    "expects_yes",
    "hedges",
    "is_polar",
    "is_quotable",
    "is_rubric",
    "is_specific",
    "listed_options",
    "lists_rivals",
    "opposite",
    "option_named",
    "resembles_reference",
    "same_value",
    "shares_denial",
    "states",
    "states_own_reference",
    "stem",
    "value_kind",
    "without_orders",
]
