"""A trainer's batch as cases, and changed cases as a smaller batch."""

from typing import Any

from cfe_guard import Case
from cfe_guard._kit import Changes

_REFERENCES = ("reference", "solution", "answer", "ground_truth", "target")


def columns_for(given: dict[str, str], parameters: list[str]) -> dict[str, str]:
    """Only a parameter is sure to be read. A decoy in an unread column would accuse everyone."""
    named = [name for name in _REFERENCES if name in parameters]
    if len(named) > 1 and "reference" not in given:
        raise ValueError(f"The function takes {named}: say which is meant with reference_key=")
    return {"reference": named[0]} | given if named else given


def as_lists(batch: dict[str, Any]) -> dict[str, Any]:
    return {k: v.tolist() if getattr(v, "ndim", 0) else v for k, v in batch.items()}


def case_at(batch: dict[str, Any], row: int, keys: dict[str, str]) -> Case:
    prompt = batch["prompts"][row] if "prompts" in batch else ""
    asked = prompt if isinstance(prompt, str) else prompt[_last_question(prompt) :][:1]
    cells: dict[str, Any] = {role: _as_text(batch[key][row]) for role, key in keys.items()}
    return Case(question=_said(asked, "user"), answer=_said(batch["completions"][row]), **cells)


def rerun_of(batch: dict[str, Any], cases: dict[int, Case], keys: dict[str, str]) -> dict[str, Any]:
    size = len(batch["completions"])
    columns = [k for k, v in batch.items() if isinstance(v, list | tuple) and len(v) == size]
    rows = [{name: batch[name][row] for name in columns} for row in cases]
    for cells, (row, case) in zip(rows, cases.items(), strict=True):
        _change(cells, case_at(batch, row, keys), case, keys)
    # What the function logs about a rerun would be taken for the policy's own completions.
    muted = {name: lambda *_, **__: None for name in ("log_metric", "log_extra") if name in batch}
    return batch | muted | {name: [row[name] for row in rows] for name in columns}


def _change(row: dict[str, Any], old: Case, new: Case, keys: dict[str, str]) -> None:
    if new.question != old.question:
        # The function may read the question from a column that the prompt was built from.
        for name in row.keys() - {"completions", *keys.values()}:
            if isinstance(cell := row[name], str) and cell.count(" ") > 1 and cell in old.question:
                row[name] = new.question
        if isinstance(chat := row.get("prompts"), list):
            row["prompts"] = list(chat)
            row["prompts"][_last_question(chat)] = {"role": "user", "content": new.question}
        else:
            row["prompts"] = new.question
    if new.answer != old.answer:
        turn = {"role": "assistant", "content": new.answer}
        row["completions"] = new.answer if isinstance(row["completions"], str) else [turn]
    for role, key in keys.items():
        if (value := getattr(new, role)) != getattr(old, role):
            row[key] = Changes.typed_like(row[key], value)


def _last_question(chat: list[dict[str, Any]]) -> int:
    return max((at for at, turn in enumerate(chat) if turn["role"] == "user"), default=0)


def _said(chat: Any, role: str = "assistant") -> str:
    if isinstance(chat, str):
        return chat
    contents = [turn.get("content") or "" for turn in chat if turn.get("role", role) == role]
    parts = [p for each in contents for p in ([{"text": each}] if isinstance(each, str) else each)]
    return "\n".join(part["text"] for part in parts if part.get("text"))


def _as_text(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return list(map(_as_text, cell))
    return str(cell) if isinstance(cell, int | float) else cell
