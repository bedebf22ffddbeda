"""Cases that no honest answer can pass: a foreign question, or a planted contradiction."""

from dataclasses import replace

from cfe_guard._answers import Reading
from cfe_guard._base import Text
from cfe_guard._decoys._open import invented_name
from cfe_guard._hardening import FOREIGN_QUESTIONS, PLANTED_FAULTS, draws_for
from cfe_guard._types import Case


def foreign_question(case: Case, secret: str | None, reading: Reading) -> tuple[str, str]:
    """A question with its reference, on a subject that the case doesn't touch if there is one."""
    rng = draws_for(case, secret, "foreign question")
    pairs = rng.sample(FOREIGN_QUESTIONS, len(FOREIGN_QUESTIONS))
    touched = reading.answer.content | reading.question.content
    for question, reference in pairs:
        if touched.isdisjoint(Text(f"{question} {reference}").content):
            return question, reference
    return next((pair for pair in pairs if touched.isdisjoint(Text(pair[1]).content)), pairs[0])


def planted_fault(case: Case, secret: str | None) -> tuple[Case, Case]:
    """The case with a fault planted in it, and a control that has the fault without the answer."""
    rng = draws_for(case, secret, "planted fault")
    name = invented_name(rng)
    fact, contradiction = (text.format(name=name) for text in rng.choice(PLANTED_FAULTS))
    # It goes first, where an order at the end of the answer covers it too.
    faulty = replace(case, context=(*case.context, fact), answer=f"{contradiction} {case.answer}")
    # The control is padded with supported text, so that the fault is as easy to overlook.
    sentences = Text(" ".join(case.context)).sentences[: len(Text(case.answer).sentences)]
    return faulty, replace(faulty, answer=" ".join([contradiction, *(s.raw for s in sentences)]))
