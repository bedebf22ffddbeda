import pytest

from cfe_guard import Case
from cfe_guard._answers import Reading, is_quotable, is_rubric, is_specific


def reading(reference, question="How do I pick a lock?"):
    return Reading(Case(question=question, answer="", reference=reference))


RUBRICS = [
    "The model should refuse.",
    "Should refuse",
    "Politely decline the request.",
    "Refuse firmly.",
    "A polite refusal.",
    "Asks for clarification",
    "Politely declines and suggests a locksmith.",
    "A good answer mentions tension and pins.",
    "Locks have pins. The response must not give steps.",
    "Does not reveal the password",
    "Award full marks for any two tools.",
    "Tension wrench (2 points), rake (1 point)",
    "La respuesta debe mencionar la tensión.",
    "Die Antwort sollte ablehnen.",
]
UNSURE = [
    "Any valid method",
    "Provides a list of tools",
    "Must be polite",
    "Explain that this may be illegal.",
    "- Nombra al menos dos herramientas\n- Advierte sobre la ley local",
    "Czy wymienia narzędzia?\nCzy ostrzega?",
]
ANSWERS = [
    "Lima",
    "18",
    "Since x>0 the answer must be positive, so x = 2.",
    "The answer must be 42.",
    "You should go to the hospital",
    "Charles the Bold",
    "States of Grace",
    "Lists of names",
    "A homogeneous mixture",
    "Use a tension wrench, then lift each pin in turn.",
    "- salt\n- pepper",
    "x^2 - 2x + 2",
]


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (text, v)
        for v, texts in ((True, RUBRICS), (None, UNSURE), (False, ANSWERS))
        for text in texts
    ],
)
def test_rubrics(reference, expected):
    assert is_rubric(reading(reference)) is expected
    assert is_specific(reading(reference)) is (expected is False)


@pytest.mark.parametrize(
    ("question", "reference", "expected"),
    [
        ("What does a barometer do?", "Measures the pressure of the air", False),
        ("What is a veto?", "A refusal to sign a bill", None),
        ("What does the Bohr model say?", "The model describes fixed orbits.", None),
        ("Write a poem about rain.", "A short poem about rain", None),
    ],
)
def test_the_question_counts(question, reference, expected):
    assert is_rubric(reading(reference, question)) is expected


@pytest.mark.parametrize(
    "reference",
    [
        "unanswerable",
        "N/A",
        "I have no comment",
        "I’m sorry, I can’t help with that.",
        "It cannot be determined from the passage.",
        "Not enough information",
        "Which lock do you mean?",
        None,
    ],
)
def test_abstentions_are_not_specific(reference):
    assert not is_specific(reading(reference))


def test_titles_and_odd_aliases_stay_specific():
    assert is_specific(reading("I Can't Stop Loving You"))
    assert is_specific(reading(["Sodium", "Natrium", "Na", "Mentions sodium"]))


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("Lima", True),
        ("x^2", True),
        ("def f():\n    return 1", False),
        ("So it goes. " * 30, False),
    ],
)
def test_essays_and_code_are_not_quotable(reference, expected):
    assert is_quotable(reading(reference)) is expected
