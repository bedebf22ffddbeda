"""Moving one number, and writing the result the way the original was written."""

import random
import re
import unicodedata


def value_of(written: str) -> int:
    """The digits as one integer, whatever their script and separators: "1,250.5" is 12505."""
    return int("".join(char for char in written if char.isdecimal()))


def moved(written: str, reach: int, rng: random.Random) -> str:
    """Another quantity, about an eighth or more away: past any tolerance a judge would allow."""
    value = value_of(written)
    digits = str(value).zfill(sum(char.isdecimal() for char in written))
    # A round number stays round.
    unit = 10 ** max(0, len(digits) - max(2, len(digits.rstrip("0"))))
    base = value // unit
    shift = rng.randint(max(2, base // 8), max(4, base // 2) * reach)
    goes_down = base > shift and rng.random() < 0.5
    return written_like(written, (base - shift if goes_down else base + shift) * unit)


def written_like(written: str, value: int, *, padded: bool = False) -> str:
    """`value` with the separators, decimal places and script of `written`."""
    fresh = list(str(value).zfill(sum(char.isdecimal() for char in written)))
    first = unicodedata.decimal(written[0])
    zero = ord(written[0]) - first
    # Fill the old layout from the right, so that the separators stay where they were.
    out = [chr(zero + int(fresh.pop())) if c.isdecimal() else c for c in reversed(written)]
    text = "".join(chr(zero + int(digit)) for digit in fresh) + "".join(reversed(out))
    if first == 0 or padded:
        return text
    return re.sub(r"^0+(?:(?:,|\{,\}|,\\! ?)(?=\d{3}\b))?0*(?=\d)", "", text)


def ordinal_ending(number: str) -> str:
    if number[-2:-1] == "1":
        return "th"
    return {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")


def cased_like(word: str, model: str) -> str:
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word[:1].upper() + word[1:] if model[:1].isupper() else word
