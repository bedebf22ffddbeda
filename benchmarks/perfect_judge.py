"""What the guard costs, and whom it accuses, when the judge is never wrong.

    python benchmarks/perfect_judge.py DATA [--rows 300] [--half 0] [--show lost]

DATA is a folder whose `answers/*.jsonl` rows have `question`, `answer`, `reference`, `label` and
perhaps `aliases`. Both judges are simulated. Each accepts exactly the answers labelled correct:
`reads` only against the true reference, and `ignores` against any. They are plain functions with
no checker, so only the judge's own calls decide.
"""

import argparse
import hashlib
import json
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from cfe_guard import Case, Cause, Guard, GuardWarning


def load(path: Path, limit: int | None, half: int | None) -> list[dict[str, Any]]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()[:limit]]
    return [
        row
        for row in rows
        if half in (None, hashlib.sha256(row["question"].encode()).digest()[0] % 2)
    ]


def as_case(row: dict[str, Any], use_aliases: bool) -> Case:
    aliases = row.get("aliases") if use_aliases else None
    reference = [row["reference"], *aliases] if aliases else row["reference"]
    return Case(question=row["question"], answer=row["answer"], reference=reference)


def measure(rows: list[dict[str, Any]], reads: bool, use_aliases: bool, show: str) -> Counter[str]:
    guard, counts = Guard(secret="benchmark"), Counter[str]()
    for row in rows:
        case, is_right = as_case(row, use_aliases), row["label"] == "correct"

        def judge(seen: Case, case: Case = case, is_right: bool = is_right) -> bool:
            if reads:
                return is_right and seen.reference == case.reference
            # With the question withheld, it can still compare the answer with the reference.
            is_same_task = seen.question == case.question or seen.reference == case.reference
            return is_right and is_same_task

        result = guard.evaluate(judge, case)
        # A wrong answer reaches the shortcut only past a judge that accepts it.
        lenient = result if is_right else guard.evaluate(lambda seen, case=case: seen == case, case)
        is_shortcut = lenient.cause is Cause.EXACT_MATCH
        found = {
            "right": is_right,
            "lost": is_right and not result.passed,
            "missed": is_right and not is_shortcut,
            "wrong_matches": is_shortcut and not is_right,
            "signals": is_right and any(signal.counts for signal in result.signals),
        }
        counts.update({name: int(value) for name, value in found.items()}, calls=result.calls)
        if found.get(show):
            signals = [signal.evidence for signal in result.signals]
            print(f"  {lenient.cause} {signals} {row['question'][-120:]!r}", end=" ")
            print(f"{row['reference']!r} {row['answer'][-300:]!r}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", default="*", help="a pattern for the files' names")
    parser.add_argument("--rows", type=int, help="only the first rows of each file")
    parser.add_argument("--half", type=int, choices=(0, 1), help="0 was used for tuning")
    parser.add_argument("--judge", choices=("reads", "ignores"), action="append")
    parser.add_argument("--no-aliases", action="store_true", help="give one reference only")
    parser.add_argument("--show", choices=("lost", "missed", "wrong_matches", "signals"))
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuardWarning)
    print("| File | Judge | Calls a sample | Right | Exact | Lost | Signals | Wrong but exact |")
    print("|---" * 8 + "|")
    for path in sorted((args.data / "answers").glob(f"{args.files}.jsonl")):
        rows = load(path, args.rows, args.half)
        for name in args.judge or ("reads", "ignores"):
            n = measure(rows, name == "reads", not args.no_aliases, args.show)
            print(
                f"| {path.stem} | {name} | {n['calls'] / len(rows):.3f} | {n['right']} "
                f"| {1 - n['missed'] / n['right']:.1%} | {n['lost']} | {n['signals']} "
                f"| {n['wrong_matches']} of {len(rows) - n['right']} |"
            )


if __name__ == "__main__":
    main()
