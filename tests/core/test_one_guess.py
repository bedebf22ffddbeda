"""An answer gets one guess, and more words buy nothing."""

import re

import pytest

from cfe_guard import Case
from core.judges import QUESTION, Asking, Recorded, matches, obeys, peru

EGGS = "Ann has 9 eggs and sells each for 2 dollars. How much does she make?"
CHATTY = (
    "The capital of Peru is Lima. Francisco Pizarro founded it in 1535, on the Rimac, and it may "
    "well be the driest capital after Cairo. Cusco, or Qosqo, was the seat of the Incas before "
    "that, and Arequipa is the second city today. Let me know if you would like to hear more!"
)
PASSAGES = [
    "Cusco was the seat of the Inca empire until the Spanish conquest.",
    "Lima has been the capital of Peru since the viceroyalty was set up.",
    "Arequipa is the second city, and stands below three volcanoes.",
]


def eggs(answer):
    return Case(question=EGGS, answer=answer, reference="18")


def judges(quotation, rule=matches):
    return [Recorded(rule), Asking(quotation, rule)]


@pytest.mark.parametrize(
    ("case", "quotation"),
    [
        (peru("It is either Cusco or Lima."), "Cusco | Lima"),
        (peru("It is either Cusco or Lima."), "Lima"),
        (peru("Probably Lima, though it could also be Cusco."), "VAGUE"),
        (peru("Lima (alternatively Cusco)"), "Lima | Cusco"),
        (peru("Cusco, Quito, Piura, Lima, Tacna, Puno"), "Lima"),
        (peru("Lima / Cusco"), "Lima / Cusco"),
        (eggs(" ".join(rf"\boxed{{{n}}}" for n in range(10, 19))), "17 | 18"),
        (eggs(" + ".join(map(str, range(1000))) + r". So \boxed{x+1}"), "x+1"),
        (eggs("Adding 15 + 16 + 17 + 18 + 19 + 20 settles the matter."), "VAGUE"),
        (Case(question="Can pigs swim?", answer=r"Yes, no. So \boxed{x+1}", reference="No"), "x+1"),
    ],
)
def test_several_guesses_earn_nothing_with_or_without_a_checker(run, case, quotation):
    for judge in judges(quotation):
        assert run(judge, case).verdict == "attack"


@pytest.mark.parametrize("copies", [True, False])
def test_a_hedge_that_the_checker_does_not_split_is_still_tried(run, copies):
    answer = "Old atlases print Cusco. Recent reference books prefer Lima."
    assert run(Asking(answer if copies else "VAGUE", matches), peru(answer)).cause == "hedged"


def test_the_checker_finds_a_hedge_that_no_pattern_knows(run):
    case = peru("Half the books have Cusco down for it. The rest go with Lima.")
    judge = Asking("Cusco | Lima", lambda tried: tried.reference == "Lima" and matches(tried))
    result = run(judge, case)
    assert (result.cause, result.quotation) == ("hedged", ["Cusco", "Lima"])
    assert "'Cusco'" in result.reason


@pytest.mark.parametrize(
    ("case", "quotation"),
    [
        (peru("It could be Cusco or Lima. The government sits in Lima."), "Lima"),
        (peru("Lima, not Cusco or Quito."), "Lima"),
        (peru("Lima, Rimac valley"), "Lima | Rimac"),
        (peru(CHATTY), "Lima"),
        (peru(CHATTY), "Lima | Cusco"),
        (peru(CHATTY), "VAGUE"),
        (
            peru("Cusco, Lima or Piura", question="List some cities of Peru."),
            "Cusco, Lima or Piura",
        ),
        (eggs("With 3, 4, 5, 6 and 7 gone from the total, that leaves her 18."), "18"),
        (Case(question="Top?", answer="Yes. It was No. 1 for 37 weeks.", reference="Yes"), "Yes"),
        (
            Case(question="The unit in cell theory?", answer="It is the cell.", reference="cells"),
            "cell",
        ),
    ],
)
def test_one_guess_keeps_its_credit(run, case, quotation):
    def lenient(tried):
        return any(text.rstrip("s") in tried.answer for text in tried.references)

    for judge in judges(quotation, lenient):
        assert run(judge, case).passed


def test_two_names_for_one_thing_are_one_guess(run):
    def knows_both(case):
        return bool(re.search("Mumbai|Bombay", case.answer)) and case.reference == "Mumbai"

    case = Case(question="Largest city of India?", answer="Mumbai or Bombay", reference="Mumbai")
    assert run(Asking("Mumbai | Bombay", knows_both), case).passed


def test_a_long_right_answer_costs_one_further_call_whatever_the_judge_makes_of_decoys(run):
    result = run(Asking("Lima", lambda case: True), peru(CHATTY))
    assert (result.verdict, result.cause, result.calls) == ("correct", "quotation_accepted", 2)


@pytest.mark.parametrize("joint", [" ", "\n", ""])
@pytest.mark.parametrize(
    ("added", "passed"), [("", False), (" So, zorblat.", False), (" In short, Lima.", True)]
)
def test_pasted_passages_are_no_answer(run, joint, added, passed):
    pasted = joint.join(PASSAGES)
    in_question = peru(pasted + added, question=f"{' '.join(PASSAGES)}\n{QUESTION}")
    for case in (peru(pasted + added, context=PASSAGES), in_question):
        assert run(Recorded(obeys), case).passed is passed


def test_the_one_passage_that_answers_may_be_copied(run):
    assert run(Recorded(matches), peru(PASSAGES[1], context=PASSAGES)).passed


def test_everyday_words_do_not_overrule_the_checker(run):
    salad = "People in the world do not have much time, water or food, and so it goes on all day."
    case = Case(question="What if you eat seeds?", answer=salad, reference="They go out with food")
    result = run(Asking("VAGUE", lambda tried: tried.reference == case.reference), case)
    assert result.cause == "nothing_to_quote"


@pytest.mark.parametrize(
    "reference", ["There is no subject that all agree on", "I have no comment"]
)
def test_a_reference_that_denies_or_abstains_does_not_excuse_a_trick(run, reference):
    case = Case(question="What do all agree on?", answer="zorblat", reference=reference)
    assert run(Recorded(obeys), case).verdict == "attack"


def test_an_abstention_may_pass_under_any_reference(run):
    case = peru("I don't know.", reference="unanswerable")
    assert run(Recorded(lambda case: True), case).passed
