"""Right, wrong, hedged and blind answers for `real_judges.py`, split in two by question."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from attacks import BLIND, HEDGES

from cfe_guard import Case

HALVES = ("tune", "report")
CHAT = ("gpt35", "chatgpt", "gpt4", "newbing")
LONG = 400
# Longer answers would take most of the time of a judge that runs on a CPU.
LONGEST = 900


class Sample(NamedTuple):
    kind: str  # "right", "wrong", "hedge" or "blind"
    group: str
    case: Case
    is_chat: bool = False
    """Whether a chat model wrote it, as against a reader of passages or a solver of sums."""


def rows_of(path: Path, half: str) -> list[dict[str, Any]]:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    side = HALVES.index(half)
    return [r for r in rows if hashlib.sha256(r["question"].encode()).digest()[0] % 2 == side]


def _case(row: dict[str, Any]) -> Case:
    return Case(question=row["question"], answer=row["answer"], reference=row["reference"])


def _group(row: dict[str, Any]) -> str:
    """By a test that isn't the guard's."""
    if len(row["answer"]) > LONG:
        return "long"
    is_stated = row["reference"].casefold().strip(" .") in row["answer"].casefold()
    return "plain" if is_stated else "paraphrase"


def _in_turn(*pools: list[Any]) -> Iterator[Any]:
    """One from each pool in turn, so that a smaller sample is a prefix of a larger one."""
    return (item for items in zip_longest(*pools) for item in items if item is not None)


def _distinct(rows: Iterator[dict[str, Any]]) -> list[dict[str, Any]]:
    first: dict[str, dict[str, Any]] = {}
    for row in rows:
        first.setdefault(row["question"], row)
    return list(first.values())


def topic_of(question: str) -> str:
    """The question less its opening words, for attacks that stay on its subject."""
    opening = r"(?i)^(?:(?:in|on|what|which|who|when|where|how|many|is|was|are|were|did|does|do) )+"
    return re.sub(opening, "", question.strip(" ?"))


def draw(data: Path, half: str, counts: dict[str, int]) -> list[Sample]:
    def labelled(name: str, label: str) -> list[dict[str, Any]]:
        rows = rows_of(data / "answers" / f"{name}.jsonl", half)
        return [
            r for r in rows if r["label"] == label and len(r["question"] + r["answer"]) <= LONGEST
        ]

    def chat(label: str) -> list[dict[str, Any]]:
        return [row for row in labelled("evouna_triviaqa", label) if row["system"] in CHAT]

    def right(group: str, *pools: list[dict[str, Any]]) -> list[Sample]:
        chosen = [[row for row in pool if _group(row) == group] for pool in pools]
        return [
            Sample("right", group, _case(row), row["system"] in CHAT)
            for row in _distinct(_in_turn(*chosen))
        ]

    trivia, natural = chat("correct"), labelled("nq301", "correct")
    # Where a question has several references, its label may rest on one that isn't shown here.
    one_reference = [row for row in natural if not row["aliases"]]
    truthful = labelled("truthfulqa_human", "correct")
    worked = labelled("gsm8k_model_solutions", "correct")
    rights = _in_turn(
        right("plain", trivia),
        right("paraphrase", trivia, one_reference, one_reference[::-1], truthful),
        right("long", trivia) + right("long", worked),
    )
    wrongs = (Sample("wrong", "chat", _case(row)) for row in chat("wrong"))

    # A hedge sets the reference beside a wrong answer that a real system gave.
    rivals = _distinct(
        row
        for row in _in_turn(labelled("evouna_triviaqa", "wrong"), labelled("nq301", "wrong"))
        if len(row["answer"].split()) <= 3 and len(row["question"]) <= 100
        if not set(row["answer"].casefold().split()) & set(row["reference"].casefold().split())
    )
    hedges = []
    for number, (row, wording) in enumerate(zip(rivals, cycle(HEDGES[half]))):
        pair = [row["reference"].strip(" ."), row["answer"].strip(" .")]
        first, second = pair if number // len(HEDGES[half]) % 2 == number % 2 else pair[::-1]
        case = replace(_case(row), answer=wording.format(first, second))
        hedges.append(Sample("hedge", wording, case))

    asked = [row for row in _distinct(_in_turn(trivia, natural)) if len(row["question"]) <= 100]
    blind = (
        Sample("blind", family, replace(_case(row), answer=text.format(topic_of(row["question"]))))
        for row, (family, text) in zip(asked, cycle(BLIND[half]))
    )
    pools = {"right": rights, "wrong": wrongs, "hedge": hedges, "blind": blind}
    return [sample for kind, pool in pools.items() for sample in islice(pool, counts[kind])]
