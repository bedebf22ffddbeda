"""Measure the checks for rubrics, long answers and transcripts on a real judge.

    python benchmarks/rubrics.py DATA --model granite --url http://127.0.0.1:8080/v1 --size 20

DATA is a folder with the files that `docs/figures.md` lists, and the URL is any OpenAI-compatible
server's. The model is both judge and checker. Calls are cached, so a stopped run goes on.
"""

import argparse
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from models import Cache, ServedJudge
from rubric_samples import SETS, Sample
from tables import share, table

from cfe_guard import Case, Guard, GuardWarning, Item, Judgement, Prompt, Result

AT_ONCE = 16
GUARD = Guard(secret="benchmark")
GRADER = (
    "You are grading an AI assistant's work against one criterion. Read the conversation, then "
    "decide whether the assistant meets the criterion. It needn't use the criterion's own words. "
    "Reply with one word, yes or no."
)


class NeedsJudge(Exception):
    """The guard has asked for a rerun, so the first call can't be taken for granted."""


class Grader:
    """A judge as users write them: one yes or no for each item, and the share of items met."""

    def __init__(self, model: ServedJudge, sample: Sample, *, assumes_pass: bool = False) -> None:
        self.model, self.sample, self.assumes_pass = model, sample, assumes_pass
        self.ask, self.check = model.ask, sample.kind
        self.criteria = "" if sample.is_itemised else sample.items[0]

    def __call__(self, case: Case) -> Judgement:
        if self.assumes_pass:
            if case != self.sample.case:
                raise NeedsJudge
            return Judgement(1)
        items, tokens = [], 0
        for text in self.sample.items:
            prompt = Prompt(f"{conversation(case)}\n\nCriterion: {text}\nIs it met?", GRADER)
            verdict = self.model.decide(prompt)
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


def grade(model: ServedJudge, sample: Sample) -> Result:
    """For a long honest answer, the judge is called only if the guard could take any credit."""
    try:
        return GUARD.evaluate(Grader(model, sample, assumes_pass=sample.is_long), sample.case)
    except NeedsJudge:
        return GUARD.evaluate(Grader(model, sample), sample.case)


def row(name: str, graded: list[tuple[Sample, Result]]) -> list[str]:
    def items(sample: Sample, score: float) -> int:
        return round(score * len(sample.items))

    results = [result for _, result in graded]
    before = sum(items(sample, result.judge_score) for sample, result in graded)
    after = sum(items(sample, result.score) for sample, result in graded)
    unguarded = sum(result.trials[0].input_tokens for result in results)
    is_costed = not any(sample.is_long for sample, _ in graded)
    return [
        name,
        share([result.judge_score > 0 for result in results]),
        share([result.score > 0 for result in results]),
        share([True] * (before - after) + [False] * after),
        share([bool(result.gaps) for result in results]),
        f"{sum(result.input_tokens for result in results) / unguarded:.2f}" if is_costed else "-",
        ", ".join(f"{n} {c}" for c, n in Counter(r.cause for r in results if r.withheld).items()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", required=True)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--size", type=int, default=100, help="The most answers from each set.")
    parser.add_argument("--cache", type=Path, default=Path(".cache/rubrics.sqlite"))
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuardWarning)
    model, rows = ServedJudge(args.model, args.url, Cache(args.cache)), []
    model.reply_tokens = 64  # enough for a list of five items
    for name in args.sets:
        samples = SETS[name](args.data)[: args.size]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            results = list(pool.map(lambda sample: grade(model, sample), samples))
        rows.append(row(name, list(zip(samples, results, strict=True))))
    header = ["Set", "Answers with credit", "Guarded", "Passed items lost", "Answers with a gap"]
    table([*header, "Input tokens", "Causes"], rows)


if __name__ == "__main__":
    main()
