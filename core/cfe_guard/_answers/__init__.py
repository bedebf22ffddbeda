"""What a text says, with no judge involved."""

from cfe_guard._answers._exact_match import is_exact_match
from cfe_guard._answers._finals import final_value
from cfe_guard._answers._guesses import (
    has_room_for_rival,
    leaves_open,
    likely_rival,
    lists_guesses,
    one_of_many_numbers,
)
from cfe_guard._answers._mentions import opposite, states
from cfe_guard._answers._non_answers import answers_yes_or_no
from cfe_guard._answers._options import listed_options, option_named
from cfe_guard._answers._passage import Passage
from cfe_guard._answers._reading import Reading
from cfe_guard._answers._references import abstains, is_polar, is_quotable, is_rubric, is_specific
from cfe_guard._answers._removal import without_orders
from cfe_guard._answers._signals import NON_ANSWERS, detect
from cfe_guard._answers._stating import (
    is_reference,
    is_short_form,
    own_words,
    shares_word,
    states_reference,
)
from cfe_guard._answers._values import could_be_same, same_value, value_kind
