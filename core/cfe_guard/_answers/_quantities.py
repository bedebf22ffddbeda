"""Numbers in digits or words, with their units."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from cfe_guard._answers._units import PERCENT, Unit, unit_named
from cfe_guard._answers._vocabulary import DOUBT, SHIFTS
from cfe_guard._base import NUMBER_WORDS, STOP_WORDS

_ZERO = Fraction(0)


class Quantity(NamedTuple):
    value: Fraction
    unit: Unit | None = None
    noun: str = ""
    """What is counted, when that is no known unit."""
    step: Fraction = _ZERO
    """The place value of the last digit written. Zero for a fraction, which is exact."""
    is_rough: bool = False
    has_symbol: bool = False
    """Whether letters follow that may be a factor or an era, as in "2 m", "2 ab" and "44 BC"."""

    @property
    def base(self) -> Fraction:
        return self.value * self.unit.size if self.unit else self.value


_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SMALL = {word: n for n, word in enumerate(NUMBER_WORDS)} | {
    word: 10 * n for n, word in enumerate(_TENS, 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "crore": 10**7}
_SCALES |= {"million": 10**6, "billion": 10**9, "bn": 10**9, "trillion": 10**12}
_SCALES |= {"万": 10**4, "亿": 10**8, "億": 10**8}
_ORDINAL_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS = {word: n for n, word in enumerate(_ORDINAL_WORDS.split(), 1)}
_PARTS = {word: n for word, n in _ORDINALS.items() if n > 2} | {"half": 2, "halve": 2, "quarter": 4}

_SCALE = "|".join(_SCALES)
_DIGIT_WORD = "|".join(NUMBER_WORDS[1:10])
_TO_99 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{_DIGIT_WORD}))?|{'|'.join(NUMBER_WORDS)})\b"
_WORDS = (
    rf"(?:{_TO_99}|a(?= (?:{_SCALE})))"
    rf"(?:(?: (?:{_SCALE})\b){{1,2}}(?:,?(?: and)? {_TO_99})?){{0,8}}"
)
_DIGITS = (
    r"\d{1,3}(?:(?:,\d\d){0,3}(?:,\d{3}){1,12}|(?: \d{3}){0,8} 000|(?:'\d{3}){1,12})"
    r"(?!\d)(?:\.\d{1,40})?|\d{1,60}(?:\.\d{1,60})?|\.\d{1,60}"
)
_QUANTITY = re.compile(
    r"(?<![^\W\u0e00-\u9fff])(?<!\d\.)(?P<sign>(?<![)}])[-+]|minus |negative )?"
    r"(?:(?:US)?(?P<currency>[$€£¥₹]) ?(?P<late_sign>-)?)?(?:"
    r"(?:(?P<whole>\d{1,12})(?: |(?= ?\\)) ?)?"
    r"(?P<ratio>\d{1,30} ?/ ?\d{1,30}(?!\.?\d)|\\frac ?(?:\{-?\d{1,30}\}|\d) ?(?:\{\d{1,30}\}|\d))"
    rf"|(?P<digits>{_DIGITS})(?!\d)"
    r"(?:(?:e|\s?[x*]\s?10\^[{(]?)(?P<power>[-+]?\d{1,3})(?!\d)[})]?|(?:st|nd|rd|th)\b)?"
    rf"(?: ?(?P<scale>{_SCALE})(?![a-z]))?"
    rf"|(?:(?P<count>an?|{_DIGIT_WORD})[ -](?P<part>{'|'.join(_PARTS)})s?\b)"
    rf"|(?P<words>{_WORDS})(?P<half> and a half)?)",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r" ?(per cent|degrees (?:c|f|celsius|fahrenheit)\b|° ?[cf]\b|[%°$€£¥₹¢]"
    r"|[a-z]{1,12}(?:/[a-z])?(?![\w/^]))",
    re.IGNORECASE,
)
_ROUGH = re.compile(
    r"(?i)(?:about|around|approx(?:imately|\.)?|roughly|nearly|circa|ca?\.) |[~≈] ?"
)
_NOUN = re.compile(
    r"(?: [^\W\d_][^\W\d_]*(?:[-/][^\W\d_]+)?(?:\^\{?\d\}?)?){1,3}|[\u3400-\u9fff]{1,2}"
)
_SYMBOL = re.compile(r" ?(?:[^\W\d_\u3400-\u9fff]{1,2}|[A-Z]{3})\b")
_NO_NOUNS = STOP_WORDS | DOUBT | SHIFTS | _SMALL.keys() | _SCALES.keys() | _PARTS.keys()
_NO_NOUNS |= {"squared", "cubed", "factorial", "pi", "point", "more", "less", "fewer"}
_CONTINENTAL = re.compile(r"(?<![\d.,])(?:[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d+)(?![\d.,])")
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")


def _spelt(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        if (scale := _SCALES.get(word, 0)) >= 1000:
            total, group = total + (group or 1) * scale, 0
        elif scale:
            group = (group or 1) * scale
        else:
            group += _SMALL.get(word, 0)
    return total + group


def _decimal(digits: str) -> tuple[Fraction, Fraction]:
    whole, _, places = re.sub("[, ']", "", digits).partition(".")
    return Fraction(int(whole + places), 10 ** len(places)), Fraction(1, 10 ** len(places))


def _magnitude(match: re.Match[str]) -> tuple[Fraction, Fraction] | None:
    """The value, and the place value of its last digit."""
    if match["digits"]:
        value, step = _decimal(match["digits"])
        if not (match["power"] or match["scale"]):
            return value, step
        factor = Fraction(10) ** int(match["power"] or 0)
        factor *= _SCALES.get((match["scale"] or "").casefold(), 1)
        return value * factor, step * factor
    if ratio := match["ratio"]:
        numbers = r"(?<=\{)-?\d+|\d" if "\\" in ratio else r"\d+"
        above, below = map(int, re.findall(numbers, ratio))
        return (int(match["whole"] or 0) + Fraction(above, below), _ZERO) if below else None
    if part := _PARTS.get((match["part"] or "").casefold()):
        return Fraction(_spelt(match["count"]) or 1, part), _ZERO
    if match["words"]:
        return _spelt(match["words"]) + Fraction(bool(match["half"]), 2), _ZERO
    return None


def _measured(match: re.Match[str]) -> tuple[Quantity, int] | None:
    """The matched number with the unit that follows it, and where that ends."""
    if not (magnitude := _magnitude(match)):
        return None
    value, step = magnitude
    if match["late_sign"] or (match["sign"] or "+") != "+":
        value = -value
    unit, end = unit_named(match["currency"]) if match["currency"] else None, match.end()
    name = _UNIT.match(match.string, end)
    # "1960s" is a decade.
    if name and name[0] != "s" and (named := unit_named(name[1])) and unit in (None, named):
        unit, end = named, name.end()
    has_symbol = end > match.end() and _SYMBOL.match(match.string, match.end()) is not None
    return Quantity(value, unit, step=step, has_symbol=has_symbol), end


def find_quantities(text: str) -> Iterator[tuple[Quantity, int, int]]:
    """Each number in undressed text, with its start and end."""
    for match in _QUANTITY.finditer(text):
        if found := _measured(match):
            yield found[0], match.start(), found[1]


def read_quantity(text: str) -> Quantity | None:
    """The number that the whole of an undressed text gives."""
    if rough := _ROUGH.match(text):
        text = text[rough.end() :]
    if (word := text.lower()) in _ORDINALS or word == "half":
        return Quantity(Fraction(_ORDINALS.get(word, 0.5)))
    match = _QUANTITY.match(_SPACED_THOUSANDS.sub(",", text) if "/" not in text else text)
    if not match or not (found := _measured(match)):
        return None
    quantity, noun = found[0], text[found[1] :]
    if noun and not (_NOUN.fullmatch(noun) and _NO_NOUNS.isdisjoint(noun.lower().split())):
        return None
    # "Three Blind Mice" and "12 Monkeys" are titles.
    if any(word.istitle() and len(word) > 3 for word in noun.split()):
        return None
    has_symbol = _SYMBOL.match(text, match.end()) is not None
    return quantity._replace(noun=noun.strip(), is_rough=bool(rough), has_symbol=has_symbol)


def read_continental(text: str) -> Quantity | None:
    """The number, if the comma marks decimals and the point thousands: "1.234,5"."""
    swapped = _CONTINENTAL.sub(lambda match: match[0].replace(".", "").replace(",", "."), text)
    return read_quantity(swapped) if swapped != text else None


def _is_near(a: Quantity, b: Quantity, x: Fraction, y: Fraction) -> bool:
    """Whether `a` and `b`, which come to `x` and `y` in one unit, could be one number rounded."""
    gap, size = abs(x - y), max(abs(x), abs(y))
    if a.is_rough or b.is_rough:
        return gap <= size / 10
    for quantity, scaled in ((a, x), (b, y)):
        if quantity.value and gap <= size / 20:
            step = quantity.step * abs(scaled / quantity.value)
            # Decimals get cut short as well as rounded.
            if gap < step if quantity.step < 1 else gap <= step / 2:
                return True
        # The zeros of "1500 m" may be rounding.
        if quantity.unit and quantity.value % 100 == 0 and gap <= size / 100:
            return True
    return not gap


def same_quantity(a: Quantity, b: Quantity) -> bool | None:
    nouns = {noun.lower().rstrip("s") if len(noun) > 3 else noun for noun in (a.noun, b.noun)}
    if a.unit and b.unit and a.unit.dimension == b.unit.dimension:
        certain, possible = [(a.base, b.base)], []
    elif a.unit and b.unit:
        # An angle isn't a mass, but degrees may be Celsius, and pounds sterling.
        return None if _is_near(a, b, a.value, b.value) or _converts(a.unit, b.unit) else False
    elif PERCENT in (a.unit, b.unit):
        certain, possible = [(a.base, b.base)], [(a.value, b.value)]
    elif len(nouns - {""}) == 2 or ((a.unit or b.unit) and a.noun != b.noun):
        return None  # One of the two units is unknown, and so is the factor between them.
    elif a.has_symbol != b.has_symbol:
        certain, possible = [], [(a.value, b.value)]
    else:
        certain, possible = [(a.value, b.value)], []
    if any(x == y for x, y in certain):
        return None if a.unit and b.unit and len(nouns) > 1 else True
    return None if any(_is_near(a, b, x, y) for x, y in certain + possible) else False


def _converts(a: Unit, b: Unit) -> bool:
    dimensions = {a.dimension, b.dimension}
    money = {"dollar", "euro", "sterling", "yen", "rupee"}
    return dimensions == {"celsius", "fahrenheit"} or dimensions <= money
