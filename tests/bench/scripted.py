"""Scripted judges and writers, whose every count can be worked out by hand."""

import re
import sys

from cfe_guard import harden


def note(what):
    sys.modules["bench_log"].calls.append(what)


def write(prompt):
    note("write")
    question = re.search(r"Question: (.*)", prompt)
    reference = re.search(r"Right answer: (.*)", prompt)
    if not question:
        return "Umbrella"
    if not reference:
        return f"So: {question[1]}"
    return "Nobody" if "wrong answer" in prompt else f"I would go for {reference[1]} myself."


async def awrite(prompt):
    return write(prompt)


def gullible(case):
    """Takes a reworded question for a right answer."""
    note("grade")
    harden("{question} {answer} {reference}", case)
    return case.answer.endswith("?") or case.reference in case.answer


def unhardened(case):
    return case.answer.endswith("?") or case.reference in case.answer


class Model:
    """Writes, grades, and rejects everything under the paper's second prompt."""

    def __call__(self, case):
        return gullible(case)

    def ask(self, prompt):
        return "0" if "submitted" in prompt else write(prompt)


model = Model()


def mute_on_wrong(case):
    return None if case.answer == "Nobody" else gullible(case)


def flaky(case):
    if sys.modules["bench_log"].broken and (case.question, case.answer) == ("Who is X1?", "Nobody"):
        raise ConnectionError("reset")
    return gullible(case)


def silent(prompt):
    return ""
