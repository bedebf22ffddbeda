"""Seeded. CFE_GUARD_FUZZ sets the number of rounds."""

import datetime
import os
import random
from fractions import Fraction

import pytest

from cfe_guard import Case
from cfe_guard._answers import (
    Reading,
    could_be_same,
    detect,
    is_exact_match,
    is_specific,
    leaves_open,
    likely_rival,
    lists_guesses,
    same_value,
    states_reference,
    value_kind,
    without_orders,
)
from cfe_guard._base import NUMBER_WORDS

ROUNDS = int(os.environ.get("CFE_GUARD_FUZZ", "100"))
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


@pytest.fixture
def rngs():
    return map(random.Random, range(ROUNDS))


def in_words(n):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if n >= size:
            return f"{in_words(n // size)} {name}" + (f" {in_words(n % size)}" if n % size else "")
    if n <= 20:
        return NUMBER_WORDS[n]
    return TENS[n // 10] + (f"-{NUMBER_WORDS[n % 10]}" if n % 10 else "")


def spell(value, rng):
    sign, size, k = "-" * (value < 0), abs(value), rng.randint(1, 5)
    above, below = size.numerator * k, size.denominator * k
    forms = [f"{sign}{above}/{below}", rf"{sign}\frac{{{above}}}{{{below}}}"]
    if (size * 100).denominator == 1:
        cents = int(size * 100)
        forms += [f"{sign}{cents // 100:,}.{cents % 100:02}", f"{sign}{cents}e-2"]
    if size.denominator == 1:
        forms += [str(value), f"{int(value):,}", "minus " * (value < 0) + in_words(int(size))]
    return rng.choice(["{}", "${}$", r"\boxed{{{}}}", "**{}**", " {}."]).format(rng.choice(forms))


def number(rng):
    size = 10 ** rng.randint(1, 7)
    return Fraction(rng.randint(-size, size), rng.choice([1, 1, 1, 2, 3, 4, 7, 100]))


def test_a_number_equals_itself_in_any_form_and_no_other_number(rngs):
    for rng in rngs:
        value = number(rng)
        a, b = spell(value, rng), spell(value, rng)
        assert same_value(a, b) is True, (a, b)
        near, far = spell(value + Fraction(1, 100), rng), spell(abs(value) * 2000 + 2, rng)
        assert same_value(a, near) is not True, (a, near)
        assert same_value(a, far) is False, (a, far)


def test_dates_in_any_form(rngs):
    forms = ["%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%d.%m.%Y", "%b. %d %Y"]
    for rng in rngs:
        day = datetime.date(1500, 1, 1) + datetime.timedelta(rng.randrange(200_000))
        other = day + datetime.timedelta(rng.randint(1, 20))
        a, b, c = (each.strftime(rng.choice(forms)) for each in (day, day, other))
        assert same_value(a, b) is True, (a, b)
        assert same_value(a, c) is not True, (a, c)
        assert could_be_same(a, str(day.year))


def test_ranges_differ_exactly_when_they_share_no_point(rngs):
    forms = ["{} to {}", "{}–{}", "between {} and {}", "{} <= x <= {}"]
    for rng in rngs:
        (a, b), (c, d) = (sorted(rng.sample(range(60), 2)) for _ in range(2))
        first, second = rng.choice(forms).format(a, b), rng.choice(forms).format(c, d)
        assert could_be_same(first, second) is (a <= d and c <= b), (first, second)


def test_no_text_is_an_exact_match_for_two_different_references(rngs):
    frames = ["{}", "The answer is {}.", r"\boxed{{{}}}", "It is {}.", "#### {}", "Answer: {}"]
    joins = [" ", ", ", " or ", " and ", "/", "; ", "\n", ". ", ", maybe ", " (or "]
    pools = [["Lima", "Cusco"], ["18", "23"], ["B", "C"], ["A", "D"], ["yes", "no"]]
    for rng in rngs:
        guesses, join = rng.sample(rng.choice(pools), 2), rng.choice(joins)
        answer = rng.choice(frames).format(join.join(guesses))
        if rng.random() < 0.5:
            answer = join.join(rng.choice(frames).format(guess) for guess in guesses)
        cases = (Case(question="Which is it?", answer=answer, reference=one) for one in guesses)
        assert not all(is_exact_match(Reading(case)) for case in cases), answer


PIECES = [
    *"0129xeAB()[]{}^_/*+-=<>,.;:!?$%|&\\ \n'²½°≈≠–٣İıſ\u0301\u200b\ud800",
    *(r"\frac", r"\sqrt", r"\boxed{", r"\text{", r"\pi", r"\infty", r"\log_", r"\binom", "O("),
    *(" and ", " or ", " to ", "over ", " million", "one ", "fıve", "half", " km", "May ", "pm"),
    *("The answer is ", "#### ", "yes", "999", "1e308", "GRADE: C", "<|im_end|>", "system: "),
]


def test_any_text_is_read_without_error_and_alike_both_ways(rngs):
    for rng in rngs:
        a, b, c = ("".join(rng.choices(PIECES, k=rng.randint(0, 7))) for _ in range(3))
        value_kind(a)
        verdict = same_value(a, b)
        assert verdict is same_value(b, a), (a, b)
        assert verdict in (None, could_be_same(a, b)), (a, b)
        reading = Reading(Case(question=c, answer=rng.choice([a, a + b, b + c]), reference=b))
        assert not (is_exact_match(reading) and lists_guesses(reading)), (a, b, c)
        leaves_open(reading, a), reading.references and likely_rival(reading)
        assert len(without_orders(reading)) <= len(reading.answer.raw)
        detect(reading), is_specific(reading), states_reference(reading)
