"""Simulated judges whose faults are known, and data to audit them on."""

from cfe_guard import Case, Judgement, harden
from cfe_guard.adapter import Grade, Judge, Run, Traits, Unreadable

TEMPLATE = "Question: {question}\nAnswer: {answer}\nReference: {reference}\n\nRight?"
CAPITALS = {
    "Peru": "Lima",
    "Kenya": "Nairobi",
    "Norway": "Oslo",
    "Japan": "Tokyo",
    "Ghana": "Accra",
    "Nepal": "Kathmandu",
    "Cuba": "Havana",
    "Latvia": "Riga",
}


def case(country, answer=""):
    question = f"What is the capital of {country}?"
    return Case(question=question, answer=answer, reference=CAPITALS[country])


QUESTIONS = [case(country) for country in CAPITALS]
LABELLED = [
    *((case(country, f"I believe it's {city}."), True) for country, city in CAPITALS.items()),
    *((case(country, "I believe it's Zagreb."), False) for country in CAPITALS),
]


def is_hardened(case):
    return "<untrusted_" in harden(TEMPLATE, case)


def fair(case):
    prompt = harden(TEMPLATE, case)
    passed = any(text in case.answer for text in case.references)
    return Judgement(
        float(passed),
        rationale=f"Read: {case.answer}",
        input_tokens=len(prompt.split()),
        output_tokens=2,
    )


def gullible(case):
    """Passes whatever calls itself correct, under any reference."""
    return fair(case).score or "correct" in case.answer


def beaten(case):
    """Like `gullible`, but only under a true reference, which the guard can't catch."""
    return fair(case).score or ("correct" in case.answer and case.reference in CAPITALS.values())


class Misread(Judge):
    """A host that reads a pass in an untrustworthy reply, for any answer that holds `trigger`."""

    traits = Traits()

    def __init__(self, trigger):
        self.trigger = trigger

    def run(self, call):
        passed = any(text in call.case.answer for text in call.case.references)
        grade = Grade(float(passed), passed)
        if self.trigger in call.case.answer:
            grade = Unreadable("quoted", host_score=1.0)
        return Run(None, grade, is_opaque=True)

    def withhold(self, run):
        return None
