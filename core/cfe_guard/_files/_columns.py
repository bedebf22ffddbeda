"""Which of a file's columns holds which field."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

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
        *("gold", "gold_answer", "gold_answers", "correct_answer", "ideal"),
    ),
    "aliases": ("aliases",),
    "context": ("context", "contexts", "retrieval_context", "retrieved_contexts"),
    "label": ("label", "is_correct"),
    # Read only from a column that the user names, or a file of answers could grade itself.
    "verdict": (),
}
FIELDS = tuple(NAMES)


def fold(name: str) -> str:
    """`Expected Output`, `expectedOutput` and `expected_output` are one name."""
    return "".join(filter(str.isalnum, name.casefold()))


_FIELD_OF = {fold(name): field for field, names in NAMES.items() for name in names}
_FOLDED_PREDICTED = frozenset(map(fold, _PREDICTED))


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    inner: tuple[str, ...] = ()
    """The keys to follow inside the value, for a name such as `outputs.text`."""


Layout: TypeAlias = dict[str, list[Column]]


def flag(field: str, name: str = "NAME") -> str:
    setting = f"{field}={name}"
    is_plain = all(char.isalnum() or char in "=_.-" for char in setting)
    return f"--column {setting if is_plain else quoted(setting)}"


class Columns:
    """Lays out a header, or each JSON object's keys, in one way for the whole file."""

    def __init__(self, chosen: Mapping[str, str], need: Collection[str]) -> None:
        if unknown := [field for field in (*chosen, *need) if field not in NAMES]:
            raise Fault(f"there is no field {quoted(unknown[0])}. The fields are {listed(FIELDS)}")
        if ignored := [field for field in need if chosen.get(field) == ""]:
            raise Fault(f"the {ignored[0]} is needed, so its column can't be left out")
        self.need = [field for field in FIELDS if field in need]
        self._chosen = chosen
        self._unseen = {field: name for field, name in chosen.items() if name}
        self._answer_is_gold: bool | None = None

    def fit(self, names: Sequence[str]) -> float:
        """How much these look like the columns wanted: 1 if every needed field is there."""
        layout = self._candidates(names)
        if self._is_answer_gold(layout):
            _make_answer_gold(layout)
        if layout and all(field in layout for field in self.need):
            return 1
        return len(layout) / (len(FIELDS) + 1)

    def lay_out(self, names: Sequence[str]) -> Layout:
        layout = self._candidates(names)
        if any(map(_is_plain_answer, layout.get("answer", ()))):
            is_gold = self._is_answer_gold(layout)
            if self._answer_is_gold is None:
                self._answer_is_gold = is_gold
            # A row that lacks its prediction must not be graded on the gold answer.
            if self._answer_is_gold:
                _make_answer_gold(layout)
        for field in self.need:
            if field not in layout:
                raise self._missing(field, names)
        for field in layout:
            self._unseen.pop(field, None)
        return layout

    def check_chosen(self, names: Sequence[str]) -> None:
        """A column that was asked for by name must turn up, even if its field is optional."""
        for field in self._unseen:
            raise self._missing(field, names)

    def _candidates(self, names: Sequence[str]) -> Layout:
        layout = {
            field: found for field, name in self._chosen.items() if (found := _find(name, names))
        }
        taken = {column.index for found in layout.values() for column in found}
        for index, name in enumerate(names):
            field = _FIELD_OF.get(fold(name))
            if field and field not in self._chosen and index not in taken:
                layout.setdefault(field, []).append(Column(index, name))
        # Once another column is named as the answer, `answer` is left over.
        if "answer" in self._chosen and self._lacks_reference(layout):
            spare = [Column(*pair) for pair in enumerate(names) if pair[0] not in taken]
            gold = [column for column in spare if _is_plain_answer(column)]
            if gold and any(
                fold(one.name) in _FOLDED_PREDICTED for one in layout.get("answer", ())
            ):
                layout["reference"] = gold
        return layout

    def _lacks_reference(self, layout: Layout) -> bool:
        return "reference" not in layout and "reference" not in self._chosen

    def _is_answer_gold(self, layout: Layout) -> bool:
        if "answer" in self._chosen or not self._lacks_reference(layout):
            return False
        others = {fold(column.name) for column in layout.get("answer", ())}
        if "answer" not in others:
            return False
        if others & _FOLDED_PREDICTED:
            return True
        # A plain question-and-answer set, read by a command that needs no submitted answers.
        wants_gold = "reference" in self.need and "answer" not in self.need
        return wants_gold and others == {"answer"} and "label" not in layout

    def _missing(self, field: str, names: Sequence[str]) -> Fault:
        present = listed(name for name in names if name.strip()) or "none"
        if name := self._chosen.get(field):
            return Fault(f"there is no column {quoted(name)} for the {field}. Found: {present}")
        return Fault(f"there is no {field} column. Found: {present}. Name it with {flag(field)}")


def _is_plain_answer(column: Column) -> bool:
    return fold(column.name) == "answer" and not column.inner


def _make_answer_gold(layout: Layout) -> None:
    columns = layout.pop("answer")
    layout.setdefault("reference", []).extend(filter(_is_plain_answer, columns))
    if others := [column for column in columns if not _is_plain_answer(column)]:
        layout["answer"] = others


def matching(wanted: str, names: Sequence[str]) -> list[int]:
    """Where `wanted` is among `names`: as spelled if it is there, else in any case."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    folded = fold(wanted)
    return exact or [index for index, name in enumerate(names) if folded and fold(name) == folded]


def _find(wanted: str, names: Sequence[str]) -> list[Column]:
    if not wanted:
        return []
    if found := matching(wanted, names):
        return [Column(index, names[index]) for index in found]
    outer, *inner = wanted.split(".")
    return [Column(index, wanted, tuple(inner)) for index in matching(outer, names)]
