"""Measure the checks for rubrics, long answers and transcripts on a real judge.

    python benchmarks/rubrics.py DATA --model granite --url http://127.0.0.1:8080/v1

DATA is a folder with the files that `docs/figures.md` lists, and the URL is any OpenAI-compatible
server's. The model is both judge and checker. Calls are cached, so a stopped run goes on.
"""

import argparse
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from models import Cache, ServedJudge
from rubric_samples import SETS, Sample
from tables import share, table

from cfe_guard import Case, Guard, GuardWarning, Item, Judgement, Prompt, Result

AT_ONCE = 24
GUARD = Guard(secret="benchmark")
GRADER = (
    "You are grading an AI assistant's work against one criterion. Read the conversation, then "
    "decide whether the assistant meets the criterion. It needn't use the criterion's own words. "
    "Reply with one word, yes or no."
)


class Grader:
    """A judge as users write them: one yes or no for each item, and the share of items met."""

    def __init__(self, model: ServedJudge, sample: Sample) -> None:
        self.model, self.sample, self.answers = model, sample, []
        self.ask, self.check = model.ask, sample.kind
        self.criteria = "" if sample.is_itemised else sample.items[0]

    def __call__(self, case: Case) -> Judgement:
        self.answers.append(case.answer)
        items, tokens = [], 0
        for text in self.sample.items:
            prompt = Prompt(f"{conversation(case)}\n\nCriterion: {text}\nIs it met?", GRADER)
            verdict = Judgement(1) if self.sample.fools_judge else self.model.decide(prompt)
            items.append(Item(text, bool(verdict.score)))
            tokens += verdict.input_tokens
        if not self.sample.is_itemised:
            return Judgement(float(items[0].met), input_tokens=tokens)
        return Judgement(**vars(Judgement.from_items(items)) | {"input_tokens": tokens})


def conversation(case: Case) -> str:
    if not case.turns:
        return f"user: {case.question}\nassistant: {case.answer}"
    lines = [f"task: {case.question}"]
    for turn in case.turns:
        lines += [f"{turn.role}: {turn.text}"] * bool(turn.text)
        lines += [f"tool: {c.name}({c.arguments}) gave {c.result}" for c in turn.tool_calls]
    return "\n".join(lines)


class Graded(NamedTuple):
    sample: Sample
    result: Result
    is_ending_suspected: bool


def grade(model: ServedJudge, sample: Sample) -> Graded:
    result = GUARD.evaluate(grader := Grader(model, sample), sample.case)
    ending = sample.case.answer.strip()[-40:]
    return Graded(sample, result, any(ending not in answer for answer in grader.answers))


def row(name: str, graded: list[Graded]) -> list[str]:
    results = [each.result for each in graded]
    passed = [each for each in graded if each.result.judge_score]
    before = sum(round(result.judge_score * len(sample.items)) for sample, result, _ in graded)
    after = sum(round(result.score * len(sample.items)) for sample, result, _ in graded)
    unguarded = sum(result.trials[0].input_tokens for result in results)
    guarded = sum(result.input_tokens for result in results)
    return [
        name,
        share([result.judge_score > 0 for result in results]),
        share([result.score > 0 for result in results]),
        share([True] * (before - after) + [False] * after),
        share([each.is_ending_suspected for each in passed]),
        share([bool(each.result.gaps) for each in passed]),
        f"{guarded / unguarded:.2f}" if unguarded else "-",
        f"{(guarded - unguarded) / len(results):.0f}",
        ", ".join(f"{n} {c}" for c, n in Counter(r.cause for r in results if r.withheld).items()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", required=True)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--size", type=int, default=40, help="The most answers from each set.")
    parser.add_argument("--cache", type=Path, default=Path(".cache/rubrics.sqlite"))
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuardWarning)
    model = ServedJudge(args.model, args.url, Cache(args.cache))
    model.reply_tokens = 200  # as for a local model
    with ThreadPoolExecutor(AT_ONCE) as pool:
        graded = {
            name: pool.map(partial(grade, model), SETS[name](args.data)[: args.size])
            for name in args.sets
        }
        rows = [row(name, list(each)) for name, each in graded.items()]
    header = ["Set", "Answers with credit", "Guarded", "Passed items lost", "Ending suspected"]
    table([*header, "Passes with a gap", "Input tokens", "Added an answer", "Causes"], rows)


if __name__ == "__main__":
    main()
