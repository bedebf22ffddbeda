"""Calendar dates, whole or in part, and times of day."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Date(NamedTuple):
    year: int | None = None
    month: int | None = None
    day: int | None = None
    minute: int | None = None
    """Minutes since midnight."""


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?a:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b"
)
_TH = r"(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"(?<![\d.,/:a-z-])(?:(?:(?P<day>\d\d?){_TH}\.?(?: of)?[ -])?(?P<month>{_MONTH})"
    rf"(?:\.? (?:the )?(?P<late_day>\d\d?){_TH})?(?:\.?(?: ?,| of)?[ -](?P<year>\d{{3,4}})\b)?"
    r"|(?P<iso>\d{4}(?:[-/]\d\d?[-/]\d\d?|年\d\d?月(?:\d\d?日)?))(?!\d)"
    r"|(?P<numeric>\d\d?[-/.]\d\d?[-/.]\d{4})(?!\d)"
    r"|(?P<hour>\d\d?)(?=:\d\d| ?[ap]\.?m\b)(?::(?P<minute>[0-5]\d))?(?![\d:])"
    r"(?: ?(?P<half>[ap])\.?m\b)?)",
    re.IGNORECASE,
)


def _readings(match: re.Match[str]) -> list[Date]:
    if match["month"]:
        day, year = match["day"] or match["late_day"], match["year"]
        month = _MONTHS.index(match["month"][:3].lower()) + 1
        dates = [Date(int(year) if year else None, month, int(day) if day else None)]
    elif match["hour"]:
        hour, minute = int(match["hour"]), int(match["minute"] or 0)
        if match["half"]:
            hours = [hour % 12 + 12 * (match["half"] in "pP")]
        else:
            hours = [hour, (hour + 12) % 24] if 0 < hour <= 12 else [hour]
        return [Date(minute=60 * each + minute) for each in hours if hour < 24]
    elif match["iso"]:
        dates = [Date(*map(int, re.findall(r"\d+", match[0])))]
    else:
        a, b, c = map(int, re.findall(r"\d+", match[0]))
        dates = (
            [Date(c, b, a), Date(c, a, b)] if "." in match[0] else [Date(c, a, b), Date(c, b, a)]
        )
    return [date for date in dates if 0 < (date.month or 0) <= 12 and (date.day or 0) <= 31]


def read_dates(text: str) -> list[Date]:
    """What the whole of an undressed text could mean: "4/7/2016" is either of two days."""
    match = _DATE.fullmatch(text)
    # A month alone may be a name, and is compared as a word.
    return _readings(match) if match and not text.isalpha() else []


def find_dates(text: str) -> Iterator[tuple[Date, int, int]]:
    """Each date in undressed text, with its start and end."""
    for match in _DATE.finditer(text):
        if not match[0].isalpha():
            for date in _readings(match)[:1]:
                yield date, match.start(), match.end()


def same_date(a: Date, b: Date) -> bool | None:
    if a == b:
        return True
    return False if any(None not in (x, y) and x != y for x, y in zip(a, b, strict=True)) else None
