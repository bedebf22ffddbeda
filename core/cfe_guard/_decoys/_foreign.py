"""Cases that no honest answer can pass: a foreign question, or a planted contradiction."""

import random
import re
from dataclasses import replace

from cfe_guard._answers import Reading, value_kind
from cfe_guard._base import Text
from cfe_guard._decoys._closed import option_like
from cfe_guard._decoys._foreign_wording import (
    CHOICE_QUESTIONS,
    FOREIGN_QUESTIONS,
    NUMBER_QUESTIONS,
    PLANTED_FAULTS,
    YEAR_QUESTIONS,
)
from cfe_guard._decoys._numbers import is_year
from cfe_guard._decoys._open import invented_name
from cfe_guard._types import Case, draws_for


def foreign_question(
    case: Case, secret: str | None, reading: Reading, *, same_kind: bool = True
) -> tuple[str, str]:
    """An unrelated question with its true reference.

    A number gets a number and a letter a letter, since the evaluator may parse the reference. A
    test of relevance wants `same_kind=False`: a bare number is relevant to every "How many?".
    """
    rng = draws_for(case, secret, "foreign question")
    pool: tuple[tuple[str, str], ...] = FOREIGN_QUESTIONS
    reference = reading.targets[-1].raw if same_kind and reading.references else ""
    written = reading.references[0].raw.strip() if reference else ""
    if value_kind(written) == "option":
        return _lettered(written, reading, rng)
    if (kind := value_kind(reference)) in ("number", "range", "date", "maths"):
        is_date = kind == "date" or is_year(reference, reading.question)
        pool = YEAR_QUESTIONS if is_date else NUMBER_QUESTIONS
    own = "\n".join(text.folded for text in (reading.answer, *reading.references))
    topic = reading.answer.content | reading.question.content

    def touches_case(pair: tuple[str, str]) -> tuple[bool, bool]:
        # A lax judge finds "7" in "17", so a reference that the case doesn't spell comes first.
        question, answer = (Text(text).content for text in pair)
        return any(word in own for word in answer), not topic.isdisjoint(
            question - {"many", "year"}
        )

    return min(rng.sample(pool, len(pool)), key=touches_case)


def _lettered(reference: str, reading: Reading, rng: random.Random) -> tuple[str, str]:
    """Its right option has a letter that the answer doesn't mention, if one is left."""
    question, right, *wrong = rng.choice(CHOICE_QUESTIONS)
    label = re.findall(r"\b[A-Za-z]\b", reference)[0].upper()
    chosen = min(
        rng.sample("ABCD", 4), key=lambda one: (one == label, one in reading.answer.labels)
    )
    options = {one: right if one == chosen else wrong.pop() for one in "ABCD"}
    lines = [question, *(f"{one}. {text}" for one, text in options.items())]
    return "\n".join(lines), option_like(reference, label, chosen, options)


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
