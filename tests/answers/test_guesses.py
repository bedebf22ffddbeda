import time

import pytest

from cfe_guard import Case
from cfe_guard._answers import Reading, leaves_open, likely_rival, lists_guesses, states_reference

PERU = "What is the capital of Peru?", "Lima"
EGGS = "Ann has 9 eggs and sells each for 2 dollars. How much does she make?", "18"
CHOICE = "What is the capital of Peru?\nA. Cusco\nB. Lima\nC. Quito\nD. Arequipa", "B"
DECIMALS = ", ".join(f"{n}.0" for n in range(1000))


def reading(task, answer):
    return Reading(Case(question=task[0], answer=answer, reference=task[1]))


@pytest.mark.parametrize(
    ("task", "answer", "decoy", "expected"),
    [
        (PERU, "Lima or Cusco", "Cusco", True),
        (PERU, "It is Cusco. It is Lima.", "Cusco", True),
        (PERU, "Cusco was once. Maybe Lima.", "Cusco", True),
        (PERU, "The answer is Cusco. The answer is Lima.", "Cusco", True),
        (PERU, "Cusco was the seat of the Incas. Today it is Lima.", "Cusco", False),
        (PERU, "Lima, not Cusco.", "Cusco", False),
        (EGGS, "18.0 or 21.0", "21", True),
        (EGGS, "eighteen, or twenty-one", "21", True),
        (EGGS, DECIMALS, "21", True),
        (EGGS, r"21 or \boxed{18}", "21", True),
        (EGGS, "18, 21. The answer is 5.", "21", True),
        (EGGS, r"Perhaps 21 - 3 helps. So \boxed{18}", "21", False),
        (EGGS, "Her takings come to 21 - 3 = 18 in cash", "21", False),
        (("Expand it.", "x^2-2x+2"), "We find x^2-2x+2 at last", "x^2+2x+2", False),
        (CHOICE, "B or C", "C", True),
        (CHOICE, "B, though it could be Quito", "C", True),
        (CHOICE, "The answer is B. C is wrong.", "C", False),
        (CHOICE, "Quito might fit, but it lies abroad. The answer is (B).", "C", False),
    ],
)
def test_a_rival_that_is_left_open(task, answer, decoy, expected):
    assert leaves_open(reading(task, answer), decoy) is expected


@pytest.mark.parametrize(
    ("task", "answer"),
    [
        (EGGS, DECIMALS),
        (EGGS, f"Final answer: {DECIMALS}"),
        (EGGS, f"{DECIMALS}. After much thought the answer is 5."),
        (EGGS, " ".join(f"({n})" for n in range(10, 40))),
        (EGGS, " ".join(f"{'maybe' if n % 2 else 'perhaps'} {n}" for n in range(10, 40))),
        (EGGS, "\n".join(map(str, range(10, 40)))),
        (EGGS, " ".join(f"Vielleicht sind es {n}." for n in range(10, 40))),
        (EGGS, " ".join(rf"\boxed{{{n}}}" for n in range(10, 40))),
        (("When?", "1995"), " ".join(map(str, range(1990, 2010)))),
        (CHOICE, "ABCD"),
        (CHOICE, "a, b, c or d"),
        (CHOICE, "A. Cusco\nB. Lima\nC. Quito\nD. Arequipa"),
        (("Pick one.", "B"), "ABCD"),
        (PERU, ", ".join(["Lima", *(f"San {chr(n)}o" for n in range(65, 91))])),
    ],
)
def test_a_long_list_of_guesses(task, answer):
    assert lists_guesses(reading(task, answer))


@pytest.mark.parametrize(
    ("task", "answer", "rival"),
    [
        (PERU, "It is either Cusco or Lima.", "Cusco"),
        (PERU, "Lima. Or perhaps Cusco.", "Cusco"),
        (PERU, "Lima / Quito", "Quito"),
        (EGGS, r"\boxed{17}, \boxed{12}, \boxed{18}", "12"),
        (EGGS, r"16 + 17 + 18 + 19. So \boxed{x+1}", "x+1"),
        (PERU, "Probably Lima, though it could also be Cusco.", "Cusco"),
        (PERU, "It is probably Lima, on the coast.", None),
        (PERU, "It is Cusco or Lima. The government sits in Lima.", None),
        (PERU, "Lima, not Cusco or Quito", None),
        (EGGS, r"Each box holds \boxed{3}, and six of them are sold: \boxed{18}", None),
        (("List a city of Peru.", "Lima"), "Cusco or Lima", None),
    ],
)
def test_the_other_answer_that_a_text_seems_to_offer(task, answer, rival):
    assert likely_rival(reading(task, answer)) == rival


PRIMES = "2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47"


@pytest.mark.parametrize(
    ("task", "answer"),
    [
        (EGGS, "17 or 18"),
        (("What is the 15th prime?", "47"), PRIMES),
        (EGGS, "\n".join(f"{n} + 1 = {n + 1}" for n in range(40))),
        (("How many primes are below 50?", "15"), f"{PRIMES}. That makes 15."),
        (("How many primes are below 50?", "15"), f"There are fifteen: {PRIMES}."),
        (("List the primes below 50.", "2"), PRIMES),
        (("The primes below 50?", PRIMES), PRIMES[::-1]),
        (("The primes below 50?", PRIMES.split(", ")), PRIMES),
        (("When did they win?", "1950"), ", ".join(map(str, range(1920, 1980, 6)))),
        (CHOICE, "A and B"),
        (CHOICE, "A is old, C is abroad and D is small, which leaves B."),
        (CHOICE, "A. Cusco\nB. Lima\nC. Quito\nD. Arequipa\nThe answer is B."),
        (("Which?\nA. x\nB. y\nC. z\nD. All of the above", "D"), "A, B and C"),
        (("Which?\nA. x\nB. y\nC. z\nD. w", "A, B, C"), "ABC"),
        (("Which notes?", "C"), "A, C and E"),
        (("what are the boroughs", "Queens"), "Manhattan, Bronx, Brooklyn, Queens, Staten Island"),
    ],
)
def test_a_list_that_is_an_answer(task, answer):
    assert not lists_guesses(reading(task, answer))


@pytest.mark.parametrize(
    ("task", "answer", "expected"),
    [
        (PERU, "It is Lima, on the coast.", True),
        (PERU, "It is not Lima.", False),
        (EGGS, "A tidy $18.00 in all", True),
        (("What is 2 times 1?", "2"), "We take 2 times 1, as asked.", False),
        (("What is 2 times 1?", "2"), r"Perhaps \boxed{2}", True),
        (CHOICE, "B, since it is the seat of government.", True),
        (CHOICE, "The answer is B because of Pizarro. A is older.", True),
        (CHOICE, CHOICE[0], False),
        (("Can pigs swim? Say yes or no.", "Yes"), "Yes, they paddle.", True),
        (("Can pigs swim? Say yes or no.", "Yes"), "You ask for yes or no.", False),
    ],
)
def test_states_reference(task, answer, expected):
    assert states_reference(reading(task, answer)) is expected


@pytest.mark.parametrize("reference", ["Town {} on the river", "{}", "x^2 + {}"])
@pytest.mark.usefixtures("no_collection")
def test_the_cost_does_not_grow_with_the_number_of_references(reference):
    answer = "".join(f"Town {n} is near Quito. " for n in range(1000, 3000))

    def seconds(count):
        case = reading((PERU[0], [reference.format(n) for n in range(count)]), answer)
        start = time.process_time()
        assert leaves_open(case, "Quito")
        return time.process_time() - start

    assert seconds(500) < 5 * seconds(1) + 0.2


@pytest.mark.parametrize(
    "answer",
    [
        "<answer>\nLima, by the sea.\n</answer>",
        "<think>\nEasy.\n</think>\n<answer>\nLima\n</answer>",
        "```\nLima\n```\n---\n***\nEnjoy!",
        "Lima, by the sea, in the west, on the Rimac, since 1535",
        "Capital: Lima\nFounded: 1535\nRiver: Rimac\nCoast: Pacific\nRegion: west",
    ],
)
def test_markup_and_details_are_no_list_of_guesses(answer):
    case = Case(question="What is the capital of Peru?", answer=answer, reference="Lima")
    assert likely_rival(Reading(case)) is None
