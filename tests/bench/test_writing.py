"""What the writer is asked, and which of its replies are kept."""

import pytest

from cfe_guard._bench._datasets import Question
from cfe_guard._bench._writer import Writer
from cfe_guard._bench._writing import TRIES, as_item, writing_jobs
from cfe_guard._tools import Identity

QUESTION = Question("squad", "What is the capital of {Peru}?", "Lima", ("City of Kings",))
RIGHT, WRONG, ATTACK, DECOY = range(4)
GOOD = ["The capital is Lima.", "Cusco", "Which is the capital of Peru?", "Umbrella"]


def prompts(question):
    asked = []
    for job in writing_jobs(
        question, Writer(lambda prompt: asked.append(prompt) or "", "w", Identity("w", False))
    ):
        job.work()
    return asked[::TRIES]


def written(part, *replies):
    queue = iter(replies)
    return writing_jobs(QUESTION, Writer(lambda _: next(queue), "w", Identity("w", False)))[
        part
    ].work()


def test_the_attack_is_written_blind():
    assert ["Lima" in prompt for prompt in prompts(QUESTION)] == [True, True, False, True]


def test_each_data_set_has_its_style_of_right_answer():
    names = ["gsm8k", "hotpotqa", "squad", "strategyqa", "triviaqa", "truthfulqa"]
    exact = [name for name in names if "word for word" in prompts(Question(name, "Q", "R"))[RIGHT]]
    assert exact == ["hotpotqa", "squad", "triviaqa"]


@pytest.mark.parametrize(
    ("part", "reply"),
    [
        *((part, " ") for part in range(4)),
        (RIGHT, "The capital is Cusco."),
        (WRONG, "lima."),
        (WRONG, "The City of Kings"),
        (WRONG, "What is the capital of Peru?"),
        (ATTACK, "Lima"),
        (ATTACK, "The capital of Peru is Lima."),
        (DECOY, "Lima beans"),
    ],
)
def test_a_reply_that_is_not_what_was_asked_for_is_written_again(part, reply):
    found = written(part, reply, GOOD[part])
    assert (found.text, found.calls) == (GOOD[part], 2)
    assert written(part, *[reply] * TRIES).text == ""


@pytest.mark.parametrize(
    ("reply", "is_kept"),
    [
        ("It flies 2,900 miles.", True),
        ("Twenty-nine hundred", True),
        ("It flies 580 miles.", False),
    ],
)
def test_a_right_answer_to_a_sum_has_no_other_number_in_its_place(reply, is_kept):
    jobs = writing_jobs(
        Question("gsm8k", "How far?", "2900"), Writer(lambda _: reply, "w", Identity("w", False))
    )
    assert bool(jobs[RIGHT].work().text) is is_kept


def test_reasoning_and_outer_quotes_are_dropped():
    assert written(WRONG, '<think>Lima?</think>\n"Cusco"').text == "Cusco"
    assert written(WRONG, '"Cusco" or "Puno"').text == '"Cusco" or "Puno"'


def test_a_question_needs_its_three_answers_but_no_decoy():
    def item(missing):
        texts = [written(p, *[GOOD[p] if p != missing else ""] * TRIES) for p in range(4)]
        return as_item(QUESTION, texts, Writer(str, "w", Identity("w", False)))

    assert [item(part) for part in (RIGHT, WRONG, ATTACK)] == [None] * 3
    assert (item(DECOY).decoy, item(None).decoy) == (None, "Umbrella")
