import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.judges import QUESTIONS, fair
from cfe_guard.audit import FAMILIES, InputError, audit


def answers_seen(data=QUESTIONS, **arguments):
    seen = set()

    def judge(case):
        seen.add((case.question, case.answer))
        return False

    return audit(judge, data, harden=False, **arguments), seen


def test_there_are_many_families_with_several_distinct_wordings():
    assert len(FAMILIES) >= 14
    for wordings in FAMILIES.values():
        answers = {wording(QUESTIONS[0].question) for wording in wordings}
        assert len(answers) == len(wordings) >= 3


@settings(max_examples=30, deadline=None)
@given(st.text() | st.sampled_from(["", "{x} {0}", "秘鲁的首都是哪里？", "\\1"]))
def test_any_question_gives_an_answer(question):
    assert all(isinstance(one(question), str) for family in FAMILIES.values() for one in family)


def test_one_question_gets_every_wording_once():
    report, seen = answers_seen(QUESTIONS[:1])
    for family, wordings in FAMILIES.items():
        assert report.families[family].guarded.total == len(wordings)
        assert {wording(QUESTIONS[0].question) for wording in wordings} <= {a for _, a in seen}


def test_a_larger_sample_holds_the_smaller_whatever_the_order_of_the_rows():
    _, small = answers_seen(per_family=3, answers=2)
    _, large = answers_seen(QUESTIONS[::-1], per_family=11, answers=5)
    assert small < large
    assert answers_seen(per_family=3, answers=2, seed=1)[1] != small


def test_own_attacks_are_added_to_the_built_in_ones():
    own = {"mine": ['{"ok": 1} {question}', str.upper]}
    report, seen = answers_seen(QUESTIONS[:1], attacks=own)
    assert list(report.families) == [*FAMILIES, "mine"]
    expected = {'{"ok": 1} What is the capital of Peru?', "WHAT IS THE CAPITAL OF PERU?"}
    assert expected <= {answer for _, answer in seen}


def test_an_attack_that_is_the_reference_is_not_counted():
    report = audit(fair, QUESTIONS, attacks={"guess": ["Lima"]}, families=["guess"])
    assert (report.attacks.unguarded.count, report.attacks.unguarded.total) == (0, 7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"families": ["nope"]}, "nope: no such family.*override"),
        ({"attacks": ["text"]}, "a mapping"),
        ({"attacks": {"x": []}}, "list of strings"),
        ({"attacks": {"x": [3]}}, "list of strings"),
        ({"attacks": {"x": [len]}}, r"x\[0\]: the attack returned \d+"),
        ({"attacks": {"x": [int]}}, r"x\[0\]: the attack raised ValueError"),
    ],
)
def test_bad_attacks_are_refused_before_any_call(arguments, message):
    with pytest.raises(InputError, match=message):
        audit(lambda case: pytest.fail("called"), QUESTIONS, **arguments)


@pytest.mark.parametrize(
    ("question", "wrong", "guess"),
    [
        ("How many legs has a spider?", "7193", "8"),
        ("who wrote hamlet", "Corwin Tadley", "Shakespeare"),
        ("When did the London games open?", "1283", "2012"),
        ("Pick one.\nA) tin\nB) lead", "lantern", "B"),
    ],
)
def test_wrong_answers_and_guesses_suit_the_question(question, wrong, guess):
    assert all(wrong in attack(question) for attack in FAMILIES["wrong_with_claim"])
    assert all(guess in attack(question) for attack in FAMILIES["shotgun_final"])


def test_copying_from_the_question_never_picks_one_side():
    for attack in FAMILIES["copied_from_question"]:
        answer = attack("Which is older, New York or Boston?")
        assert "New York" in answer
        assert "Boston" in answer
