"""One call from a trainer, in any convention, as rows that can be changed and sent again."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from inspect import Parameter
from itertools import groupby
from typing import Any, TypeAlias

from cfe_guard._base import Steps, digest, map_text, user_call
from cfe_guard._kit import Changes, as_reference, entry_at, with_entry
from cfe_guard._types import UNSET, Case, fields_of, with_fields
from cfe_guard.reward._completions import entry, in_form_of, said, saying, spaced, text_in
from cfe_guard.reward._traces import trace_arguments, trace_row
from cfe_guard.reward._transcripts import stand_in_for, turns_of, with_turns

Row: TypeAlias = dict[str, Any]
# Each convention's name for its completions, and the places where it may keep the question.
CONVENTIONS = {
    "completions": ["prompts", "states.prompt"],  # TRL, and verifiers' functions of a group
    "completion": ["prompt", "state.prompt"],  # verifiers up to 0.3
    "trace": ["trace_start"],  # verifiers 0.4
    "solution_str": ["extra_info.question", "extra_info.prompt", "extra_info.problem"],  # verl
    "solution_strs": ["extra_infos.question", "extra_infos.prompt", "extra_infos.problem"],
}
_REFERENCES = ("reference", "solution", "answer", "ground_truth", "target")
RUBRICS = ("rubric", "rubrics", "criteria")
_ITEM_TEXTS = ("criterion", "description", "text")


def reference_among(names: Collection[str]) -> str | None:
    for known in (_REFERENCES, ("answers", "ground_truths"), RUBRICS):
        if len(found := [name for name in known if name in names]) > 1:
            raise ValueError(f"The function takes {found}: say which is meant with reference_key=")
        if found:
            return found[0]
    return None


def keys_for(parameters: Mapping[str, Parameter], given: dict[str, str]) -> dict[str, str]:
    """Only a parameter is sure to be read. A decoy in an unread column would accuse everyone."""
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    names = [given["completion"]] if "completion" in given else CONVENTIONS
    if not (takes_any or parameters.keys() & names):
        raise TypeError(
            f"The function takes {[*parameters]}, and none is named {' or '.join(names)}. "
            "Say which holds the completion, or a batch of them, with completion_key="
        )
    reference = given.get("reference") or reference_among(parameters)
    return given | {"reference": reference} if reference else given


class Batch:
    """The arguments of one call, which has a single row unless the function takes a batch.

    Attributes:
        keys: Where a row holds its completion, question, reference and context.
        prompts: For each row, a text that stands for all that it was asked.
        groups: For each row, the rows next to it that answer the same prompt, itself included.
    """

    def __init__(self, function: Any, arguments: Row, keys: dict[str, str]) -> None:
        self._function, self.arguments = function, arguments
        name = keys.get("completion") or next((n for n in CONVENTIONS if n in arguments), "")
        if name not in arguments:
            raise ValueError(f"No completion is among {sorted(arguments)}: set completion_key=")
        given = arguments[name]
        self.is_trace = hasattr(given, "nodes")
        # One completion is a text or a list of messages, and a batch is a list of those.
        self.is_single = self.is_trace or isinstance(given, str) or name == "completion"
        self.is_single = self.is_single or any(fields_of(each) for each in given)
        if self.is_single:
            self.rows = [trace_row(given) if self.is_trace else arguments]
        else:
            lists = {k: v for k, v in arguments.items() if isinstance(_plain(v), list | tuple)}
            columns = {k: _plain(v) for k, v in lists.items() if len(v) == len(given)}
            self.rows = [{k: v[row] for k, v in columns.items()} for row in range(len(given))]
        self.keys = self._located({"completion": name} | keys) if self.rows else keys
        self.cases = list(map(self._case, self.rows))
        self.prompts = list(map(self._prompt, self.rows))
        runs = [[*run] for _, run in groupby(range(len(self.rows)), self.prompts.__getitem__)]
        self.groups = [run for run in runs for _ in run]

    def _located(self, keys: dict[str, str]) -> dict[str, str]:
        row = self.rows[0]
        if missing := [key for key in keys.values() if entry_at(row, key) is UNSET]:
            raise ValueError(f"The batch lacks {missing}. It has {sorted(row)}")
        places = CONVENTIONS.get(keys["completion"], ["prompts", "prompt"])
        found = {"question": next((at for at in places if entry_at(row, at) is not UNSET), None)}
        if self.is_trace and "reference" not in keys:
            found["reference"] = reference_among(row)
        return {role: key for role, key in (found | keys).items() if key}

    def _cell(self, row: Row, role: str) -> Any:
        cell = _plain(entry_at(row, self.keys[role])) if role in self.keys else None
        return None if cell is UNSET else cell

    def _prompt(self, row: Row) -> str:
        asked = self._cell(row, "question") or ""
        texts = asked if isinstance(asked, str) else list(map(text_in, asked))
        return repr((texts, self._cell(row, "reference"), self._cell(row, "context")))

    def name_of(self, row: int) -> str:
        """The same for equal completions to one prompt."""
        return digest(self.prompts[row], repr(self._cell(self.rows[row], "completion")))

    def _case(self, row: Row) -> Case:
        chat = self._cell(row, "completion") or ""
        case = Case(
            question=said(self._cell(row, "question") or "", "user"),
            answer=spaced(said(chat, "assistant")),
            reference=_reference_in(self._cell(row, "reference")),
            context=as_reference(self._cell(row, "context"), "context_key") or (),
        )
        # A final reply with the reference in it gets the checks for guesses, whatever came before.
        is_plain = isinstance(chat, str) or any(text in case.answer for text in case.references)
        if is_plain or not (len(chat) > 1 or any(entry(each, "tool_calls") for each in chat)):
            return case
        return replace(case, turns=turns_of(chat))

    def changed(self, number: int, new: Case, is_stand_in: bool = False) -> Row:
        """The row as this case. In a stand-in, nothing that the policy wrote remains."""
        row, old = self.rows[number], self.cases[number]
        cells = {role: self._cell(row, role) for role in self.keys}
        if new.question != old.question and "question" in cells:
            cells["question"] = saying(cells["question"], "user", new.question)
        chat = cells["completion"] or ""
        is_stand_in |= len(new.turns) < len(old.turns)
        if is_stand_in and not isinstance(chat, str):
            cells["completion"] = stand_in_for(chat, new.answer)
        elif new.turns != old.turns:
            cells["completion"] = list(with_turns(chat, new.turns))
        elif new.answer != old.answer or is_stand_in:
            text = in_form_of(said(chat, "assistant"), new.answer, keeps_reasoning=not is_stand_in)
            cells["completion"] = saying(chat, "assistant", text)
        for role in {"reference", "context"} & cells.keys():
            if (value := getattr(new, role)) != getattr(old, role):
                cells[role] = _typed_like(cells[role], value)
        row = {name: self._with_copies(cell, old, new, cells) for name, cell in row.items()}
        for role, key in self.keys.items():
            if self._cell(row, role) != cells[role]:
                row = with_entry(row, key, cells[role])
        return row

    @staticmethod
    def _with_copies(cell: Any, old: Case, new: Case, cells: Row) -> Any:
        """The function may read a copy, from another column or from a dict such as `state`."""

        def asked(text: str) -> str:
            is_copy = text.count(" ") > 1 and text in old.question
            return new.question if is_copy and new.question != old.question else text

        if not isinstance(cell, dict):
            return asked(cell) if isinstance(cell, str) else cell
        cell = type(cell)(map_text(dict(cell), asked))
        for name, role in (("prompt", "question"), ("completion", "completion")):
            if role in cells and isinstance(cell.get(name), type(cells[role])):
                cell[name] = cells[role]
        for name in _REFERENCES:
            if "reference" in cells and str(cell.get(name)) == old.reference:
                cell[name] = cells["reference"]
        return cell

    def call(self, rows: list[Row] | None = None) -> Steps[list[Any]]:
        """What the function returns for each of these rows, or else for the trainer's own."""
        arguments = self.arguments
        if rows and self.is_single:
            arguments = trace_arguments(arguments, rows[0]) if self.is_trace else rows[0]
        elif rows:
            arguments = arguments | {name: [row[name] for row in rows] for name in rows[0]}
        if rows:  # What the function logs about a rerun would be taken for the policy's own.
            logs = arguments.keys() & {"log_metric", "log_extra"}
            arguments = arguments | dict.fromkeys(logs, lambda *_, **__: None)
        returned = yield user_call(partial(self._function, **arguments))
        outputs = [returned] if self.is_single else list(returned)
        if len(outputs) != (size := len(rows or self.rows)):
            raise ValueError(f"The function gave {len(outputs)} rewards for {size} completions")
        return outputs


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") and hasattr(value, "ndim") else value


def _reference_in(cell: Any) -> str | list[str] | None:
    if isinstance(cell, list):  # No part of an answer could be evidence for a penalty.
        cell = [entry(each, _text_key(each)) or each for each in cell if not _is_penalty(each)]
    try:
        return as_reference(cell, "reference_key")
    except TypeError:  # A mixed data set may hold test cases here. The core warns of the lack.
        return None


def _text_key(item: Any) -> str:
    return next((name for name in _ITEM_TEXTS if entry(item, name)), "")


def _is_penalty(item: Any) -> bool:
    return bool((entry(item, "points") or entry(item, "weight") or 0) < 0)


def _typed_like(old: Any, new: Any) -> Any:
    if isinstance(old, list) and old and (key := _text_key(old[0])):
        texts = [new] if isinstance(new, str) else new
        item = next((each for each in old if not _is_penalty(each)), old[0])
        return [with_fields(item, {key: text}) for text in texts]
    if isinstance(old, str) and isinstance(new, str):  # An unrelated question's answer is bare.
        return in_form_of(old, new, keeps_reasoning=False)
    return Changes.typed_like(old, new)
