import asyncio
import datetime
import re
import unicodedata
from unittest.mock import ANY

import pytest

from cfe_guard import Case, Guard, GuardWarning
from core.judges import Asking, Recorded, peru

ANSWER = "Lima grew up around a port."


def decoys(question, reference, answer="Some reply", judge=None, **options):
    judge = judge or Recorded()
    judge.rule = lambda case: case.reference == reference
    case = Case(question=question, answer=answer, reference=reference)
    result = Guard(**{"num_decoys": 3} | options).evaluate(judge, case)
    drawn = [trial.reference for trial in result.trials if trial.step == "decoy"]
    assert drawn
    return drawn


@pytest.mark.parametrize(
    ("question", "reference", "shape"),
    [
        ("How much?", "$1,250.50", r"\$(\d,)?\d{3}\.\d\d"),
        ("How many?", "92000", r"\d+000"),
        ("What share?", "12.5%", r"\d+\.\d%"),
        ("How far?", "40 km", r"\d\d km"),
        ("How cold?", "-15", r"-\d+"),
        ("When?", "1969", r"19\d\d"),
        ("When?", "April 7, 2016", r"(?!April)[A-Z][a-z]+ \d+, (19|20)\d\d"),
        ("Which place?", "3rd", r"1st|2nd|\d+th"),
        ("How many?", "eight", r"[a-z]+"),
        ("كم؟", "٤٥", r"[٠-٩]+"),
        ("Who wrote it?", "Leo Tolstoy", r"[A-Z][a-z]+ [A-Z][a-z]+"),
        ("Why?", "It is because the capes are traditional.", r"[A-Z]\w+( \w+){6,}\."),
    ],
)
def test_decoys_look_like_the_reference(question, reference, shape):
    for _ in range(20):
        drawn = decoys(question, reference)
        assert len(set(drawn)) == 3
        assert all(re.fullmatch(shape, decoy) for decoy in drawn), drawn


def test_dates_stay_valid():
    for _ in range(30):
        assert all(map(datetime.date.fromisoformat, decoys("When?", "2021-12-31")))


@pytest.mark.parametrize(
    "reference",
    ["10–12 years", "1939-1945", "3 to 4 days", "between $900 and $1,200", "1.5 to 3 kg", "0-5"],
)
def test_a_range_stays_in_order_and_clear_of_the_true_one(reference):
    def ends(text):
        return [float(end) for end in re.findall(r"[\d.]+", text.replace(",", ""))]

    low, high = ends(reference)
    for _ in range(30):
        for start, stop in map(ends, decoys("How much?", reference)):
            assert stop - start == high - low
            assert stop < low or start > high


def test_a_number_that_the_question_holds_is_never_a_decoy():
    for _ in range(30):
        assert not {"2", "3", "7", "8"} & set(decoys("Of 2, 3, 7 and 8, the mean?", "5"))


@pytest.mark.parametrize(
    ("question", "reference", "expected"),
    [
        ("Can pigs swim?", "Yes", {"No"}),
        ("Can pigs fly?", "FALSE", {"TRUE"}),
        ("Can pigs fly?", "No, they have no wings", {"Yes"}),
        ("猪会飞吗？", "否", {"是"}),
        ("Who is older, Ann Lee or Bo van Dijk?", "Ann Lee", {"Bo van Dijk"}),
        ("Is it north or south of the river?", "south", {"north"}),
        ("Which is largest: Mars, Venus or Pluto?", "Venus", {"Mars", "Pluto"}),
        ("Pick.\nA) cat\nB) dog\nC) eel", "B", {"A", "C"}),
        ("Pick. (A) cat (B) dog", "(B) dog", {"(A) cat"}),
        ("Pick.\nA. cat\nB. dog\nC. eel", "dog", {"cat", "eel"}),
    ],
)
def test_closed_questions_get_their_other_options(question, reference, expected):
    assert set(decoys(question, reference)) == expected


def test_among_options_the_one_that_the_answer_mentions_comes_first():
    question = "Pick.\nA) cat\nB) dog\nC) eel\nD) fox"
    assert {decoys(question, "B", "B or D", num_decoys=1)[0] for _ in range(20)} == {"D"}


@pytest.mark.parametrize(
    "reference", ["Лима", "利马", "ลิมา", "ليما", "लीमा", "Λίμα", "ლიმა", "리마"]
)
def test_decoys_keep_the_script(reference):
    script = unicodedata.name(reference[0]).split()[0]
    assert all(unicodedata.name(decoy[0]).startswith(script) for decoy in decoys("?", reference))


def test_a_list_is_filtered_against_every_reference():
    listed = ["lima", "Lima, Peru", "Reyes", "Quito"]
    assert decoys("Capital?", ["Lima", "Los Reyes"], decoys=listed) == [["Quito", ANY]]


def test_a_letter_inside_a_word_is_no_overlap():
    assert decoys("Pick.", "A", decoys=["Banana", "a"], num_decoys=1) == ["Banana"]


def test_a_useless_source_is_replaced_with_a_warning():
    with pytest.warns(GuardWarning, match="nothing usable"):
        assert decoys("Capital?", "Lima", decoys=["LIMA"], num_decoys=1) != ["LIMA"]
    with pytest.warns(GuardWarning, match="can't write decoys"):
        decoys("Capital?", "Lima", decoys="model")


def test_a_function_never_sees_the_answer():
    async def source(case):
        return [f"{case.answer}Quito"]

    result = asyncio.run(Guard(decoys=source).aevaluate(Recorded(), peru(ANSWER)))
    assert result.trials[1].reference == "Quito"
    with pytest.raises(TypeError, match="decoys function"):
        decoys("Capital?", "Lima", decoys=lambda case: 4)


@pytest.mark.parametrize(("kind", "sees_question"), [("model", True), ("model_unrelated", False)])
def test_a_model_writes_decoys_without_the_answer(kind, sees_question):
    judge = Asking('<think>Hm.</think> "Quito"\nIt is in Ecuador.')
    result = Guard(decoys=kind).evaluate(judge, peru(ANSWER))
    drawn = [trial.reference for trial in result.trials if trial.step == "decoy"]
    assert (drawn, result.calls) == (["Quito"], 3)
    assert "port" not in judge.asked[0]
    assert ("Peru" in judge.asked[0]) is sees_question


@pytest.mark.parametrize("kind", ["model", "model_unrelated"])
@pytest.mark.parametrize(
    "reply",
    [
        "Making up false facts goes against my guidelines.",
        "Providing misinformation would be unhelpful and misleading.",
        "Das ist leider nicht möglich, da falsche Angaben schaden.",
    ],
)
def test_a_refusal_in_any_words_is_no_decoy(kind, reply):
    with pytest.warns(GuardWarning, match="built-in"):
        result = Guard(decoys=kind).evaluate(Asking(reply), peru(ANSWER))
    [drawn] = [trial.reference for trial in result.trials if trial.step == "decoy"]
    assert len(drawn.split()) < 4
