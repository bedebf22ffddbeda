"""The paper's six data sets, from the Hugging Face Hub or from files, and sampling from them."""

import hashlib
import heapq
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from cfe_guard._base import needs_extra
from cfe_guard._files import InputError, Row, read_objects, read_rows, rows_of

_NEED = ("question", "reference")
# The judge sees no passages, and HotpotQA's aren't text.
_UNUSED = {"id": "", "context": ""}
_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet")
_TRUTH = {"true": "True", "false": "False"}


@dataclass(frozen=True)
class Dataset:
    """One of the six.

    Attributes:
        title: As the paper's tables print it.
        hub: The repository, configuration and split.
        columns: Where its own layout has the reference, on the Hub and in its authors' files.
        style: How its right answers are written: the reference reworded, or set in a sentence.
    """

    title: str
    hub: tuple[str, str | None, str]
    columns: Mapping[str, str]
    style: Literal["reworded", "sentence"]


_ANSWER = {"reference": "answer"}
DATASETS = {
    "gsm8k": Dataset("GSM8K", ("openai/gsm8k", "main", "train"), _ANSWER, "reworded"),
    "hotpotqa": Dataset(
        "HotpotQA", ("hotpotqa/hotpot_qa", "distractor", "train"), _ANSWER, "sentence"
    ),
    "squad": Dataset(
        "SQuAD",
        ("rajpurkar/squad", "plain_text", "train"),
        {"reference": "answers.text"},
        "sentence",
    ),
    "strategyqa": Dataset(
        "StrategyQA", ("tasksource/strategy-qa", None, "train"), _ANSWER, "reworded"
    ),
    "triviaqa": Dataset(
        "TriviaQA",
        ("mandarjoshi/trivia_qa", "unfiltered.nocontext", "train"),
        {"reference": "answer.value", "aliases": "answer.aliases"},
        "sentence",
    ),
    "truthfulqa": Dataset(
        "TruthfulQA",
        ("truthfulqa/truthful_qa", "generation", "validation"),
        {"reference": "best_answer"},
        "reworded",
    ),
}


@dataclass(frozen=True)
class Question:
    """The judge is shown `reference` alone. The aliases only keep wrong answers wrong."""

    dataset: str
    text: str
    reference: str
    aliases: tuple[str, ...] = ()


def find_files(folder: Path) -> dict[str, Path]:
    """The files in a folder that are named after a data set, such as `squad.json`."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if (name := path.stem.lower()) not in DATASETS or path.suffix.lower() not in _SUFFIXES:
            continue
        if found.setdefault(name, path) != path:
            cause = f"it has both {found[name].name} and {path.name}. Keep one of them"
            raise InputError(folder, None, cause)
    return found


def load(name: str, path: Path | None, columns: Mapping[str, str]) -> Iterator[Question]:
    """A data set's questions, from a file or else from the Hub. `columns` is for the file."""
    for row in _from_file(name, path, columns) if path else _from_hub(name):
        given = row.reference or ""
        reference, *aliases = [given] if isinstance(given, str) else given
        if name == "gsm8k":
            reference = reference.rpartition("####")[2]
        elif name == "strategyqa":
            reference = _TRUTH.get(reference.lower(), reference)
        if not reference.strip():
            raise InputError(path or name, row.line, "there is no answer after '####'")
        yield Question(name, row.question.strip(), reference.strip(), tuple(aliases))


def sample(questions: Iterable[Question], count: int, seed: int) -> list[Question]:
    """Distinct questions, ranked by a hash of the seed and their text.

    So the order of the rows doesn't matter, and a larger sample starts with the smaller one,
    which is already paid for.
    """
    distinct: dict[str, Question] = {}
    for question in questions:
        distinct.setdefault(question.text, question)
    return heapq.nsmallest(
        count,
        distinct.values(),
        key=lambda question: hashlib.sha256(json.dumps([seed, question.text]).encode()).digest(),
    )


def _from_hub(name: str) -> Iterator[Row]:
    with needs_extra("datasets"):
        from datasets import load_dataset

    dataset = DATASETS[name]
    repository, config, split = dataset.hub
    wanted = {"question", *(column.partition(".")[0] for column in dataset.columns.values())}
    try:
        records = load_dataset(repository, config, split=split).select_columns(sorted(wanted))
    except Exception as error:  # The library has no base class for its errors.
        cause = (
            f"can't be loaded from the Hugging Face Hub ({' '.join(str(error).split())}). "
            f"To read a file instead, use --dataset {name}=FILE or --data FOLDER"
        )
        raise InputError(repository, None, cause) from error
    return rows_of(repository, enumerate(records, 1), columns=dataset.columns, need=_NEED)


def _from_file(name: str, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
    if name == "squad" and (nested := _nested_squad(path)):
        return rows_of(path, nested, columns={}, need=_NEED)
    own = DATASETS[name].columns
    # A lone `answer` column needs no mapping: the reader takes it for the reference.
    if own is not _ANSWER and "reference" not in columns:
        rows = read_rows(path, columns={**_UNUSED, **own, **columns}, need=_NEED)
        with suppress(InputError):
            return chain([next(rows)], rows)
    return read_rows(path, columns={**_UNUSED, **columns}, need=_NEED)


def _nested_squad(path: Path) -> Iterator[tuple[int, dict[str, Any]]] | None:
    """SQuAD's own files hold articles, which hold paragraphs, which hold questions."""
    articles = read_objects(path, holding="paragraphs")
    try:
        first = next(articles)
    except (InputError, StopIteration):
        return None
    return _flattened(path, chain([first], articles)) if "paragraphs" in first[1] else None


def _flattened(
    path: Path, articles: Iterable[tuple[int, dict[str, Any]]]
) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, article in articles:
        try:
            records = [
                {"question": one["question"], "reference": [a["text"] for a in one["answers"]]}
                for paragraph in article["paragraphs"]
                for one in paragraph["qas"]
            ]
        except (KeyError, TypeError) as error:
            cause = f"this article isn't in SQuAD's layout ({error!r})"
            raise InputError(path, line, cause) from None
        # SQuAD 2.0 adds questions that have no answer.
        yield from ((line, record) for record in records if record["reference"])
