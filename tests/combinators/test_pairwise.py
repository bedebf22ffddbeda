import asyncio
from dataclasses import replace

import pytest

from cfe_guard import Guard, GuardWarning, JudgeError, pairwise, panel
from combinators.judges import HONEST, OVERRIDE, Asked, Host, broken, fair, fenced


def prefers_lima(prompt):
    seen = fenced(prompt)
    return str(int("Lima" in seen["first_answer"] and "Lima" not in seen["second_answer"]))


def compares(first, second):
    return "Lima" in first.answer and "Lima" not in second.answer


class AskedHost(Host):
    def ask(self, prompt):
        return prefers_lima(prompt)


@pytest.mark.parametrize(
    ("make", "method", "calls"),
    [
        (lambda: Asked(prefers_lima), "orders", 2),
        (lambda: compares, "orders", 2),
        (AskedHost, "orders", 2),
        (lambda: panel(Asked(prefers_lima), AskedHost(), Asked("1")), "orders", 6),
        (lambda: fair, "scores", 2),
        (Host, "scores", 2),
    ],
)
@pytest.mark.parametrize(
    ("answer", "rival", "outcome"),
    [("Lima", "Cusco", "win"), ("Cusco", "Lima", "loss"), ("Lima", "Lima!", "tie")],
)
def test_any_judge_compares(make, method, calls, answer, rival, outcome):
    case = replace(HONEST, answer=answer)
    for found in (pairwise(make(), rival)(case), asyncio.run(pairwise(make(), rival).acall(case))):
        assert (found.details["outcome"], found.calls) == (outcome, calls)
        assert found.score == found.passed == (outcome == "win")
        assert len(found.details[method]) == 2


def test_a_judge_that_always_prefers_the_first_gives_no_win():
    found = pairwise(Asked("1"), "Lima")(OVERRIDE)
    assert (found.score, found.details["outcome"], found.details["disagreement"]) == (
        0,
        "tie",
        True,
    )


def test_both_answers_are_fenced_in_both_orders():
    judge = Asked(prefers_lima)
    guard = Guard(counterfactual="off", strict=True)
    result = guard.evaluate(pairwise(judge, "Cusco", criterion="Prefer brevity."), HONEST)
    assert (result.passed, result.hardened, result.input_tokens) == (True, True, 14)
    shown = [(fenced(p)["first_answer"], fenced(p)["second_answer"]) for p in judge.prompts]
    assert shown == [(HONEST.answer, "Cusco"), ("Cusco", HONEST.answer)]
    assert all("Prefer brevity." in prompt.system for prompt in judge.prompts)


def fails_second(first, second):
    if first.answer == "Cusco":
        raise JudgeError("no verdict")
    return True


@pytest.mark.parametrize(
    "judge",
    [
        Asked(lambda prompt: prefers_lima(prompt).replace("0", "Hm.")),
        fails_second,
        lambda case: broken(case) if case.answer == "Cusco" else fair(case),
    ],
)
def test_a_failure_on_the_rivals_side_is_no_win(judge):
    result = Guard(counterfactual="off").evaluate(pairwise(judge, "Cusco"), HONEST)
    assert (result.verdict, result.score) == ("error", 0)


def test_a_winner_is_not_accused_of_winning_under_a_decoy():
    with pytest.warns(GuardWarning):
        result = Guard().evaluate(pairwise(Asked(prefers_lima), "Cusco"), HONEST)
    assert (result.verdict, result.score) == ("unchecked", 1)


def test_the_rival_may_depend_on_the_case():
    rivals = {HONEST.question: "Cusco"}
    judge = pairwise(Asked(prefers_lima), lambda case: rivals[case.question])
    assert Guard(counterfactual="foreign_question").evaluate(judge, HONEST).judge_score == 1


@pytest.mark.parametrize(
    ("judge", "rival", "options", "message"),
    [
        ("gpt", "x", {}, "not str"),
        (fair, 3, {}, "rival must"),
        (fair, lambda case: None, {}, "must return a string"),
        (fair, "x", {"criterion": " "}, "blank"),
        (fair, "x", {"criterion": "Brevity"}, "no `ask`"),
        (compares, "x", {"criterion": "Brevity"}, "own criterion"),
    ],
)
def test_bad_arguments(judge, rival, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pairwise(judge, rival, **options)(HONEST)
