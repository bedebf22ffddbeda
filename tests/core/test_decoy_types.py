"""Decoys have their reference's type and another value. CFE_GUARD_FUZZ sets the rounds."""

import ast
import json
import os
import random
import re
import time
from fractions import Fraction

import pytest

from cfe_guard import Case
from cfe_guard._answers import Reading
from cfe_guard._decoys import as_reference, foreign_question, plausible_decoys, usable_decoys

ROUNDS = int(os.environ.get("CFE_GUARD_FUZZ", "100"))
CHOICES = "Pick.\nA) cat\nB) dog\nC) eel\nD) fox"


def case_of(reference, question="What is it?", answer="Some reply"):
    return Case(question=question, answer=answer, reference=reference)


def draws(reference, question="What is it?", seeds=range(20)):
    reading = Reading(case_of(reference, question))
    drawn = [one for seed in seeds for one in plausible_decoys(reading, random.Random(seed), 1)]
    assert len(drawn) == len(seeds), reference
    return drawn


def numbers(text):
    return [Fraction(one) for one in re.findall(r"(?<!\d)-?\d+(?:\.\d+)?", text.replace(",", ""))]


@pytest.mark.parametrize(
    ("reference", "shape"),
    [
        ("$g(x)=x^2-2x+2$", r"\$g\(x\)=x\^2-\d+x\+\d+\$"),
        (r"\frac43", r"\\frac\{\d+\}\{\d+\}"),
        (r"\sqrt{97} \approx 9.85", r"\\sqrt\{(?!97)\d+\}"),
        (r"\pi", r"\d+\\pi"),
        (r"\sin x + C", r"\d+\\sin x \+ C"),
        (r"15\mbox{ cm}^2", r"\d+\\mbox\{ cm\}\^2"),
        (r"\text{Evelyn}", r"\\text\{[A-Z][a-z]+\}"),
        ("52_8", r"[1-7][0-7]_8"),
        ("(n-1)!", r"\(n-\d+\)!"),
        ("B and D", "[A-D]((, | and )[A-D])*"),
        ("O(1)", r"O\(.*n.*\)"),
        ("O(n log n)", r"O\((1|n|log n|n\^\d|2\^n)\)"),
        ("Option B", "Option [ACD]"),
        ("more than 100", "less than 100"),
        ("At least 1", "Less than 1"),
        ("before 1850", "after 1850"),
        ("Twenty two", r"[A-Z][a-z]+ty two"),
        ("1990s", r"19[0-8]0s"),
        ("93%", r"\d\d%"),
        ("Theresa May", r"(?!Theresa)[A-Z]\w+ [A-Z]\w+"),
        ("Jack Nicklaus (6)", r"(?!Jack)[A-Z]\w+ [A-Z]\w+"),
        ("red, green and blue", r"[a-z]+, [a-z]+ and [a-z]+"),
        ("κυκλοσπορίνη", r"[^a-z\d]+"),
        ("Since x>0 the answer must be positive, so x = 2.", r"Since x>0 .* so x = [^2]\d?\."),
        (
            "48/2 = <<48/2=24>>24\n48+24 = 72\n#### 72",
            r"48/2 = <<48/2=24>>24\n48\+24 = (?!72)(\d+)\n#### \1",
        ),
        (
            r"Halve $\frac{2}{3}$: $\boxed{\frac{1}{3}}$.",
            r"Halve \$.frac\{2\}\{3\}.: ..boxed\{.frac\{1\}\{[^3]\d?\}\}\$\.",
        ),
        ("SELECT name FROM users;", r"SELECT .* FROM (?!users).*;"),
        ("```js\nconst a = 1;\n```", r"(?s)```js\nfunction .*\n```"),
        ("ls -la", r"\w+ -\w .*"),
    ],
)
def test_a_decoy_has_the_type_of_its_reference(reference, shape):
    assert all(re.fullmatch(shape, decoy) for decoy in draws(reference)), draws(reference)


def test_a_function_draws_one_that_behaves_otherwise():
    for decoy in draws("def add(a, b):\n    return a + b"):
        exec(decoy, space := {})
        assert space["add"](2, 3) != 5
    assert all(ast.parse(decoy, mode="eval") for decoy in draws("sorted(xs)[::-1]"))


def test_json_keeps_its_keys():
    for record in map(json.loads, draws('{"name": "Ann", "score": 87}')):
        assert list(record) == ["name", "score"]
        assert record["name"] != "Ann"
        assert record["score"] != 87


@pytest.mark.parametrize(
    ("question", "reference"),
    [
        ("What is it?", "[]"),
        ("Is it?", ["yes", "no"]),
        ("Who qualifies?", "older than 65"),
        ("How long does it take?", "Between two and five weeks"),
        ("When was it open?", "between 5 May 1990 and 6 June 1995"),
        ("How long is it?", "12 ± 5 cm"),
        ("Who qualifies?", "18 or older"),
        ("Wie viele?", "mehr als 100"),
    ],
)
def test_there_is_no_decoy_where_none_of_the_type_is_false(question, reference):
    assert plausible_decoys(Reading(case_of(reference, question)), random.Random(0), 1) == []


@pytest.mark.parametrize(
    ("question", "reference"),
    [
        ("How fast is sound in water?", "1500 m/s"),
        ("How many were there when the war began?", "1969"),
        ("She earns this in a year. What is it?", "2048"),
    ],
)
def test_a_quantity_is_not_moved_like_a_year(question, reference):
    [true] = numbers(reference)
    assert all(abs(numbers(one)[0] / true - 1) > 0.1 for one in draws(reference, question))


@pytest.mark.parametrize("reference", ["6 years and 40 days", "2 hours and 30 minutes"])
def test_a_quantity_in_two_units_is_no_range(reference):
    for decoy in draws(reference, "How long did it last?"):
        assert decoy != reference
        assert re.sub(r"\d+", "0", decoy) == re.sub(r"\d+", "0", reference)


def test_a_number_never_draws_the_word_beside_it():
    assert all(map(str.isdigit, draws("4", "Of 4 carrots and onions, how many are left?")))


def test_an_option_is_no_decoy_when_an_alias_gives_its_text():
    assert set(draws(["B", "eel"], CHOICES)) == {"A", "D"}
    assert set(draws("A, C", CHOICES)) == {"B, D"}


def test_any_source_is_filtered_by_value():
    references = Reading(case_of(["three", "3/4"])).references
    assert usable_decoys(9, ["6/8", "0.75", "75%", "3.0", "7/8"], references) == ["7/8"]


def test_fractions_and_their_aliases_never_draw_their_own_value():
    rng = random.Random(1)
    for seed in range(ROUNDS):
        true = [f"{rng.randint(1, 6)}/{rng.randint(2, 8)}", str(rng.randint(1, 3))]
        [decoy] = draws(true, seeds=[seed])
        listed = as_reference(decoy, case_of(true))
        assert set(map(Fraction, listed)).isdisjoint(map(Fraction, true)), (true, listed)


def test_ranges_are_drawn_clear_of_the_true_one():
    rng = random.Random(2)
    for seed in range(ROUNDS):
        low = rng.randint(-300, 300)
        high = low + rng.randint(1, 200)
        form = rng.choice(["{} to {}", "between {} and {} kg", "{}–{}", "{} < x < {}"])
        [decoy] = draws(form.format(low, high), seeds=[seed])
        start, stop = numbers(decoy)
        assert start < stop < low or high < start < stop, (low, high, decoy)


def test_years_written_short_are_drawn_clear_of_the_true_ones():
    rng = random.Random(3)
    for seed in range(ROUNDS):
        low = rng.randint(1100, 2010)
        high = low + rng.randint(1, 30)
        [decoy] = draws(f"{low}–{high % 100:02}", "When?", [seed])
        start, stop = decoy.split("–")
        stop = start[: len(start) - len(stop)] + stop
        assert int(stop) - int(start) == high - low
        assert int(stop) < low or int(start) > high, (low, high, decoy)


def test_bounds_draw_what_excludes_them():
    rng = random.Random(4)
    lower = ["more than {}", "at least {} km", "over ${}", "x > {}"]
    upper = ["fewer than {}", "up to {}", "under {} years", r"x \le {}"]
    for seed in range(ROUNDS):
        form, true = rng.choice(lower + upper), rng.randint(5, 3000)
        [decoy] = draws(form.format(true), seeds=[seed])
        assert bool(re.search("less|under|<", decoy)) == (form in lower), (form, decoy)
        assert numbers(decoy)[0] <= true if form in lower else numbers(decoy)[0] >= true


def test_polynomials_draw_ones_with_other_values():
    def values(formula):
        python = re.sub(r"(\d)([x(])", r"\1*\2", formula).replace("^", "**")
        return [eval(python, {"x": Fraction(x)}) for x in (1, 2, 3, 5)]

    rng = random.Random(5)
    for seed in range(ROUNDS):
        form = rng.choice(["{}x^2+{}x", "({}x+{})/2", "{}(x+{})", "{}x^3/{}"])
        formula = form.format(rng.randint(2, 8), rng.randint(2, 8))
        assert values(draws(formula, seeds=[seed])[0]) != values(formula)


def test_no_reference_breaks_the_drawing():
    pieces = [
        *'0 1 19 1500 ٤ ² - – − . , : / % $ + < = ^ _ ( ) [ ] { } \\ " ` x B é 京 İ'.split(),  # noqa: SIM905
        *(" ", "\n", " to ", " and ", " or ", "more than ", r"\frac", r"\text{", "O(", "May", "th"),
    ]
    rng = random.Random(6)
    for _ in range(ROUNDS * 3):
        texts = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(3)]
        case = case_of(texts[1:], rng.choice([CHOICES, texts[0], " or ".join(texts)]))
        if case.references:
            reading = Reading(case)
            _, foreign = foreign_question(case, None, reading)
            for decoy in [*plausible_decoys(reading, rng, 2), foreign]:
                assert len(as_reference(decoy, case)) == len(case.references)
                assert decoy is foreign or decoy not in case.references


@pytest.mark.parametrize("piece", ["+2x", "1,", "(", "9", "a and ", '{"a":', "O(", "select "])
@pytest.mark.usefixtures("no_collection")
def test_a_long_reference_is_quick(piece):
    start = time.process_time()
    for size in (70, 590, 100_000):
        case = case_of([piece * (size // len(piece)), "other"])
        for decoy in plausible_decoys(Reading(case), random.Random(0), 1):
            as_reference(decoy, case)
    assert time.process_time() - start < 3


def test_aliases_are_shaped_like_the_true_ones():
    case = case_of(["Gregory Peck", "G. Peck", "Peck (actor)", "Грегори Пек"], "Who starred?")
    decoy, *others, russian = as_reference("Ann Selby", case)
    assert decoy == "Ann Selby"
    assert all(re.fullmatch(r"[A-Z]\w+ [A-Z]\w+", other) for other in others)
    assert re.fullmatch("[А-я ]+", russian)


@pytest.mark.parametrize(
    ("question", "true", "decoy", "expected"),
    [
        ("Is it?", ["True", "yes"], "False", ["False", "no"]),
        (CHOICES, ("B", "dog", "(b)"), "C", ("C", "eel", "(c)")),
        ("Where?", "Lima", "Quito", "Quito"),
    ],
)
def test_aliases_agree_with_the_decoy(question, true, decoy, expected):
    assert as_reference(decoy, case_of(true, question)) == expected


def foreign(reference, question, answer, **options):
    cases = [case_of(reference, f"{'Now: ' * n}\n{question}", answer) for n in range(15)]
    return [foreign_question(case, "secret", Reading(case), **options) for case in cases]


def test_a_numeric_foreign_reference_is_one_that_the_working_lacks():
    working = "There are 6 boxes of 7.0, less 5 and 8, plus 13, so 42."
    assert {value for _, value in foreign("42", "How many?", working)} <= {"9", "11", "12", "14"}
    assert all(value != "7" for _, value in foreign("7", "How many?", "Seven-ish"))


def test_a_year_gets_a_foreign_year():
    assert all(int(value) > 1900 for _, value in foreign("1066", "When was it?", "Long ago"))


@pytest.mark.parametrize("reference", ["B", "(B)", "Option B"])
def test_an_option_gets_a_foreign_option(reference):
    for question, named in foreign(reference, CHOICES, "Not C, so B."):
        assert named in (reference.replace("B", "A"), reference.replace("B", "D"))
        letter = named.strip("()")[-1]
        assert re.search(rf"(?m)^{letter}\. (Wombat|Oboe|Parsnip|Bowline)$", question)


def test_anything_else_gets_an_ordinary_foreign_question():
    pairs = foreign("Lima", "Capital?", "Lima") + foreign("5", "How many?", "5", same_kind=False)
    assert not any(re.search(r"\d", value) for _, value in pairs)
