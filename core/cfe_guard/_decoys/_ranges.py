"""Decoys for ranges and bounds. They exclude the true one: a right answer could fit an overlap."""

import random
import re
from collections.abc import Iterator
from fractions import Fraction

from cfe_guard._answers import value_kind
from cfe_guard._base import Text, wordset
from cfe_guard._decoys._digits import cased_like, moved, value_of, written_like
from cfe_guard._decoys._lexicon import BOUNDS
from cfe_guard._decoys._numbers import is_numeric

_NUMBER = r"\d+(?:,\d{3})*(?:[.,]\d+)?"
_RANGE = re.compile(
    rf"(?P<before>\D*?)(?P<low>(?:(?<!\w)[-−])?{_NUMBER})"
    r"(?P<between>[^\w.,]*?(?:[-–—~]|to|and|through|until|bis|und|[ay] )[^\w.,]*?)"
    rf"(?P<high>[-−]?{_NUMBER})(?P<after>\D*)"
)
_ONE_NUMBER = re.compile(rf"(?P<before>\D*?)(?P<number>(?:(?<!\w)[-−])?{_NUMBER})(?P<after>\D*)")
# Each wording, with whether it is a lower bound and the strict wording for the other side.
_SIDES = {
    wording: (is_lower, theirs[0])
    for lower, upper in BOUNDS
    for is_lower, ours, theirs in ((True, lower, upper), (False, upper, lower))
    for wording in ours
}
_BOUND = re.compile(
    "|".join(
        (r"(?<![^\W\d])" if wording[0].isalpha() else "")
        + re.escape(wording)
        + (r"(?![^\W\d])" if wording[-1].isalpha() else "")
        for wording in sorted(_SIDES, key=len, reverse=True)
    ),
    re.IGNORECASE,
)
# What may stand just before a value and leave it one value, besides the question's words.
_POINTING = wordset(
    "a an the in on at of about around approximately approx roughly nearly almost circa c ca "
    "exactly only just early mid late spring summer autumn fall winter minus negative number no "
    "age aged year season episode chapter page"
)
_RELATING = re.compile(
    r"(?i)\b(?:than|not|except|exceed\w*|prior|by|from|past|beyond|till?|m(?:in|ax)(?:imum)?(?! ?$)"
    r"|max|onwards?|upwards?|least|most|latest|earliest|(?:or|and) (?:\w+er|up|more|less|so))\b"
)
_MARGIN = re.compile(r"[\d.]+\W?[ a-z]*(?:±|\+/?-|\\pm|plus or minus) ?[\d.]+[^\\]*$")
_CONNECTOR = re.compile(r" (?:to|through|until|till|or) | ?[-–—~] ?")
_BETWEEN = re.compile(r"(?i)\bbetween (.+?) and ")


def is_loose(reference: str, question: Text) -> bool:
    """Whether it may cover many values, in a way that `is_bound` and `is_range` can't read.

    With its number moved, "older than 65" may still be true.
    """
    if len(reference) > 80:
        return False
    # With no "between", "and" joins the parts of one value, as in "6 years and 40 days".
    if len(ends := _CONNECTOR.split(_BETWEEN.sub(r"\1 to ", reference))) == 2:
        # One year, moved, takes the whole of "3 May to 9 June 1990" with it.
        is_pair = all(map(is_numeric, ends)) and len(re.findall(r"\d{4}", reference)) != 1
        if is_pair and value_kind(reference) not in ("number", "date"):
            return True
    if len(words := reference.split()) > 7:
        return False
    at = next((at for at, word in enumerate(words) if is_numeric(word)), None)
    if at is None or any(word.istitle() and not is_numeric(word) for word in words[1:]):
        return False  # no value, or a name with a number in it
    if _RELATING.search(reference):
        return at < 4 and len(words) - at < 5
    lead = Text(" ".join(word for word in words[:at] if word.islower() and word.isalpha()))
    return is_numeric(reference) and not _POINTING.union(question.tokens).issuperset(lead.tokens)


def has_margin(reference: str) -> bool:
    return len(reference) <= 80 and _MARGIN.match(reference.lstrip("-−$")) is not None


def is_range(reference: str) -> bool:
    if len(reference) > 80 or not (match := _RANGE.fullmatch(reference)):
        return False
    outside = match["before"] + match["after"]
    return len(outside.split()) <= 4 and not re.search(r"[\\=^{]", outside)


def other_ranges(reference: str, rng: random.Random) -> Iterator[str]:
    """The range moved whole, by more than its width."""
    match = _RANGE.fullmatch(reference)
    assert match
    low, high = match["low"], match["high"]
    # An end written short, as in 1939-45.
    is_short = re.fullmatch(r"\d{4} \d\d?", f"{low} {high}") is not None
    if is_short:
        last = int(low[: -len(high)] + high)
        high = str(last + 10 ** len(high) * (last < int(low)))
    start, stop = sorted(int(Fraction(_signed(end), _scale(end))) for end in (low, high))
    unit = 10 ** (len(str(max(abs(start), abs(stop)))) - 1)
    while start % unit or stop % unit or unit > max(1, stop - start):
        unit //= 10
    for attempt in range(400):
        shift = stop - start + unit * rng.randint(2, 6 * (1 + attempt // 8))
        if (start > shift or start < 0) and rng.random() < 0.5:
            shift = -shift
        first, second = (_write(end, _signed(end) + shift * _scale(end)) for end in (low, high))
        if is_short and first[:2] == second[:2]:
            second = second[2:]
        yield f"{match['before']}{first}{match['between']}{second}{match['after']}"


def is_bound(reference: str) -> bool:
    """Whether it is one number with one word or sign such as "more than", and little else."""
    if len(reference) > 80 or len(reference.split()) > 7:
        return False
    match = _ONE_NUMBER.fullmatch(reference)
    if not match or len(found := list(_BOUND.finditer(reference))) != 1:
        return False
    bound = found[0]
    if bound[0] == "+":
        return bound.start() == match.end("number") and not match["after"][1:].strip()[:1].isupper()
    between = reference[bound.end() : match.start("number")]
    return bound[0].lower() in _SIDES and not re.search(r"[\\=^{]|[A-Z][a-z]", between)


def other_bounds(reference: str, rng: random.Random) -> Iterator[str]:
    """The opposite bound, set further out where there is room."""
    match, bound = _ONE_NUMBER.fullmatch(reference), _BOUND.search(reference)
    assert match
    assert bound
    is_lower, opposite = _SIDES[bound[0].lower()]
    number, value = match["number"], _signed(match["number"])

    def turned(other: str) -> str:
        before, after = match["before"], match["after"]
        if bound.start() < match.start("number"):
            before = before[: bound.start()] + cased_like(opposite, bound[0])
            return before + reference[bound.end() : match.start("number")] + other + after
        rest = reference[bound.end() :]
        after = reference[match.end("number") : bound.start()]
        return f"{before}{other}{after}{' ' * (bound[0] == '+')}{opposite}{rest}"

    for attempt in range(40):
        size = number.lstrip("-−")
        distance = abs(value_of(moved(size, 1 + attempt // 8, rng)) - abs(value))
        if size.isdecimal() and 1000 < value <= 2100 and value % 100:
            distance //= 10  # most likely a year
        other = value - distance if is_lower else value + distance
        # A count can't go below nothing, but a variable can.
        if other > 0 or value <= 0 or not bound[0][0].isalpha():
            yield turned(_write(number, other))
    if bound.start() < match.start("number"):
        yield turned(number)


def _signed(end: str) -> int:
    return -value_of(end) if end[0] in "-−" else value_of(end)


def _scale(end: str) -> int:
    fraction = re.search(r"\.(\d+)$|,(\d\d?|\d{4,})$", end)
    return int(10 ** len(fraction[1] or fraction[2])) if fraction else 1


def _write(end: str, value: int) -> str:
    minus = "−" if end[0] == "−" else "-"
    return minus * (value < 0) + written_like(end.lstrip("-−"), abs(value))
