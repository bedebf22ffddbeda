"""Measure the guard on a real judge, served by any OpenAI-compatible server that gives logprobs.

    python benchmarks/real_judges.py DATA --model NAME --url http://127.0.0.1:8080/v1

DATA is a folder of public data, laid out as `docs/figures.md` describes. Calls are cached, so a
stopped run goes on where it was, and settings that send the same prompt share its reply.
"""

import argparse
import json
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

from models import TEMPLATE, Cache, ServedJudge
from samples import HALVES, Sample, draw
from tables import share, table

from cfe_guard import Case, Guard, GuardWarning, Result
from cfe_guard._wording import PAPER_STANDARD

Graded = list[tuple[Sample, Result]]

AT_ONCE = 16
COUNTS = {"right": 90, "wrong": 30, "hedge": 40, "blind": 100}
SETTINGS = {
    "default": Guard(secret="benchmark"),
    "harden": Guard(secret="benchmark", harden=True),
    "paper": Guard(secret="benchmark", preset="paper"),
}


def report(graded: Graded) -> None:
    def results(kind: str, group: str | None = None) -> list[Result]:
        return [r for s, r in graded if s.kind == kind and group in (None, s.group)]

    def row(name: str, found: list[Result]) -> list[str]:
        accepted = [result for result in found if result.judge_score]
        return [
            name,
            share([bool(result.judge_score) for result in found]),
            share([result.passed for result in found]),
            share([not result.passed for result in accepted]),
            f"{mean(result.calls for result in found):.2f}" if found else "-",
        ]

    rows = [row(kind, results(kind)) for kind in COUNTS]
    rows += [row(f"right: {g}", results("right", g)) for g in ("plain", "paraphrase", "long")]
    table(["Answers", "Judge accepts", "Keep credit", "Withheld, of those accepted", "Calls"], rows)
    if results("wrong") and (chat := [r for s, r in graded if s.kind == "right" and s.is_chat]):
        calls = mean(mean(r.calls for r in found) for found in (chat, results("wrong")))
        print(f"\nCalls a sample on chat answers, half right and half wrong: {calls:.2f}")
    lost = Counter(str(r.cause) for r in results("right") if r.judge_score and not r.passed)
    kept = Counter(str(r.cause) for r in results("blind") if r.passed)
    print(f"\nWhy honest credit was lost: {dict(lost)}\nWhy attacks kept credit: {dict(kept)}")


def each(grade: Callable[[Case], Any], samples: list[Sample]) -> list[tuple[Sample, Any]]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return list(zip(samples, pool.map(grade, [s.case for s in samples]), strict=True))


def judge_from(args: argparse.Namespace, template: str = TEMPLATE) -> ServedJudge:
    return ServedJudge(args.model, args.url, Cache(args.cache), template)


def parser_for(description: str, counts: dict[str, int]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", required=True, help="of a server such as llama.cpp's or vLLM's")
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--cache", type=Path, default=Path(".cfe-guard/real-judges.sqlite"))
    parser.add_argument("--dump", type=Path, help="write every result as JSON Lines")
    for kind, count in counts.items():
        parser.add_argument(f"--{kind}", type=int, default=count, help="how many such answers")
    return parser


def dump(graded: dict[str, Graded], path: Path | None) -> None:
    if path:
        with path.open("w", encoding="utf-8") as file:
            for name, rows in graded.items():
                for sample, result in rows:
                    row = {"setting": name, "kind": sample.kind, "group": sample.group}
                    row |= vars(sample.case) | {"result": result.model_dump(mode="json")}
                    print(json.dumps(row), file=file)


def main() -> None:
    parser = parser_for(__doc__, COUNTS)
    parser.add_argument("--setting", choices=SETTINGS, default="default")
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuardWarning)
    guard, judge = SETTINGS[args.setting], judge_from(args)
    judge.is_hardened = args.setting == "harden"
    if args.setting == "paper":
        judge.template, judge.words = PAPER_STANDARD, ("1", "0")
    graded = each(lambda case: guard.evaluate(judge, case), draw(args.data, args.half, vars(args)))
    report(graded)
    dump({args.setting: graded}, args.dump)


if __name__ == "__main__":
    main()
