"""Decoys for formulas: the same LaTeX, with one number changed.

Changing several could give the same value again, as 6/8 is to 3/4.
"""

import random
import re
from collections.abc import Iterator

from cfe_guard._decoys._digits import moved

_NOTATION = re.compile(
    r"\\[a-zA-Z{%$!]|[=^≠≤≥±√∞]|(?<![^\W\d])π(?![^\W\d])|\{,\}|\d_\d|\w ?[<>] ?[-\w]"
    r"|^(?=[^,]*\d)[(\[{][^,]*,.*[)\]}]$"  # a tuple or an interval
    r"|^-?\d+(?:, ?-?\d+)*(?:, ?-|, |,(?!\d{3}\b)\d+,)\d+(?:, ?-?\d+)*$"  # a list of integers
    r"|^(?=.*[\w)] ?[+*] ?[\w(])(?!.*[a-z]{2})[-+*/().\d a-z]+$"  # 2k+2
    r"|(?<![\w'’])\d*[a-z]!|[a-z\d]\)!"  # a factorial
)
_PROSE = re.compile(r"\\(?:text\w*|mbox|mathrm|begin|end) ?\{[^{}]*\}|\\[a-zA-Z]+|([^\W\d_]{4,})")
_NUMBER = re.compile(
    # Labels, units, indices, powers, the degree of a root and "= 0" keep their digits.
    r"\\(?:text\w*|mbox|mathrm) ?\{[^{}]*\}|[_^](?:\{[^{}]*\}|-?\d+)|\\sqrt\[\d+\]|= ?0\W*$"
    r"|(?P<number>\d+(?:(?:\{,\}|,\\! ?)\d{3})*(?:\.\d+)?)(?=(?:_\{?(?P<base>\d+))?)"
)
_BARE_ARGUMENTS = re.compile(r"(\\[dt]?frac) ?(\d|\{[^{}]*\}) ?(\d|\{[^{}]*\})|(\\sqrt) ?(\d)")
_COMPLEXITY = re.compile(
    r"((?<![^\W_])[OΘΩ]|\\Theta|\\Omega|\\mathcal\{O\})\(((?:[^()]|\([^()]*\))+)\)"
)
_GROWTH = ("1", "log n", "n", "n log n", "n^2", "n^3", "2^n")


def is_formula(reference: str) -> bool:
    if len(reference) > 600 or not (_NOTATION.search(reference) or _COMPLEXITY.search(reference)):
        return False
    return sum(map(bool, _PROSE.findall(reference))) <= 2 + 2 * ("\\" in reference)


def other_formulas(reference: str, rng: random.Random) -> Iterator[str]:
    if complexity := _COMPLEXITY.search(reference):
        yield from _other_growth(complexity[1], complexity[2], rng)
        return
    # With only its rounded value changed, "\sqrt{2} \approx 1.41" would still hold the true one.
    exact = re.sub(r"(?<=[\d})]) ?(?:\\approx|≈) ?[\d.]+", "", reference)
    formula = _BARE_ARGUMENTS.sub(_braced, exact)
    numbers = [match for match in _NUMBER.finditer(formula) if match["number"]]
    for attempt in range(40):
        reach = 1 + attempt // 8
        if not numbers:
            yield _scaled(formula, rng.randint(3, 6 * reach))
            continue
        # The last number is the end of an interval, which can grow and stay in order.
        match = numbers[-1]
        number = moved(match["number"], reach, rng)
        is_in_base = not match["base"] or int(max(number)) < int(match["base"][:2])
        if is_in_base and (len(numbers) == 1 or _size(number) > _size(match["number"])):
            yield formula[: match.start()] + number + formula[match.end() :]


def _size(number: str) -> tuple[int, str]:
    return len(number), number


def _other_growth(symbol: str, growth: str, rng: random.Random) -> Iterator[str]:
    """Other classes, since a constant makes no difference: O(3) is O(1)."""
    spelt = {name.replace(" ", ""): name for name in _GROWTH}
    own = spelt.get(re.sub(r"\\cdot|[\s\\{}()*]", "", growth.lower()))
    # "O(V + E)" is linear, and so on: only a class at the far end is safe from such a spelling.
    others = [name for name in _GROWTH if name != own] if own else ["n^n", "2^(2^n)"]
    return (f"{symbol}({name})" for name in rng.sample(others, len(others)))


def _braced(match: re.Match[str]) -> str:
    """`\\frac43` as `\\frac{4}{3}`, which has room for longer numbers."""
    command, *arguments = filter(None, match.groups())
    return command + "".join(part if part[0] == "{" else f"{{{part}}}" for part in arguments)


def _scaled(formula: str, factor: int) -> str:
    """A coefficient on the right-hand side. An added constant could vanish into a "+ C"."""
    left, equals, right = formula.rpartition("=")
    if right.strip(" $.") == "0":
        return f"{left}={right.replace('0', str(factor))}"
    lead = re.match(r"[\s$(\[-]*", right)
    at = lead.end() if lead else 0
    times = r" \cdot " if right[at : at + 1].isdigit() or right.startswith(r"\frac", at) else ""
    return f"{left}{equals}{right[:at]}{factor}{times}{right[at:]}"
