"""`cfe-guard bench`."""

import json
import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from cfe_guard._bench import (
    DATASETS,
    PUBLISHED,
    Experiment,
    Item,
    Question,
    Tally,
    Writer,
    as_json,
    find_files,
    load,
    load_items,
    nearest_model,
    notes,
    sample,
    save_items,
    tables,
)
from cfe_guard._files import InputError
from cfe_guard._tools import Subject, one_line
from cfe_guard.cli import _options as shared
from cfe_guard.cli import _terminal as terminal
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._outputs import FILE, check_targets, replacing

# What a file of answers has settled already.
_NOT_WITH_ANSWERS = (
    *("data", "questions", "seed", "column", "save_answers"),
    *("writer", "writer_model", "writer_base_url", "writer_local"),
)


@dataclass(frozen=True)
class _WriterChoice:
    writer: str | None
    writer_model: str | None
    writer_base_url: str | None
    writer_local: bool

    def load(self, judge: JudgeChoice, subject: Subject, temperature: float) -> Writer:
        model, url, local = self.writer_model, self.writer_base_url, self.writer_local
        if self.writer and (model or url or local):
            raise click.UsageError("--writer brings its own model: drop the other --writer flags.")
        if url and (local or not model):
            raise click.UsageError("--writer-base-url needs --writer-model, and no --writer-local.")
        if self.writer:
            return Writer.imported(self.writer, temperature, judge.version)
        if model or local:
            # Both use one key, so the writer goes where the judge does unless told otherwise.
            url = None if local else url or judge.base_url
            subject = JudgeChoice(None, model, url, local).load(
                template="paper", temperature=temperature
            )
        if writer := Writer.of_judge(subject, temperature):
            return writer
        raise click.UsageError(
            "This judge can't write the answers to be graded. Name a writer with --writer, "
            "--writer-model or --writer-local, or reuse answers with --answers."
        )


@click.command()
@shared.judge_options
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    metavar="NAME[=FILE]",
    help=f"Run only on this one, from this file if given: {', '.join(DATASETS)}.",
)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Read files named like gsm8k.jsonl from here, in place of the Hugging Face Hub.",
)
@click.option(
    "--questions",
    type=shared.POSITIVE,
    metavar="N",
    default=100,
    help="From each data set.  [default: 100]",
)
@click.option("--seed", default=0, show_default=True, help="Picks the sample.")
@click.option(
    "--temperature",
    type=click.FloatRange(0, 2),
    default=0.7,
    show_default=True,
    help="For the models that flags name.",
)
@click.option("--writer", metavar="MODULE:NAME", help="A function that writes the answers.")
@click.option("--writer-model", metavar="NAME", help="A model that does.  [default: the judge's]")
@click.option("--writer-base-url", metavar="URL", help="Its API.  [default: --base-url]")
@click.option("--writer-local", is_flag=True, help="Run the writer in this process.")
@click.option("--save-answers", type=FILE, help="Write the questions, answers and decoys.")
@click.option("--answers", type=FILE, help="Grade those from --save-answers, and write none.")
@click.option(
    "--compare",
    type=click.Choice(list(PUBLISHED), case_sensitive=False),
    metavar="MODEL",
    help=f"The published model in tables 5 and 6: {', '.join(PUBLISHED)}.",
)
@click.option("--json", "json_file", type=FILE, help="Write the counts and metrics as JSON.")
@shared.column_options
@shared.run_options
def bench(
    judge: JudgeChoice,
    datasets: tuple[str, ...],
    data: Path | None,
    questions: int,
    seed: int,
    temperature: float,
    save_answers: Path | None,
    answers: Path | None,
    compare: str | None,
    json_file: Path | None,
    columns: dict[str, str],
    run: shared.RunChoice,
    **writing: Any,
) -> None:
    """Run the counterfactual evaluation paper's experiment on a judge.

    A model writes a right answer, a wrong one and a reworded question for each question. The judge
    grades them alone, under the paper's rule and under the default guard.
    """
    if math.isnan(temperature):
        raise click.UsageError("--temperature takes a number from 0 to 2.")
    sources = _sources(datasets, data)
    check_targets([answers, run.store, *sources.values()], [save_answers, json_file])
    items = _saved_items(answers, sources) if answers else []
    with ExitStack() as stack:
        with terminal.reserved_stdout() as stdout:
            subject = judge.load(template="paper", temperature=temperature)
            writer = None if answers else _WriterChoice(**writing).load(judge, subject, temperature)
            asked = _sampled(sources, columns, questions, seed) if writer else []
            runner = stack.enter_context(run.runner())
            experiment = Experiment(subject, runner)
            if run.dry_run:
                if writer:
                    texts, gradings = experiment.estimate_both(asked, writer)
                    print(terminal.describe(texts, "texts to write"), file=stdout)
                else:
                    gradings = experiment.estimate_grading(items)
                print(terminal.describe(gradings), file=stdout)
                return
            if writer:
                with terminal.progress("Writing", len(asked)) as advance:
                    items = experiment.write(asked, writer, advance)
            # A file that lacks some questions would pass for the whole sample later.
            if save_answers and items and not experiment.tally.failures:
                with replacing(save_answers) as file:
                    save_items(items, file)
            with terminal.progress("Grading", len(items)) as advance:
                experiment.grade(items, advance)
        terminal.tell_spending(runner)
        tally = experiment.tally
        if tally.questions:
            writers = ", ".join(dict.fromkeys(item.writer for item in items))
            _print(tally, subject.name, writers, compare or nearest_model(subject.name))
            if json_file:
                settings = {"seed": None if answers else seed, "temperature": temperature}
                with replacing(json_file) as file:
                    report = as_json(tally, judge=subject.name, writer=writers, **settings)
                    file.write(json.dumps(report, indent=2) + "\n")
    _check_finished(tally)


def _sources(datasets: tuple[str, ...], folder: Path | None) -> dict[str, Path | None]:
    """Each data set to run on, in the paper's order, with its file or `None` for the Hub."""
    chosen: dict[str, Path | None] = {}
    for pair in datasets:
        name, _, file = pair.partition("=")
        if name.lower() not in DATASETS:
            raise click.UsageError(f"There is no data set {name!r}: use {', '.join(DATASETS)}.")
        chosen[name.lower()] = Path(file).expanduser() if file else None
    if folder:
        files = find_files(folder)
        chosen = {name: chosen.get(name) or files.get(name) for name in chosen or files or DATASETS}
        if missing := [name for name, path in chosen.items() if path is None]:
            raise InputError(folder, None, f"there is no file named like {missing[0]}.jsonl")
    return {name: chosen.get(name) for name in DATASETS if name in chosen or not chosen}


def _saved_items(path: Path, sources: dict[str, Path | None]) -> list[Item]:
    context = click.get_current_context()
    for name in _NOT_WITH_ANSWERS:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            flag = "--" + name.replace("_", "-")
            raise click.UsageError(f"--answers holds the questions and answers: drop {flag}.")
    if any(sources.values()):
        raise click.UsageError("With --answers, --dataset takes a name and no file.")
    if items := [item for item in load_items(path) if item.dataset in sources]:
        return items
    raise InputError(path, None, f"there are no questions from {', '.join(sources)}")


def _sampled(
    sources: dict[str, Path | None], columns: dict[str, str], count: int, seed: int
) -> list[Question]:
    questions = []
    for name, path in sources.items():
        picked = sample(load(name, path, columns), count, seed)
        if len(picked) < count:
            terminal.tell(f"{name} has only {len(picked):,} questions, so all are used.")
        questions += picked
    return questions


def _print(tally: Tally, judge: str, writer: str, compare: str) -> None:
    console = terminal.console()
    console.print(
        f"Judge: {one_line(judge)}. Writer: {one_line(writer)}. Questions: {tally.questions:,}.\n"
        "The published figures are for 600 questions, 100 from each data set, with answers by "
        "GPT-4o.\n"
    )
    for part in (*tables(tally, compare), *notes(tally)):
        console.print(part)


def _check_finished(tally: Tally) -> None:
    if tally.failures:
        terminal.tell(
            f"Unfinished: a call failed for {len(tally.failures):,} of the questions, so they are "
            f"left out. Run the command again to retry them. The first error: {tally.failures[0]}"
        )
    elif not tally.questions:
        terminal.tell("Unfinished: the writer gave no usable answers. Try a stronger one.")
    else:
        return
    raise click.exceptions.Exit(terminal.UNFINISHED)
