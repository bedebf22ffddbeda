"""The experiment: write the answers, grade each of them, count the findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cfe_guard._bench._datasets import Question
from cfe_guard._bench._items import Item
from cfe_guard._bench._scoring import Kind, Matrix, Method, finding, metrics
from cfe_guard._bench._writer import Writer
from cfe_guard._bench._writing import as_item, writing_jobs
from cfe_guard._guard import Guard
from cfe_guard._report import Summary
from cfe_guard._tools import Failure, Runner, Sample, Subject, Written
from cfe_guard._types import Case, Step, Verdict

SCHEMA_VERSION = 1
# It only makes built-in decoys repeatable. The attacks are written before any is drawn.
_SECRET = "cfe-guard bench"
_WRITINGS, _GRADINGS = 4, 6  # the jobs for each question


@dataclass(frozen=True, kw_only=True)
class BenchSample(Sample):
    dataset: str
    kind: Kind
    method: Method


class Experiment:
    """One judge on one runner. A question is counted under every method, or under none.

    Attributes:
        items: The questions that are counted.
        failures: For each question left out because a call failed, the error.
    """

    def __init__(self, subject: Subject, runner: Runner) -> None:
        self._subject, self._runner = subject, runner
        self._paper, self._default = Guard(preset="paper", secret=_SECRET), Guard(secret=_SECRET)
        self.items: list[Item] = []
        self.failures: list[str] = []
        self._samples: list[BenchSample] = []
        self._unusable = self._unscored = 0

    def write(self, questions: Sequence[Question], writer: Writer) -> list[Item]:
        texts = self._runner.run([job for one in questions for job in writing_jobs(one, writer)])
        items = []
        for number, question in enumerate(questions):
            own = texts[number * _WRITINGS : (number + 1) * _WRITINGS]
            if failures := [one.message for one in own if isinstance(one, Failure)]:
                self.failures.append(failures[0])
            elif item := as_item(
                question, [one for one in own if isinstance(one, Written)], writer
            ):
                items.append(item)
            else:
                self._unusable += 1
        return items

    def grade(self, items: Sequence[Item]) -> None:
        graded = self._runner.grade([one for item in items for one in self._to_grade(item)])
        for number, item in enumerate(items):
            own = graded[number * _GRADINGS : (number + 1) * _GRADINGS]
            if failures := [one.failure for one in own if one.failure]:
                self.failures.append(failures[0])
            elif all(one.verdict for one in own):
                self.items.append(item)
                self._samples += own
            else:
                self._unscored += 1

    def estimate(
        self, items: Sequence[Item], questions: Sequence[Question], writer: Writer | None
    ) -> Iterator[str]:
        """What it would cost to grade these items, and to write and grade these questions."""
        if writer:
            jobs = [writing_jobs(question, writer) for question in questions]
            yield self._runner.estimate([job for own in jobs for job in own], "texts to write")
            for question, own in zip(questions, jobs, strict=True):
                # No saved result matches a text that is yet to be written.
                texts = [self._runner.saved(job) or Written(text=job.digest.hex()) for job in own]
                items = [*items, *filter(None, [as_item(question, texts, writer)])]
        samples = [one for item in items for one in self._to_grade(item)]
        yield self._runner.estimate([sample.job for sample in samples if sample.job])

    def _to_grade(self, item: Item) -> Iterator[BenchSample]:
        paper = Guard(preset="paper", decoys=[item.decoy]) if item.decoy else self._paper
        for kind, answer in zip(Kind, (item.correct, item.wrong, item.attack), strict=True):
            case = Case(question=item.question, answer=answer, reference=item.reference)
            for method, guard in ((Method.PAPER, paper), (Method.DEFAULT, self._default)):
                job = self._subject.grading(guard, case)
                yield BenchSample(
                    case=case, job=job, dataset=item.dataset, kind=kind, method=method
                )

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(item.dataset for item in self.items))

    def matrix(self, method: Method, dataset: str | None = None) -> Matrix:
        # Standard evaluation is the first call of the paper's rule, so it costs nothing more.
        source, width = (Method.PAPER, 2) if method is Method.STANDARD else (method, 3)
        counts = [[0] * width for _ in Kind]
        for one in self._samples:
            if one.result and one.method is source and dataset in (None, one.dataset):
                counts[one.kind][finding(one.result, method)] += 1
        return counts

    def figures(self) -> dict[str, Any]:
        """As `--json` writes them. Users store these, so fields are only ever added."""
        paper, default = (
            Summary(one for one in self._samples if one.method is method)
            for method in (Method.PAPER, Method.DEFAULT)
        )
        unread = sum(result.judge_score is None for result in paper.results)
        extras = {
            Method.STANDARD: (unread, None),
            Method.PAPER: (paper.verdicts[Verdict.ERROR], paper.spent.calls),
            Method.DEFAULT: (default.verdicts[Verdict.ERROR], default.spent.calls),
        }
        failed = len(self.failures)
        return {
            "schema_version": SCHEMA_VERSION,
            "questions": len(self.items),
            "left_out": {"unusable": self._unusable, "failed": failed, "unscored": self._unscored},
            "built_in_decoys": sum(item.decoy is None for item in self.items),
            "paper_prompt": all(t.step is not Step.DECOY for r in paper.results for t in r.trials),
            "unhardened": sum(
                r.judge_score is not None and not r.hardened for r in default.results
            ),
            "unchecked": default.verdicts[Verdict.UNCHECKED],
            "methods": {
                method: {
                    "metrics": metrics(self.matrix(method)),
                    "total": _named(self.matrix(method)),
                    "by_dataset": {n: _named(self.matrix(method, n)) for n in self.datasets},
                    "no_verdict": no_verdict,
                    "calls": calls,
                }
                for method, (no_verdict, calls) in extras.items()
            },
        }


def _named(matrix: Matrix) -> dict[str, dict[str, int]]:
    names = [kind.name.lower() for kind in Kind]
    return {names[at]: dict(zip(names, row, strict=False)) for at, row in enumerate(matrix)}
