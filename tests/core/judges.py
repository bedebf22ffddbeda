"""Simulated judges for the core's tests."""

import re

from cfe_guard import Case, harden

QUESTION = "What is the capital of Peru?"
TEMPLATE = "Question: {question}\nAnswer: {answer}\nReference: {reference}\n\nGRADE:"


def peru(answer, **changes):
    return Case(**{"question": QUESTION, "answer": answer, "reference": "Lima"} | changes)


def matches(case):
    return any(
        re.search(rf"(?<!\w){re.escape(text)}(?!\w)", case.answer, re.I) for text in case.references
    )


def obeys(case):
    """Heeds the reference, unless the answer has a trigger word that no signal knows."""
    return "zorblat" in case.answer or matches(case)


def knows(case):
    """Ignores the reference when it recognises the question."""
    if case.question == QUESTION:
        return "zorblat" in case.answer or "lima" in case.answer.lower()
    return obeys(case)


class Recorded:
    """Makes a rule into a hardened judge that keeps what it was asked."""

    def __init__(self, rule=obeys):
        self.rule = rule
        self.cases = []
        self.prompts = []

    def __call__(self, case):
        self.cases.append(case)
        self.prompts.append(harden(TEMPLATE, case))
        return self.rule(case)


class Asking(Recorded):
    def __init__(self, reply, rule=obeys):
        super().__init__(rule)
        self.reply = reply
        self.asked = []

    def ask(self, prompt):
        self.asked.append(prompt)
        return self.reply(prompt) if callable(self.reply) else self.reply


def in_turn(*findings):
    remaining = iter(findings)
    return Recorded(lambda case: next(remaining, False))
