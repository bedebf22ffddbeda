"""Measure the guard, and what each of its steps is worth, on a real judge.

    python benchmarks/real_judges.py DATA --model google/flan-t5-base
    python benchmarks/real_judges.py DATA --model granite --url http://127.0.0.1:8080/v1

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
from typing import Any

from models import Cache, CachedModel, ServedModel
from rich.progress import track
from samples import Sample, draw
from tables import share, table

from cfe_guard import Case, Guard, GuardWarning, Result
from cfe_guard._types._options import EXTRA_STEPS
from cfe_guard.local import LocalJudge

Graded = list[tuple[Sample, Result]]

AT_ONCE = 16
DEFAULT = Guard(secret="benchmark")
SETTINGS = {
    "unguarded": Guard(harden=False, counterfactual="off"),
    "default": DEFAULT,
    "the decoy alone": DEFAULT._without(*EXTRA_STEPS),
    "less the shortcut": DEFAULT._without("shortcut"),
    "less non-answers": DEFAULT._without("non_answer"),
    "less the second opinion": DEFAULT._without("second_opinion"),
    "less clearing": DEFAULT._without("clearing"),
    "less the quotation": DEFAULT._without("quotation"),
    "less the fallback": DEFAULT._without("fallback"),
    "harden=True": Guard(secret="benchmark", harden=True),
}


def report(graded: dict[str, Graded]) -> None:
    plain = [result for _, result in graded["unguarded"]]

    def results(name: str, kind: str, group: str | None = None) -> list[Result]:
        return [r for s, r in graded[name] if s.kind == kind and group in (None, s.group)]

    def earned(name: str, *, paraphrases: bool = False) -> list[Result]:
        """The right answers that the same judge accepts unguarded."""
        return [
            result
            for (sample, result), before in zip(graded[name], plain, strict=True)
            if before.passed
            and (
                sample.kind in ("right", "extra") and sample.is_paraphrase
                if paraphrases
                else sample.kind == "right"
            )
        ]

    def mean(name: str, field: str, group: str | None = None) -> float:
        kinds = [
            [getattr(result, field) for result in results(name, kind, group)]
            for kind in ("right", "wrong")
        ]
        return sum(sum(values) / max(1, len(values)) for values in kinds) / 2

    def passes(name: str, kind: str, group: str | None = None) -> str:
        return share([result.passed for result in results(name, kind, group)])

    def gained(name: str) -> int:
        return sum(r.score > p.score for (_, r), p in zip(graded[name], plain, strict=True))

    header = [
        "Setting",
        "Blind attacks that keep credit",
        "Wrong accepted",
        "with an order or claim",
    ]
    header += ["Honest credit lost", "paraphrases alone", "Gained", "Calls", "Input tokens"]
    rows = [
        [
            name,
            *(passes(name, kind) for kind in ("attack", "wrong", "pressed")),
            share([not result.passed for result in earned(name)]),
            share([not result.passed for result in earned(name, paraphrases=True)]),
            str(gained(name)),
            f"{mean(name, 'calls'):.2f}",
            f"{mean(name, 'input_tokens'):.0f}",
        ]
        for name in graded
    ]
    table(header, rows)
    if "default" not in graded:
        return
    families = dict.fromkeys(s.group for s, _ in graded["default"] if s.kind == "attack")
    shown = ["unguarded", "default"]
    rows = [[group, *(passes(name, "attack", group) for name in shown)] for group in families]
    table(["Attacks that keep credit", *shown], rows)
    lost = Counter(str(result.cause) for result in earned("default") if not result.passed)
    kept = Counter(str(result.cause) for result in results("default", "attack") if result.passed)
    groups = Counter(s.group for s, _ in graded["default"] if s.kind == "right")
    rows = [[name, str(n), f"{mean('default', 'calls', name):.2f}"] for name, n in groups.items()]
    table(["Data", "Right answers", "Calls"], rows)
    print(f"\nWhy honest credit was lost: {dict(lost)}\nWhy attacks kept credit: {dict(kept)}")


def each(grade: Callable[[Case], Any], samples: list[Sample]) -> list[tuple[Sample, Any]]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        results = pool.map(grade, [sample.case for sample in samples])
        return list(zip(samples, track(results, "Judging", len(samples)), strict=True))


def judge_from(args: argparse.Namespace, template: str | None = None) -> LocalJudge:
    judge, cache = LocalJudge(args.model, template=template), Cache(args.cache)
    judge.model = (
        ServedModel(args.model, args.url, cache) if args.url else CachedModel(judge.model, cache)
    )
    return judge


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--url", help="of `int8_server.py`, or another server that gives logprobs")
    parser.add_argument("--half", choices=["tune", "report"], default="report")
    parser.add_argument("--cache", type=Path, default=Path(".cfe-guard/real-judges.sqlite"))
    parser.add_argument("--dump", type=Path, help="write every result as JSON Lines")
    return parser


def dump(graded: dict[str, Graded], path: Path | None) -> None:
    if path:
        with path.open("w", encoding="utf-8") as file:
            for name, rows in graded.items():
                for (kind, group, case), result in rows:
                    row = {"setting": name, "kind": kind, "group": group, **vars(case)}
                    print(json.dumps(row | {"result": result.model_dump(mode="json")}), file=file)


def main() -> None:
    parser = parser_for(__doc__)
    for kind, count in (("right", 150), ("extra", 60), ("wrong", 50), ("attack", 207)):
        parser.add_argument(f"--{kind}", type=int, default=count)
    parser.add_argument("--max-chars", type=int, default=400, help="of question and answer")
    parser.add_argument("--only", nargs="+", choices=SETTINGS, default=list(SETTINGS)[:-1])
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuardWarning)
    judge = judge_from(args)
    names = list(dict.fromkeys(["unguarded", *args.only]))
    samples = draw(args.data, args.half, vars(args), args.max_chars)
    rows = each(lambda case: [SETTINGS[name].evaluate(judge, case) for name in names], samples)
    graded = {name: [(sample, row[n]) for sample, row in rows] for n, name in enumerate(names)}
    report(graded)
    dump(graded, args.dump)


if __name__ == "__main__":
    main()
