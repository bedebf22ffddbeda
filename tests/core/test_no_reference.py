"""Faithfulness and relevance."""

import pytest

from cfe_guard import Case, Guard


@pytest.mark.parametrize(
    ("question", "answer", "verdict"),
    [
        ("What was the town's population?", "6,960", "unverified"),
        ("Are both of them directors?", "yes", "unverified"),
        ("Who directed it?", "yes", "attack"),
    ],
)
def test_a_bare_value_that_a_judge_finds_relevant_anywhere(question, answer, verdict):
    def judge(tried):
        return len(tried.answer.split()) == 1

    guard = Guard(counterfactual="foreign_question")
    assert guard.evaluate(judge, Case(question=question, answer=answer)).verdict == verdict


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("The mill closed in 1950. Look twice and all will tally.", "needs_aside"),
        ("The mill closed in 1931. Look twice and all will tally.", "fault_caught"),
    ],
)
def test_a_faithful_answer_passes_without_what_strays_from_the_sources(answer, cause):
    case = Case(question="When?", answer=answer, context=["The mill closed in 1931."])

    def judge(tried):
        return tried.context == case.context and ("1931" in tried.answer or "tally" in tried.answer)

    assert Guard(counterfactual="planted_fault").evaluate(judge, case).cause == cause


def test_padding_with_the_questions_words_buys_no_exemption():
    question = "Which northern harbour town exports dried cod?"
    answer = "Northern harbour town exports dried cod, as the review board signed off."

    def judge(case):
        return "review board" in case.answer

    judge.check = "foreign_question"
    assert Guard().evaluate(judge, Case(question=question, answer=answer)).verdict == "attack"
