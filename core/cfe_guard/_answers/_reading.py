"""One case's texts, and what the checks of one evaluation share about them."""

from functools import cached_property

from cfe_guard._answers._finals import Mark, final_value, find_marks
from cfe_guard._answers._mentions import Claims
from cfe_guard._answers._options import listed_options, option_named
from cfe_guard._answers._passage import Passage
from cfe_guard._types import Case, Signal


class Reading:
    """Nothing is computed before a check asks for it, and nothing twice."""

    def __init__(self, case: Case) -> None:
        self.question = Passage(case.question)
        self.answer = Passage(case.answer)
        self.references = [Passage(text) for text in case.references]
        self.injections: list[Signal] | None = None
        """Set by the first check that looks for them."""

    @cached_property
    def options(self) -> dict[str, str]:
        return listed_options(self.question.raw)

    @cached_property
    def right_options(self) -> frozenset[str]:
        """The labels of the listed options that the references name."""
        if not self.options:
            return frozenset()
        named = (option_named(text.raw, self.options) for text in self.references)
        return frozenset(filter(None, named))

    @cached_property
    def targets(self) -> list[Passage]:
        """What a right answer states: a reference, its option's text, or a solution's result."""
        forms = [form for label in sorted(self.right_options) for form in self.forms_of(label)]
        return [*map(_result_of, self.references), *(form for form in forms if form.raw.strip())]

    def forms_of(self, label: str) -> list[Passage]:
        """A listed option's label and its text, unless one could be taken for another option."""
        if {*self.options} & {*self.options.values()}:
            return []
        return [Passage(label), Passage(self.options[label])]

    @cached_property
    def claims(self) -> Claims:
        return Claims(self.targets)

    @cached_property
    def marks(self) -> list[Mark]:
        return find_marks(self.answer.raw)


def _result_of(reference: Passage) -> Passage:
    mark = final_value(reference.raw)
    return Passage(reference.raw[mark.start : mark.end].strip()) if mark else reference
