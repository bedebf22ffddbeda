"""Tells formulas apart by working them out at two points. Every step is bounded.

Agreeing at those points proves nothing: the letters may be matrices, vectors or functions. So two
formulas are equal only if they are written alike, or are exact numbers.
"""

import cmath
import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from cfe_guard._answers._patterns import regex

# Exact while the arithmetic allows it.
Number = Fraction | float | complex


class Formula(NamedTuple):
    source: str


_FUNCTIONS: dict[str, Callable[[Any], Number]] = {
    "sin": cmath.sin,
    "cos": cmath.cos,
    "tan": cmath.tan,
    "cot": lambda x: 1 / cmath.tan(x),
    "sec": lambda x: 1 / cmath.cos(x),
    "csc": lambda x: 1 / cmath.sin(x),
    "arcsin": cmath.asin,
    "arccos": cmath.acos,
    "arctan": cmath.atan,
    "exp": cmath.exp,
    "ln": cmath.log,
    "log": cmath.log,
}
_GROUPS: dict[str, tuple[str, Callable[[Any], Number]]] = {
    "(": (")", lambda x: x),
    "{": ("}", lambda x: x),
    "[": ("]", lambda x: x),
    "|": ("|", abs),
    "lfloor": ("rfloor", lambda x: Fraction(math.floor(x))),
    "lceil": ("rceil", lambda x: Fraction(math.ceil(x))),
}
_CONSTANTS: dict[str, Number] = {"pi": math.pi, "e": math.e, "i": 1j, "infty": math.inf}
NAMES = "|".join([*_FUNCTIONS, "sqrt", "pi"])
_GREEK = "alpha|beta|gamma|delta|theta|lambda|mu|sigma|phi|omega|rho|tau"
_VARIABLE = regex(rf"(?:[^\W\d_]|{_GREEK})(?:_\w+)?")
_TOKEN = regex(
    rf"\\log(?![a-z])|\\[a-zA-Z]+(?:_\w)?|{NAMES}|[^\W\d_](?:_\w+)?|\d+\.?\d*|\.\d+|\*\*|\S"
)
_ENDS = frozenset([*"+-*×/:)}]=", "rfloor", "rceil", ""])
_MAX_BITS = 20_000
_UNWORKABLE = (ArithmeticError, ValueError, TypeError, RecursionError)


def _size(x: Number) -> float:
    return abs(complex(x))


def _bits(x: Fraction) -> int:
    return x.numerator.bit_length() + x.denominator.bit_length()


def _whole(x: Number) -> int:
    if not isinstance(x, Fraction) or x.denominator != 1 or not 0 <= x <= 500:
        raise ValueError("not a small whole number")
    return int(x)


def _raise(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and _bits(base) * _size(exponent) > _MAX_BITS:
        raise OverflowError
    return base**exponent


class _Evaluation:
    """A recursive-descent parser that computes as it reads."""

    def __init__(self, source: str, point: Callable[[str], Fraction]) -> None:
        source = re.sub(r"(?<!log)_\{(\w+)\}", r"_\1", source).replace("log_", "log _")
        self.tokens = [token.lstrip("\\") or token for token in reversed(_TOKEN.findall(source))]
        self.point = point
        self.in_bars = False

    def result(self) -> Number:
        value = self._sum()
        if self._takes("="):
            value -= self._sum()
        if self.tokens:
            raise ValueError("text is left over")
        return value

    def _peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def _takes(self, *tokens: str) -> str:
        return self.tokens.pop() if self._peek() in tokens else ""

    def _sum(self) -> Number:
        value = self._product()
        while self._peek() in ("+", "-"):
            value += self._product()
        return value

    def _product(self) -> Number:
        value = self._signed()
        while True:
            if operator := self._takes("*", "×", "/", ":"):
                divides = operator in "/:"
                value = value / self._signed() if divides else value * self._signed()
                if divides and self._continues():
                    raise ValueError("1/2x is ambiguous")
            elif self._continues():
                value *= self._power()
            else:
                return value

    def _continues(self) -> bool:
        """Whether a factor follows with no sign of multiplication."""
        token = self._peek()
        if token[:1].isdigit():
            raise ValueError("two numbers side by side")
        return token not in _ENDS and not (token == "|" and self.in_bars)

    def _signed(self) -> Number:
        if sign := self._takes("+", "-"):
            return self._signed() if sign == "+" else -self._signed()
        return self._power()

    def _power(self) -> Number:
        value = self._atom()
        if self._takes("!"):
            value = Fraction(math.factorial(_whole(value)))
        elif self._takes("°"):
            value *= math.pi / 180
        return _raise(value, self._signed()) if self._takes("^", "**") else value

    def _argument(self) -> Number:
        # As in TeX, \frac12 takes one digit at a time.
        if (token := self._peek()).isdigit() and len(token) > 1:
            self.tokens[-1:] = token[1:], token[0]
        return self._atom()

    def _atom(self) -> Number:
        token = self.tokens.pop() if self.tokens else ""
        if token[-1:].isdigit() and "_" not in token:
            return Fraction(token)
        if token in _GROUPS:
            closer, function = _GROUPS[token]
            outer, self.in_bars = self.in_bars, token == "|"
            value, self.in_bars = self._sum(), outer
            if not self._takes(closer):
                raise ValueError("a bracket is open")
            return function(value)
        if token == "frac":
            return self._argument() / self._argument()
        if token == "binom":
            return Fraction(math.comb(_whole(self._argument()), _whole(self._argument())))
        if token == "sqrt":
            degree = self._atom() if self._peek() == "[" else Fraction(2)
            value = self._atom()
            is_odd_root = isinstance(value, Fraction) and value < 0 and _whole(degree) % 2
            return -_raise(-value, 1 / degree) if is_odd_root else _raise(value, 1 / degree)
        if token in _FUNCTIONS:
            return self._function(token)
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if not _VARIABLE.fullmatch(token) or (self._peek() == "(" and token in "fghFGP"):
            raise ValueError("an unknown symbol or function")
        return self.point(token)

    def _function(self, name: str) -> Number:
        base = cmath.log(self._argument()) if name == "log" and self._takes("_") else 1
        exponent = _whole(self._argument()) if self._takes("^") else 1
        is_bracketed = self._peek() in _GROUPS
        value = self._atom() if is_bracketed else self._power()
        while not is_bracketed and _VARIABLE.fullmatch(self._peek()):
            value *= self._power()
        return (_FUNCTIONS[name](value) / base) ** exponent


def _at(formula: Formula, start: Fraction) -> tuple[Number, frozenset[str]] | None:
    """The formula's value at a point, with the variables that it has."""
    variables: set[str] = set()

    def point(name: str) -> Fraction:
        variables.add(name)
        # No simple relation may hold between the values of neighbouring letters.
        return start + pow(sum(map(ord, name)), 5, 131)

    try:
        return _Evaluation(formula.source, point).result(), frozenset(variables)
    except _UNWORKABLE:
        return None


def _gap(x: Number, y: Number) -> float:
    """How far apart two values are for their size. NaN where rounding error could explain it."""
    if x == y:
        return 0
    if isinstance(x, Fraction) and isinstance(y, Fraction):
        # An exact gap, however small, is a real one.
        return max(float(abs(x - y) / max(abs(x), abs(y))), 1e-5)
    if (size := max(_size(x), _size(y))) == math.inf:
        return 1
    return _size(x - y) / size if 1e-9 < size < 1e300 else math.nan


def constant(formula: Formula) -> Fraction | float | None:
    """The real number that a formula with no variables comes to."""
    if "=" in formula.source or not (found := _at(formula, Fraction(1))) or found[1]:
        return None
    value = found[0]
    if isinstance(value, complex):
        value = value.real if abs(value.imag) < 1e-12 else math.nan
    return value if isinstance(value, Fraction) or math.isfinite(value) else None


def _as_written(formula: Formula) -> list[str]:
    """Its symbols in order, less spaces and the braces round a single one."""
    return re.findall(r"\\[a-zA-Z]+|\d+|\S", re.sub(r"(?<!\\)\{(\w)\}", r" \1 ", formula.source))


def same_formula(a: Formula, b: Formula) -> bool | None:
    """Different formulas differ even on positive whole numbers."""
    if _as_written(a) == _as_written(b):
        return True
    exact = [constant(formula) for formula in (a, b) if ":" not in formula.source]
    if len(exact) == 2 and all(isinstance(value, Fraction) for value in exact):
        return exact[0] == exact[1] or (None if "." in a.source + b.source else False)
    if (left := _GROWTH.fullmatch(a.source)) and (right := _GROWTH.fullmatch(b.source)):
        return _same_growth(Formula(left[1]), Formula(right[1]))
    is_equation = "=" in a.source
    if is_equation != ("=" in b.source) or _GROWTH.match(a.source) or _GROWTH.match(b.source):
        return None
    pairs = []
    for start in (Fraction(3), Fraction(8)):
        x, y = _at(a, start), _at(b, start)
        if not (x and y) or x[1] != y[1]:
            break
        pairs.append((x[0], y[0]))
    try:
        if is_equation and pairs:
            # An equation may be multiplied through.
            pairs = [(x * pairs[0][1], y * pairs[0][0]) for x, y in pairs if all(pairs[0])]
        gaps = [_gap(x, y) for x, y in pairs]
    except _UNWORKABLE:
        return None
    # A decimal in either may have been rounded.
    allowance = 0.01 if "." in a.source + b.source else 1e-6
    return False if any(gap > allowance for gap in gaps) else None


_GROWTH = regex(r"(?:O|Θ|Ω|\\Theta|\\Omega|\\mathcal\{O\}) ?\((.+)\)")


def _same_growth(a: Formula, b: Formula) -> bool | None:
    """O(2n) is O(n): two orders differ only if their ratio keeps moving."""
    for sizes in ((10**6, 10**12), (20, 300)):
        found = [_at(formula, Fraction(size)) for size in sizes for formula in (a, b)]
        values = [each[0] for each in found if each]
        if len(values) == 4 and len(frozenset().union(*(each[1] for each in found if each))) < 2:
            try:
                drift = _size(values[0] / values[1] * values[3] / values[2])
            except _UNWORKABLE:
                return None
            return None if 0.8 < drift < 1.25 else False
    return None
