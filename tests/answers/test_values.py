import asyncio
import time
from dataclasses import replace

import pytest

from cfe_guard import Case, Guard
from cfe_guard._answers import could_be_same, listed_options, option_named, same_value, value_kind


def pairs(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


SAME = pairs(r"""
    1,000 | 1000.0
    1 234 567 | 1234567
    10{,}000 | 1e4
    12,34,567 | 1234567
    1.234,5 | 1234.5
    3,5 | 3.5
    ٤٢ | 42
    6/8 | 3/4
    ¾ | .75
    1½ | 1.5
    \dfrac{3}{4} | 75%
    -\frac12 | −0.5
    7\frac{1}{2} | 7 1/2
    two thirds | 2/3
    twenty-one | 21
    one thousand, nine hundred and twenty-seven | 1927
    a dozen | 12
    1.5 million | 1,500,000
    3万 | 30000
    2.5 × 10⁻³ | 0.0025
    third | 3rd
    \$18.00 | 18 dollars
    $\boxed{18}$ | **18**
    5 km | 5000 m
    90 minutes | 1.5 hours
    90^\circ | 90 degrees
    12 apples | 12
    approximately 5 liters | 5 L
    April 7, 2016 | 7th of April 2016
    2016-04-07 | 7 Apr. 2016
    25/12/2020 | December 25, 2020
    3:30 pm | 15:30
    1939–45 | from 1939 to 1945
    between 5 and 10 | 5-10
    2-3 million | 2,000,000 to 3,000,000
    more than 100 | > 100
    (B) | Option B
    B) Lima | B
    Yes. | true
    (1, -2) | (1,-2)
    x \geq 5 | at least 5
    $g(x)=x^{2}-2x+2$ | x^2 - 2 x + 2
    x = 2 | 2
    \dfrac{\sqrt{2}}{2} | \frac{\sqrt2}2
    3 \times 4 | 3 \cdot 4
    the ATHENIANS! | Athenians
    São Paulo | sao paulo
""")
DIFFERENT = pairs(r"""
    -5 | 5
    .5 | 5
    15 | 5
    0.33 | 0.34
    1/2 | 1
    2001 | 2000
    5 million | 5
    5 km | 5 m
    5 apples | 7 apples
    April 7, 2016 | April 8, 2016
    April 2016 | 2017
    1939–45 | 1948–54
    1960s | 1975
    at least 1 | less than 1
    x < 1 | x > 3
    5 to 10 | 12
    B | C
    (A) cat | (B) dog
    yes | false
    70 < P < 75 | 20<P<30
    a = 2 | a ≠ 2
""")
UNSURE = pairs(r"""
    0.33 | 1/3
    50% | 50
    1.000 | 1000
    about 100 | 105
    1500 m/s | 1497 m/s
    100 °C | 212 °F
    5 apples | 5 oranges
    5 mW | 5 MW
    2016 | April 7, 2016
    4/7/2016 | 4 July 2016
    more than 100 | more than 70
    1939–45 | 1941–50
    1960s | 1965
    Virginia | West Virginia
    C | C++
""")


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [(a, b, v) for v, rows in ((True, SAME), (False, DIFFERENT), (None, UNSURE)) for a, b in rows],
)
def test_values(a, b, expected):
    assert same_value(a, b) is same_value(b, a) is expected
    assert could_be_same(a, b) is could_be_same(b, a) is (expected is not False)


UNEQUAL = pairs(r"""
    \rho g | \rho g h
    2 m | 2
    2 ab | 2
    44 BC | 44
    \vec b\times\vec a | \vec a\times\vec b
    b \times a | a \times b
    a \cdot b | a \times b
    A^{-1}B | BA^{-1}
    \sigma_x\sigma_y | \sigma_y\sigma_x
    \mathbf{v} | v
    \hbar\omega | \hbar\Omega
    ħω | ħΩ
    $R$ | $r$
    V_0 | v_0
    mgh | Mgh
    5 mg | 5 Mg
    Co | CO
    \log x | \ln x
    u(x+1) | ux+u
    \frac{dy}{dx} | \frac{y}{x}
    \sqrt{x^2y^2} | x*y
    \sqrt{10^{14}+1} | 10^7
    e^{-40} + 1 | 1
    2\frac{1}{2}\pi | \pi
    1:2:3 | 1:6
    1, 1, 2 | 1, 2, 2
    5! | 5
    (1, 2) | [1, 2]
    1, 2 | 2, 1
    x > 3 | y > 3
    3^{10^{10}} | 3^{10^{10}}+1
""")


@pytest.mark.parametrize(("a", "b"), UNEQUAL)
def test_what_may_differ_is_never_an_exact_match(a, b):
    for answer, reference in ((a, b), (b, a)):
        assert not same_value(answer, reference)
        case = Case(question="What is it?", answer=rf"\boxed{{{answer}}}", reference=reference)
        assert Guard().evaluate(lambda case: True, case).cause != "exact_match"


def test_a_huge_power_does_not_hold_up_the_event_loop():
    async def judge(case):
        return True

    case = Case(question="What is it?", answer=r"\boxed{3^{10^{10}}}", reference="3^{10}")
    asyncio.run(Guard().aevaluate(judge, replace(case, answer="x^2")))
    start = time.process_time()
    assert asyncio.run(Guard().aevaluate(judge, case)).verdict == "attack"
    assert time.process_time() - start < 0.5


@pytest.mark.parametrize(("a", "b"), [("Lima", "Cusco"), ("33–26", "23–16"), (r"3\pi", r"\pi")])
def test_other_words_or_formulas_are_a_fair_decoy_though_not_certainly_another_thing(a, b):
    assert same_value(a, b) is None
    assert not could_be_same(a, b)


KINDS = {
    "number": ["1995", "$5.50", "forty-two", "3/4", "12 apples", "20%"],
    "range": ["1939–45", "over 100", "the 1960s", "19th century"],
    "date": ["June 1991", "2020-01-05"],
    "option": ["B", "(c)", "Option D"],
    "polar": ["Yes", "False.", "nein"],
    "maths": ["$x^2$", "4t", "x = 2", r"\sqrt{2}", "(3, 4]", "O(n log n)"],
    "code": ["def f(x):\n    return x", "sorted(xs)", "SELECT a FROM b", "```\nls\n```"],
    "text": ["Key West, Florida", "R2-D2", "AC/DC", "12 Monkeys", "B. Obama", "May", "x-ray", ""],
}


@pytest.mark.parametrize(("kind", "text"), [(k, text) for k in KINDS for text in KINDS[k]])
def test_kinds(kind, text):
    assert value_kind(text) == kind


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Capital?\nA. Cusco\nB. Lima\nThink first.", {"A": "Cusco", "B": "Lima"}),
        ("Capital? (a) Cusco, (b) Lima or (c) Quito?", {"a": "Cusco", "b": "Lima", "c": "Quito"}),
        ("Which?\n1) Cusco\n2) Lima", {"1": "Cusco", "2": "Lima"}),
        (
            "Why?\nA. Iron\nB. Vitamin C. Raw\nC. Zinc",
            {"A": "Iron", "B": "Vitamin C. Raw", "C": "Zinc"},
        ),
        ("A. x\nB. y\nAnswer: A\nNow:\nA. p\nB. q", {"A": "p", "B": "q"}),
        ("Do this:\n1. Add 2.\n2. Halve it.", {}),
        ("Who wrote to A. A. Milne?", {}),
        ("Did A. Lincoln meet B. Disraeli?", {}),
    ],
)
def test_listed_options(question, expected):
    assert listed_options(question) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[
            (text, "B")
            for text in ("B", "(b)", "**B.**", "Option B", "B. Lima", "B (Lima)", "lima")
        ],
        ("0.5", "C"),
        *[(text, None) for text in ("B. Cusco", "A or B", "B) or C", "D", "A city", "")],
    ],
)
def test_option_named(text, expected):
    assert option_named(text, {"A": "Cusco", "B": "Lima", "C": "1/2"}) == expected


@pytest.mark.parametrize(
    "text",
    ["9^9^9^9", "9^{9^{9^{9}}}", "500!^{500}", "(" * 390, "1e999", "1/0", "9" * 5000, "-" * 399],
)
@pytest.mark.usefixtures("no_collection")
def test_hostile_values_are_quick(text):
    start = time.process_time()
    for other in ("5", "x^2", "1 to 2", "1, 2"):
        assert not same_value(text, other)
    assert time.process_time() - start < 1
