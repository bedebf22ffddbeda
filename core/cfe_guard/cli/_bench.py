"""`cfe-guard bench`."""

import math
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from cfe_guard import _bench
from cfe_guard._bench import DATASETS, PUBLISHED, Experiment, Item, Question, Writer
from cfe_guard._files import InputError
from cfe_guard._report import one_line
from cfe_guard._tools import Stopped, Subject
from cfe_guard.cli import _options as shared
from cfe_guard.cli._judge_choice import JudgeChoice
from cfe_guard.cli._outputs import FILE, Outputs
from cfe_guard.cli._terminal import UNFINISHED, tell

# What a file of answers has settled already.
_NOT_WITH_ANSWERS = (
    *("data", "questions", "seed", "column", "save_answers"),
    *("writer", "writer_model", "writer_base_url", "writer_local"),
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
@shared.count_option("--questions", 100, "From each data set.")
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
    outputs = Outputs([answers, run.store, *sources.values()], [save_answers, json_file])
    items = _saved_items(answers, sources) if answers else []
    subject = judge.load(template="paper", temperature=temperature)
    writer = None if answers else _writer(judge, subject, temperature, writing)
    asked = _sampled(sources, columns, questions, seed) if writer else []
    with run.runner() as runner:
        experiment = Experiment(subject, runner)
        if run.dry_run:
            outputs.say("\n".join(experiment.estimate(items, asked, writer)))
            return
        if writer:
            items = experiment.write(asked, writer)
        # A file that lacks some questions would pass for the whole sample later.
        if save_answers and items and not experiment.failures:
            outputs.write(save_answers, "".join(item.model_dump_json() + "\n" for item in items))
        experiment.grade(items)
        if experiment.items:
            writers = ", ".join(dict.fromkeys(item.writer for item in items))
            if json_file:
                settings = {"seed": None if answers else seed, "temperature": temperature}
                names = {"judge": subject.name, "writer": writers}
                outputs.write_json(json_file, names | settings | experiment.figures())
            heading = (
                f"Judge: {one_line(subject.name)}. Writer: {one_line(writers)}. Questions: "
                f"{len(experiment.items):,}.\nThe published figures are for 600 questions, 100 "
                "from each data set, with answers by GPT-4o.\n"
            )
            compare = compare or _bench.nearest_model(subject.name)
            outputs.show([heading, *_bench.tables(experiment, compare)])
    if failures := experiment.failures:
        raise Stopped(f"A call failed for {len(failures):,} questions. The first: {failures[0]}")
    if not experiment.items:
        why = "The judge graded no question." if items else "The writer gave no usable answers."
        tell(f"Unfinished. {why} Try a stronger one.")
        raise click.exceptions.Exit(UNFINISHED)


def _writer(judge: JudgeChoice, subject: Subject, temperature: float, flags: Any) -> Writer:
    model, url, local = flags["writer_model"], flags["writer_base_url"], flags["writer_local"]
    if flags["writer"] and (model or url or local):
        raise click.UsageError("--writer brings its own model: drop the other --writer flags.")
    if url and (local or not model):
        raise click.UsageError("--writer-base-url needs --writer-model, and no --writer-local.")
    if flags["writer"]:
        return Writer.imported(flags["writer"], temperature, judge.version)
    if model or local:
        # Both use one key, so the writer goes where the judge does unless told otherwise.
        choice = JudgeChoice(None, model, None if local else url or judge.base_url, local)
        subject = choice.load(template="paper", temperature=temperature)
    if writer := Writer.of_judge(subject, temperature):
        return writer
    raise click.UsageError(
        "This judge can't write the answers to be graded. Name a writer with --writer, "
        "--writer-model or --writer-local, or reuse answers with --answers."
    )


def _sources(datasets: tuple[str, ...], folder: Path | None) -> dict[str, Path | None]:
    """Each data set to run on, in the paper's order, with its file or `None` for the Hub."""
    chosen: dict[str, Path | None] = {}
    for pair in datasets:
        name, _, file = pair.partition("=")
        if name.lower() not in DATASETS:
            raise click.UsageError(f"There is no data set {name!r}: use {', '.join(DATASETS)}.")
        chosen[name.lower()] = Path(file).expanduser() if file else None
    if folder:
        files = _bench.find_files(folder)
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
    if items := [item for item in _bench.load_items(path) if item.dataset in sources]:
        return items
    raise InputError(path, None, f"there are no questions from {', '.join(sources)}")


def _sampled(
    sources: dict[str, Path | None], columns: dict[str, str], count: int, seed: int
) -> list[Question]:
    questions = []
    for name, path in sources.items():
        picked = _bench.sample(_bench.load(name, path, columns), count, seed)
        if len(picked) < count:
            tell(f"{name} has only {len(picked):,} questions, so all are used.")
        questions += picked
    return questions
