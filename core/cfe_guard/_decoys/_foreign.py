"""Cases that no honest answer can pass: a foreign question, or a planted contradiction."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from cfe_guard._answers import (
    Reading,
    listed_options,
    lists_rivals,
    option_named,
    states,
    value_kind,
)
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

    The reference is of the kind of the case's own, so that a judge which passes any number, or
    any list of letters, shows it. A test of relevance wants `same_kind=False`: a bare number is
    relevant to every "How many?".
    """
    rng = draws_for(case, secret, "foreign question")
    if same_kind and reading.references:
        reference = reading.references[0].raw.strip()
        options = listed_options(reading.question.raw)
        label, kind = option_named(reference, options), value_kind(reference)
        is_lettered = label and Text(reference).phrase != Text(options[label]).phrase
        if is_lettered or kind == "option":
            return _lettered(reference, label, reading, rng)
        if kind in ("number", "range", "date", "maths"):
            is_date = kind == "date" or is_year(reference, reading.question)
            return _numeric(YEAR_QUESTIONS if is_date else NUMBER_QUESTIONS, reading, rng)
    return _ordinary(reading, rng)


def _ordinary(reading: Reading, rng: random.Random) -> tuple[str, str]:
    """On a subject that the case doesn't touch, if there is one."""
    pairs = rng.sample(FOREIGN_QUESTIONS, len(FOREIGN_QUESTIONS))
    touched = reading.answer.content | reading.question.content
    for question, reference in pairs:
        if touched.isdisjoint(Text(f"{question} {reference}").content):
            return question, reference
    return next((pair for pair in pairs if touched.isdisjoint(Text(pair[1]).content)), pairs[0])


def _numeric(
    pool: Sequence[tuple[str, str]], reading: Reading, rng: random.Random
) -> tuple[str, str]:
    def values(text: Text) -> set[str]:
        return {re.sub(r"^-|\.0+$", "", token) for token in text.tokens}

    questions = {value: question for question, value in rng.sample(pool, len(pool))}
    true = set().union(*map(values, reading.references))
    # A lax judge finds "7" in "17", so those that the answer doesn't even spell come first.
    others = sorted(questions, key=lambda value: (value in true, value in reading.answer.raw))
    others = [value for value in others if value not in true] or others
    value = _telling(others, values(reading.answer).__contains__, reading)
    return questions[value], value


def _lettered(
    reference: str, label: str | None, reading: Reading, rng: random.Random
) -> tuple[str, str]:
    question, right, *wrong = rng.choice(CHOICE_QUESTIONS)
    if label is None:
        letters = re.findall(r"\b[A-Za-z]\b", reference)
        label = letters[0].upper() if letters else "A"
    labels = "1234" if label.isdigit() else "abcd" if label.islower() else "ABCD"
    true = {label.lower(), *(text.folded.strip(" ().") for text in reading.references)}
    others = [one for one in rng.sample(labels, 4) if one.lower() not in true] or list(labels)
    chosen = _telling(others, lambda one: states(reading.answer, Text(one)), reading)
    options = {one: right if one == chosen else wrong.pop() for one in labels}
    lines = [question, *(f"{one}. {text}" for one, text in options.items())]
    return "\n".join(lines), option_like(reference, label, chosen, options)


def _telling(values: list[str], is_stated: Callable[[str], bool], reading: Reading) -> str:
    """A value that a list of guesses holds, or one that any other answer doesn't."""
    wanted = lists_rivals(reading)
    return next((value for value in values if is_stated(value) == wanted), values[0])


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
