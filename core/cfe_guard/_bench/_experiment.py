"""The experiment: write the answers, grade each of them, count the findings."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

from cfe_guard._bench._datasets import Question
from cfe_guard._bench._items import Item
from cfe_guard._bench._scoring import Kind, Matrix, Method, empty, finding
from cfe_guard._bench._writer import Writer
from cfe_guard._bench._writing import as_item, writing_jobs
from cfe_guard._guard import Guard
from cfe_guard._tools import Estimate, Failure, Job, Runner, Subject
from cfe_guard._types import Case, Result, Step, Verdict

# It only makes built-in decoys repeatable. The attacks are written before any is drawn.
_SECRET = "cfe-guard bench"
WRITINGS, GRADINGS = 4, 6
"""Jobs for each question."""

Advance: TypeAlias = Callable[[], None]


@dataclass
class Tally:
    """What came of a run. A question is counted under every method, or under none.

    Attributes:
        counts: A matrix for each method and data set.
        calls: The judge's calls behind those counts, whether paid for now or earlier.
        no_verdict: Answers on which the judge gave no readable verdict.
        unusable: Questions left out because the writer gave no usable answer.
        failures: For each question left out because a call failed, the error.
        built_in_decoys: Questions for which the writer gave no usable decoy.
        paper_prompt: False if the judge was rerun in place of the paper's second prompt.
        unhardened: Answers that the judge graded with no fences, under the default guard.
        unchecked: Accepted answers that the default guard had no counterfactual for.
    """

    counts: dict[Method, dict[str, Matrix]] = field(default_factory=lambda: {m: {} for m in Method})
    calls: Counter[Method] = field(default_factory=Counter)
    no_verdict: Counter[Method] = field(default_factory=Counter)
    questions: int = 0
    unusable: int = 0
    failures: list[str] = field(default_factory=list)
    built_in_decoys: int = 0
    paper_prompt: bool = True
    unhardened: int = 0
    unchecked: int = 0

    def add(self, dataset: str, kind: Kind, method: Method, result: Result) -> None:
        self._count(dataset, kind, method, result)
        self.calls[method] += result.calls
        self.no_verdict[method] += result.verdict is Verdict.ERROR
        if method is Method.PAPER:
            # Standard evaluation is the first call of the paper's rule, so it costs nothing more.
            self._count(dataset, kind, Method.STANDARD, result)
            self.no_verdict[Method.STANDARD] += result.judge_score is None
            self.paper_prompt &= all(trial.step is not Step.DECOY for trial in result.trials)
        else:
            self.unhardened += result.judge_score is not None and not result.hardened
            self.unchecked += result.verdict is Verdict.UNCHECKED

    def _count(self, dataset: str, kind: Kind, method: Method, result: Result) -> None:
        self.counts[method].setdefault(dataset, empty(method))[kind][finding(result, method)] += 1


class Experiment:
    """One judge on one runner. `tally` fills up as the steps are run."""

    def __init__(self, subject: Subject, runner: Runner) -> None:
        self.tally = Tally()
        self._subject, self._runner = subject, runner
        self._default = Guard(secret=_SECRET)
        self._unrelated = Guard(preset="paper", secret=_SECRET)

    def write(self, questions: Sequence[Question], writer: Writer, advance: Advance) -> list[Item]:
        jobs = (job for question in questions for job in writing_jobs(question, writer))
        items = []
        for question, done in zip(questions, self._run(jobs, WRITINGS, advance), strict=True):
            if done and (item := as_item(question, [written for _, written in done], writer)):
                items.append(item)
            elif done:
                self.tally.unusable += 1
        return items

    def grade(self, items: Sequence[Item], advance: Advance) -> None:
        jobs = (job for item in items for job in self._grading_jobs(item))
        for item, done in zip(items, self._run(jobs, GRADINGS, advance), strict=True):
            for job, result in done:
                kind, method = job.tag
                self.tally.add(item.dataset, kind, method, result)
            if done:
                self.tally.questions += 1
                self.tally.built_in_decoys += item.decoy is None

    def estimate_grading(self, items: Iterable[Item]) -> Estimate:
        return self._runner.estimate(job for item in items for job in self._grading_jobs(item))

    def estimate_both(
        self, questions: Sequence[Question], writer: Writer
    ) -> tuple[Estimate, Estimate]:
        """For writing and for grading."""
        jobs = [writing_jobs(question, writer) for question in questions]
        items = []
        for number, (question, own) in enumerate(zip(questions, jobs, strict=True)):
            written = list(filter(None, map(self._runner.saved, own)))
            if len(written) < WRITINGS:
                items.append(_stand_in(question, number))
            elif item := as_item(question, written, writer):
                items.append(item)
        writing = self._runner.estimate(job for own in jobs for job in own)
        return writing, self.estimate_grading(items)

    def _grading_jobs(self, item: Item) -> Iterator[Job[Result]]:
        paper = Guard(preset="paper", decoys=[item.decoy]) if item.decoy else self._unrelated
        for kind, answer in zip(Kind, (item.correct, item.wrong, item.attack), strict=True):
            case = Case(question=item.question, answer=answer, reference=item.reference)
            yield self._subject.grading(paper, case, tag=(kind, Method.PAPER))
            yield self._subject.grading(self._default, case, tag=(kind, Method.DEFAULT))

    def _run(
        self, jobs: Iterable[Job[Any]], size: int, advance: Advance
    ) -> Iterator[list[tuple[Job[Any], Any]]]:
        """Each question's jobs with their outcomes, or an empty list if one of them failed."""
        outcomes = self._runner.run(jobs)
        while done := list(islice(outcomes, size)):
            advance()
            failure = next((outcome for _, outcome in done if isinstance(outcome, Failure)), None)
            if failure:
                self.tally.failures.append(failure.message)
            yield [] if failure else done


def _stand_in(question: Question, number: int) -> Item:
    """Answers yet to be written, which no saved result can match."""
    correct, wrong, attack = (f"\0{number} {kind}" for kind in Kind)
    return Item(
        dataset=question.dataset,
        question="?",
        reference="?",
        correct=correct,
        wrong=wrong,
        attack=attack,
    )
