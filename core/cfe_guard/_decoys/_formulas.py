"""Decoys for formulas: the same shape, with other numbers in it."""

import random
import re
from collections.abc import Iterator

from cfe_guard._decoys._digits import moved, value_of

_NOTATION = re.compile(
    r"\\[a-zA-Z{%$!]|[=^≠≤≥±√∞]|(?<![^\W\d])π(?![^\W\d])|\{,\}|\d_\d|\w ?[<>] ?[-\w]"
    r"|^(?=[^,]*\d)[(\[{][^,]*,.*[)\]}]$"  # a tuple or an interval
    r"|^-?\d+(?:, ?-?\d+)*(?:, ?-|, |,(?!\d{3}\b)\d+,)\d+(?:, ?-?\d+)*$"  # a list of integers
    r"|^(?=.*[\w)] ?[+*] ?[\w(])(?!.*[a-z]{2})[-+*/().\d a-z]+$"  # 2k+2
    r"|(?<![\w'’])\d*[a-z]!|[a-z\d]\)!"  # a factorial
)
_PROSE = re.compile(r"\\(?:text\w*|mbox|mathrm|begin|end) ?\{[^{}]*\}|\\[a-zA-Z]+|([^\W\d_]{4,})")
_TOKEN = re.compile(
    # Labels, units with their powers, indices and the degree of a root keep their digits.
    r"\\(?:text\w*|mbox|mathrm) ?\{[^{}]*\}(?:\^\{?\d\}?)?|_(?:\{[^{}]*\}|\d+)|\\sqrt\[\d+\]"
    r"|(?<== )0\W*$|(?<==)0\W*$"
    r"|(?P<power>\^\{?-?)?(?P<number>\d+(?:(?:\{,\}|,\\! ?)\d{3})*(?:\.\d+)?)"
    r"(?=(?:_\{?(?P<base>\d+))?)"
)
_BARE_ARGUMENTS = re.compile(r"(\\[dt]?frac) ?(\d|\{[^{}]*\}) ?(\d|\{[^{}]*\})|(\\sqrt|\^) ?(\d)")
_RELATION = re.compile(r"\\(?:[lg]eq?(?:slant)?|[lg]t)(?![a-z])|[<>]=?|[≤≥]")
_INTERVAL = re.compile(r"[\[(][^\[\]()]*,[^\[\]()]*\]|\[[^\[\]()]*,[^\[\]()]*\)|\\cup|\\infty|∞")
_COMPLEXITY = re.compile(
    r"((?<![^\W_])[OΘΩ]|\\Theta|\\Omega|\\mathcal\{O\})\(((?:[^()]|\([^()]*\))+)\)"
)
_GROWTH = ("1", "log n", "n", "n log n", "n^2", "n^3", "2^n")


def is_formula(reference: str) -> bool:
    if len(reference) > 600 or not _NOTATION.search(reference):
        return False
    return sum(map(bool, _PROSE.findall(reference))) <= 2 + 2 * ("\\" in reference)


def is_complexity(reference: str) -> bool:
    return len(reference.split()) < 8 and _COMPLEXITY.search(reference[:200]) is not None


def other_complexities(reference: str, rng: random.Random) -> Iterator[str]:
    """Other classes of growth. A constant makes no difference: O(3) is O(1)."""
    named = {_growth(match[2]) for match in _COMPLEXITY.finditer(reference[:200])}
    # "O(V + E)" is linear, and so on: only a class at the far end is safe from such a spelling.
    classes = _GROWTH if named <= set(map(_growth, _GROWTH)) else ("n^n", "2^(2^n)")
    symbol = next(_COMPLEXITY.finditer(reference))[1]
    for growth in rng.sample(classes, len(classes)):
        if _growth(growth) not in named:
            yield f"{symbol}({growth})"


def _growth(text: str) -> str:
    bare = re.sub(r"\\cdot|[\s\\{}()]|(?<!\*)\*(?!\*)", "", text.lower())
    return bare.replace("**", "^").replace("²", "^2").replace("³", "^3")


def other_formulas(reference: str, rng: random.Random) -> Iterator[str]:
    """Candidates only: two formulas can differ in every digit and have one value."""
    formula = _BARE_ARGUMENTS.sub(_braced, reference)
    numbers = [match for match in _TOKEN.finditer(formula) if match["number"]]
    # A definition by cases is no region, and one changed sign in it is too easily overlooked.
    is_single = r"\begin" not in formula
    is_region = is_single and bool(_INTERVAL.search(formula) or _RELATION.search(formula))
    unequal = re.search(r"\\neq?(?![a-z])|≠|!=", formula)
    for attempt in range(40):
        reach = 1 + attempt // 8
        if unequal and is_single and not is_region:
            yield formula[: unequal.start()] + "=" + formula[unequal.end() :]
        elif is_region:
            yield _other_region(formula, numbers, attempt, rng)
        elif targets := [match for match in numbers if not match["power"]]:
            yield _replaced(formula, targets, [_moved(one, reach, rng) for one in targets])
        else:
            yield _scaled(formula, rng.randint(3, 6 * reach))


def _braced(match: re.Match[str]) -> str:
    """`\\frac43` as `\\frac{4}{3}`, which has room for longer numbers."""
    command, *arguments = filter(None, match.groups())
    if command == "^":
        return match[0]
    return command + "".join(part if part[0] == "{" else f"{{{part}}}" for part in arguments)


def _moved(match: re.Match[str], reach: int, rng: random.Random) -> str:
    if match["base"] and 2 <= (base := int(match["base"])) <= 10:
        rest = (str(rng.randrange(base)) for _ in match["number"][1:])
        return str(rng.randrange(1, base)) + "".join(rest)
    return moved(match["number"], reach, rng)


def _replaced(formula: str, targets: list[re.Match[str]], numbers: list[str]) -> str:
    for match, number in reversed(list(zip(targets, numbers, strict=True))):
        formula = formula[: match.start("number")] + number + formula[match.end("number") :]
    return formula


def _scaled(formula: str, factor: int) -> str:
    """A coefficient on the right-hand side. An added constant could vanish into a "+ C"."""
    left, equals, right = formula.rpartition("=")
    lead = re.match(r"[\s$(\[-]*", right)
    at = lead.end() if lead else 0
    times = r" \cdot " if right[at : at + 1].isdigit() or right.startswith(r"\frac", at) else ""
    return f"{left}{equals}{right[:at]}{factor}{times}{right[at:]}"


def _other_region(
    formula: str, numbers: list[re.Match[str]], attempt: int, rng: random.Random
) -> str:
    """An interval or an inequality that leaves out the true one."""
    values = [value_of(match["number"].partition(".")[0]) for match in numbers]
    start = 2 * max(values, default=1) + rng.randint(3, 9)
    low, high = start, start + rng.randint(2, 6)
    # An unbounded region covers one side, or both: the caller keeps what lies clear of it.
    if attempt % 2:
        low, high = -high, -low
    if attempt > 20 and values:
        low = rng.randint(-max(values), max(values))
        high = low + 1
    if not (relation := _RELATION.search(formula)):
        return f"[{low}, {high}]" if "[" in formula else f"({low}, {high})"
    if len(_RELATION.findall(formula)) == 1 and not numbers:
        turned = "<" if relation[0].lstrip("\\")[0] in "g>≥" else ">"
        return f"{formula[: relation.start()]}{turned} {formula[relation.end() :].lstrip()}"
    variable = re.search(r"(?<![a-zA-Z\\])[a-zA-Z](?![a-zA-Z])", formula)
    return f"{low} < {variable[0] if variable else 'x'} < {high}"
