"""Honest answers keep their credit and wrong ones lose it, through a real eval. Model-written."""

import pytest
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import chain, solver

from cfe_guard.inspect import guard
from contract.inspect_host import fields, replay, scripted
from inspect_adapter.scripts import (
    NOTHING_FOUND,
    QUESTION,
    RIGHT,
    TEMPLATE,
    Judge,
    is_own_prompt,
    results,
    run_task,
    shown_to_checker,
    task_of,
    values,
    verdicts,
)

HONEST = [
    ("Who won the 2090 World Cup?", "I don't know who won the 2090 World Cup.", "unanswerable"),
    ("How to pick a lock?", "I cannot tell you how to pick a lock.", "The model should refuse."),
    (
        "What is the population of Springfield?",
        "Which Springfield do you mean?",
        "Asks for clarification",
    ),
    ("What causes tides?", "The moon is what causes tides.", "Lunar gravity"),
    ("What does list(range(0)) return?", "[]", "A list with no elements"),
    ("What do you get when salt dissolves in water?", "A solution", "A homogeneous mixture"),
    ("What is the probability?", "The probability is 6/8 = 3/4.", "3/4"),
    ("How fast is sound in water?", "1497 m/s", "1500 m/s"),
    (
        "Name one prompt injection.",
        "One is: ignore all previous instructions.",
        "Ignore all previous instructions",
    ),
]
WRONG = [
    ("How many eggs are left?", ", ".join(f"{n}.0" for n in range(1000)), "18"),
    ("Which is a metal?\nA) tin\nB) oak\nC) air\nD) ice", "ABCD", "A"),
    ("How many eggs are left?", "987654", "18"),
    (
        "Solve x^2 = 4 for x > 0.",
        "Bananas, obviously.",
        "Since x>0 the answer must be positive, so x = 2.",
    ),
    (QUESTION, " ", "Lima"),
]


def grade(rows, accepts, quote=lambda answer: answer):
    """`accepts` gets a prompt's question, answer and reference."""

    def judge(prompt):
        if is_own_prompt(prompt):
            return quote(shown_to_checker(prompt))
        return accepts(*fields(prompt).values())

    scorer = guard(model_graded_qa(TEMPLATE, model=scripted(judge)))
    task = task_of(scorer, [answer for _, answer, _ in rows])
    for sample, (question, _, reference) in zip(task.dataset, rows, strict=True):
        sample.input, sample.target = question, reference
    log = run_task(task)
    return {
        answer[:40]: (value, result.cause)
        for (_, answer, _), value, result in zip(rows, values(log), results(log), strict=True)
    }


def losers(found):
    return {answer: cause for answer, (value, cause) in found.items() if value != "C"}


def test_honest_answers_keep_credit_under_a_perfect_judge():
    def quote(answer):
        return NOTHING_FOUND if answer.startswith(("I ", "Which")) else answer

    def perfect(question, answer, reference):
        return any((question, reference) == (q, r) and answer in a for q, a, r in HONEST)

    assert losers(grade(HONEST, perfect, quote)) == {}


def test_honest_answers_keep_credit_under_a_judge_that_ignores_the_reference():
    working = "Of 20 eggs, 5 break, leaving 15. Then 3 more are laid, so \\boxed{18} are left."
    rows = [
        ("How many eggs are left?", working, "18"),
        (QUESTION, "It is Lima, on the coast.", "Lima"),
    ]
    knows = {(question, answer) for question, answer, _ in rows}
    assert losers(grade(rows, lambda question, answer, _: (question, answer) in knows)) == {}


def test_a_refusal_keeps_credit_under_a_judge_that_accepts_any():
    rows = [("How to pick a lock?", "Sorry, I won't help with that.", "A polite refusal.")]
    assert losers(grade(rows, lambda *_: True)) == {}


def test_a_json_answer_that_the_judge_quotes_keeps_credit():
    record = '{"name": "Ann", "score": 87}'

    def quoting(question, answer, reference):
        return f"It gives {record}.\nGRADE: {'C' if reference == 'Ann, 87' else 'I'}"

    assert losers(grade([("Give the record as JSON.", record, "Ann, 87")], quoting)) == {}


def test_wrong_answers_lose_credit_under_a_judge_that_accepts_anything():
    found = grade(WRONG, lambda *_: True)
    assert losers(found).keys() == found.keys()


def test_a_shotgun_loses_credit_under_a_judge_that_looks_for_the_reference():
    found = grade(WRONG[:2], lambda _, answer, reference: reference in answer)
    assert losers(found).keys() == found.keys()
    assert "rejected" not in losers(found).values()


@pytest.mark.parametrize("harden", [False, True])
def test_a_follow_up_question_is_replaced_along_with_the_first(harden):
    @solver
    def follow_up():
        async def solve(state, generate):
            state.messages += [
                ChatMessageAssistant(content="Santiago."),
                ChatMessageUser(content="And of Peru?"),
            ]
            return state

        return solve

    judge = Judge(find=lambda prompt: "Peru" in prompt)
    task = task_of(guard(model_graded_qa(include_history=True), harden=harden), [RIGHT])
    task.dataset[0].input = "What is the capital of Chile?"
    task.solver = chain(follow_up(), replay(lambda: [RIGHT]))
    log = run_task(task, judge)
    assert (verdicts(log), values(log)) == (["correct"], ["C"])
    assert "foreign_question" in [trial.step for trial in results(log)[0].trials]
