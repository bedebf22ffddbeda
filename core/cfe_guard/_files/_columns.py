"""Which of a file's columns holds which field."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from cfe_guard._files._errors import Fault, listed, quoted

# Names that can only mean a model's output. Beside one of them, `answer` is the gold answer.
_PREDICTED = ("prediction", "actual_output", "predicted_answer", "generated_answer", "submission")
NAMES = {
    "id": ("id", "question_id", "sample_id", "example_id"),
    "question": ("question", "input", "query", "prompt", "user_input", "problem"),
    "answer": ("answer", *_PREDICTED, "submitted_answer", "output", "response", "completion"),
    "reference": (
        *("reference", "references", "reference_answer", "reference_output", "target", "targets"),
        *("expected", "expected_output", "expected_answer", "ground_truth", "ground_truths"),
        *("gold", "gold_answer", "gold_answers", "correct_answer", "ideal", "gts"),
    ),
    "aliases": ("aliases",),
    "context": ("context", "contexts", "retrieval_context", "retrieved_contexts"),
    "label": ("label", "is_correct"),
    # A column called `model` may as well name the judge.
    "model": ("answered_by",),
    # Read only from a column that the user names, or a file of answers could grade itself.
    "verdict": (),
}
FIELDS = tuple(NAMES)


def fold(name: str) -> str:
    """`Expected Output`, `expectedOutput` and `expected_output` are one name."""
    return "".join(filter(str.isalnum, name.casefold()))


_FIELD_OF = {fold(name): field for field, names in NAMES.items() for name in names}
_FOLDED_PREDICTED = frozenset(map(fold, _PREDICTED))


class Column(NamedTuple):
    key: str
    inner: tuple[str, ...] = ()
    """The keys to follow inside the value, for a name such as `outputs.text`."""

    @property
    def name(self) -> str:
        return ".".join((self.key, *self.inner))


def flag(field: str, name: str = "NAME") -> str:
    setting = f"{field}={name}"
    return "--column " + (setting if re.fullmatch(r"[=.\w-]+", setting) else quoted(setting))


class Columns:
    """Finds the fields among each record's keys, in the same way for the whole file.

    Args:
        chosen: The columns that the user named, by field. An empty name leaves the field out.
        need: The fields that every row must have.
    """

    def __init__(self, chosen: Mapping[str, str], need: Collection[str]) -> None:
        if unknown := [field for field in (*chosen, *need) if field not in NAMES]:
            raise Fault(f"there is no field {quoted(unknown[0])}. The fields are {listed(FIELDS)}")
        if ignored := [field for field in need if chosen.get(field) == ""]:
            raise Fault(f"the {ignored[0]} is needed, so its column can't be left out")
        self.chosen, self.need = chosen, [field for field in FIELDS if field in need]
        self._answer_is_gold: bool | None = None

    def fit(self, keys: Sequence[str]) -> float:
        """How much these look like the columns wanted: 1 if every needed field is there."""
        layout = Columns(self.chosen, self.need).lay_out(keys)
        is_whole = layout and all(field in layout for field in self.need)
        return 1 if is_whole else len(layout) / (len(FIELDS) + 1)

    def lay_out(self, keys: Sequence[str]) -> dict[str, list[Column]]:
        """The columns that could hold each field."""
        layout = {field: _find(name, keys) for field, name in self.chosen.items() if name}
        taken = {column.key for columns in layout.values() for column in columns}
        spare = [key for key in keys if key not in taken]
        plain = [key for key in spare if fold(key) == "answer"]
        # The first row decides, so that one which lacks its prediction isn't graded on the gold.
        if plain and self._answer_is_gold is None:
            self._answer_is_gold = self._is_answer_gold(spare)
        for key in spare:
            field = _FIELD_OF.get(fold(key))
            if key in plain and self._answer_is_gold:
                field = "reference"
            if field and field not in self.chosen:
                layout.setdefault(field, []).append(Column(key))
        return {field: columns for field, columns in layout.items() if columns}

    def _is_answer_gold(self, keys: Sequence[str]) -> bool:
        """Whether the column called `answer` holds the right answer, and not the one to grade."""
        fields = [_FIELD_OF.get(fold(key)) for key in keys]
        if "reference" in fields or "reference" in self.chosen:
            return False
        if "answer" in self.chosen:
            return fold(self.chosen["answer"]) in _FOLDED_PREDICTED
        if _FOLDED_PREDICTED.intersection(map(fold, keys)):
            return True
        # A plain question-and-answer set, read by a command that needs no submitted answers.
        has_label = self.chosen.get("label", "label" in fields)
        wants_gold = "reference" in self.need and "answer" not in self.need
        return wants_gold and fields.count("answer") == 1 and not has_label

    def missing(self, field: str, keys: Sequence[str]) -> str:
        present = listed(key for key in keys if key.strip()) or "none"
        if name := self.chosen.get(field):
            return f"there is no column {quoted(name)} for the {field}. Found: {present}"
        return f"there is no {field} column. Found: {present}. Name it with {flag(field)}"


def matching(wanted: str, keys: Collection[str]) -> list[str]:
    """The keys that are spelled as `wanted` if there are any, and else those in another case."""
    exact = [key for key in keys if key.rstrip() == wanted.rstrip()]
    return exact or [key for key in keys if fold(wanted) and fold(key) == fold(wanted)]


def _find(wanted: str, keys: Sequence[str]) -> list[Column]:
    outer, *inner = wanted.split(".")
    whole = [Column(key) for key in matching(wanted, keys)]
    return whole or [Column(key, tuple(inner)) for key in matching(outer, keys)]
