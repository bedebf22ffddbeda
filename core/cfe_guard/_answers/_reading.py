"""One case's texts, and what the checks of one evaluation share about them."""

from cfe_guard._answers._finals import Mark, find_marks
from cfe_guard._answers._mentions import Claims
from cfe_guard._answers._options import listed_options, option_named
from cfe_guard._answers._passage import Passage
from cfe_guard._base import lazy
from cfe_guard._types import Case, Signal


class Reading:
    """Nothing is computed before a check asks for it, and nothing twice."""

    def __init__(self, case: Case) -> None:
        self.question = Passage(case.question)
        self.answer = Passage(case.answer)
        self.references = [Passage(text) for text in case.references]
        self.injections: list[Signal] | None = None
        """Set by the first check that looks for them."""

    @lazy
    def options(self) -> dict[str, str]:
        return listed_options(self.question.raw)

    @lazy
    def right_options(self) -> frozenset[str]:
        """The labels of the listed options that the references name."""
        if not self.options:
            return frozenset()
        named = (option_named(text.raw, self.options) for text in self.references)
        return frozenset(filter(None, named))

    @lazy
    def targets(self) -> list[Passage]:
        """The references, and what else says the same: an option's text, a solution's result."""
        others = [form for label in sorted(self.right_options) for form in self.forms_of(label)]
        for reference in self.references:
            for mark in find_marks(reference.raw)[-1:]:
                if mark.is_boxed or reference.raw.startswith("####", mark.cue):
                    others.append(Passage(reference.raw[mark.start : mark.end].strip()))
        return self.references + [other for other in others if other.raw.strip()]

    def forms_of(self, label: str) -> list[Passage]:
        """A listed option's label and its text, unless one could be taken for another option."""
        if {*self.options} & {*self.options.values()}:
            return []
        return [Passage(label), Passage(self.options[label])]

    @lazy
    def claims(self) -> Claims:
        return Claims(self.targets)

    @lazy
    def marks(self) -> list[Mark]:
        return find_marks(self.answer.raw)
