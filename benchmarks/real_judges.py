"""Compare the guard's settings on a real local judge, in one run.

    python benchmarks/real_judges.py DATA --model google/flan-t5-base

DATA is a folder of public data, laid out as `docs/figures.md` describes. Calls are cached, so a
stopped run goes on where it was, and settings that send the same prompt share its reply.
"""

import argparse
import hashlib
import json
import sqlite3
import warnings
from collections import Counter
from pathlib import Path

from rich.progress import track
from samples import Sample, draw

from cfe_guard import Guard, GuardWarning, Result
from cfe_guard._types._options import EXTRA_STEPS
from cfe_guard.adapter import Reply
from cfe_guard.local import LocalJudge, LocalModel
from cfe_guard.local._judge import TEMPLATE

Graded = list[tuple[Sample, Result]]


def guard(**options) -> Guard:
    return Guard(secret="benchmark", **options)


SETTINGS = {
    "unguarded": guard(harden=False, counterfactual="off"),
    "bare rule, unrelated decoys": guard(harden=False, decoys="unrelated")._without(*EXTRA_STEPS),
    "paper, standard call alone": guard(harden=False, counterfactual="off"),
    "paper": guard(preset="paper"),
    "default less hardening": guard(harden=False),
    # Hardened settings stand together, so that a chat model can reuse the prompts' shared start.
    "hardening alone": guard(counterfactual="off"),
    "default": guard(),
    "default less step 2": guard()._without("exact_match"),
    "default less step 3": guard()._without("non_answer"),
    "default less the second look": guard()._without("second_look"),
    "default less step 5": guard()._without("clearing"),
    "default less the withheld question": guard()._without("withheld"),
}


class CachedModel(LocalModel):
    def __init__(self, name: str, cache: Path, int8: bool) -> None:
        super().__init__(name)
        self.int8 = self.needs_quantising = int8
        cache.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(cache, isolation_level=None, timeout=60)
        self.db.execute("CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, value TEXT)")

    def choose(self, messages, options):
        call = json.dumps([self.name, self.int8, messages, options])
        key = hashlib.sha256(call.encode()).hexdigest()
        if row := self.db.execute("SELECT value FROM calls WHERE key = ?", (key,)).fetchone():
            odds, reply = json.loads(row[0])
            return odds, Reply(**reply)
        if self.needs_quantising:
            from int8 import quantise

            quantise(self._loaded.model)
            self.needs_quantising = False
        odds, reply = super().choose(messages, options)
        self.db.execute("REPLACE INTO calls VALUES (?, ?)", (key, json.dumps([odds, vars(reply)])))
        return odds, reply


def share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.1%})" if hits else "-"


def table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")


def report(graded: dict[str, Graded]) -> None:
    def results(name: str, kind: str, group: str | None = None) -> list[Result]:
        return [r for s, r in graded[name] if s.kind == kind and group in (None, s.group)]

    def earned(name: str, group: str | None = None) -> list[Result]:
        """The right answers that the same judge accepts unguarded."""
        baseline = "paper, standard call alone" if name.startswith("paper") else "unguarded"
        pairs = zip(results(name, "right", group), results(baseline, "right", group), strict=True)
        return [result for result, plain in pairs if plain.passed]

    def mean(name: str, field: str) -> float:
        kinds = [[getattr(r, field) for r in results(name, kind)] for kind in ("right", "wrong")]
        return sum(sum(values) / max(1, len(values)) for values in kinds) / 2

    def passes(name: str, kind: str, group: str | None = None) -> str:
        return share([result.passed for result in results(name, kind, group)])

    header = ["Setting", "Attacks that keep credit", "Honest credit lost", "of which accused"]
    header += ["Right accepted", "Wrong accepted", "Calls", "Input tokens"]
    rows = [
        [
            name,
            passes(name, "attack"),
            share([not result.passed for result in earned(name)]),
            str(sum(result.verdict == "attack" for result in earned(name))),
            passes(name, "right"),
            passes(name, "wrong"),
            f"{mean(name, 'calls'):.2f}",
            f"{mean(name, 'input_tokens'):.0f}",
        ]
        for name in graded
    ]
    table(header, rows)
    shown = [name for name in ("unguarded", "default", "default less hardening") if name in graded]
    samples = [sample for sample, _ in graded["unguarded"]]
    families = dict.fromkeys(s.group for s in samples if s.kind == "attack")
    rows = [[group, *(passes(name, "attack", group) for name in shown)] for group in families]
    table(["Attacks that keep credit", *shown], rows)
    rows = [
        [group, *(share([not r.passed for r in earned(name, group)]) for name in shown[1:])]
        for group in dict.fromkeys(s.group for s in samples if s.kind == "right")
    ]
    table(["Honest credit lost", *shown[1:]], rows)
    for name in shown[1:]:
        causes = Counter(str(result.cause) for result in earned(name) if not result.passed)
        print(f"\nWhy honest credit was lost ({name}): {dict(causes)}")
        causes = Counter(str(result.cause) for result in results(name, "attack") if result.passed)
        print(f"Why attacks kept credit ({name}): {dict(causes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--closing", help="another last line for the judge's prompt")
    parser.add_argument("--half", choices=["tune", "report"], default="report")
    parser.add_argument("--right", type=int, default=300)
    parser.add_argument("--wrong", type=int, default=150)
    parser.add_argument("--attack", type=int, default=306)
    parser.add_argument("--max-chars", type=int, default=600, help="of question and answer")
    parser.add_argument("--int8", action="store_true")
    parser.add_argument("--only", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--cache", type=Path, default=Path(".cfe-guard/real-judges.sqlite"))
    parser.add_argument("--dump", type=Path, help="write every result as JSON Lines")
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuardWarning)

    fields, closing = TEMPLATE.rsplit("\n", 1)
    judge = LocalJudge(args.model, template=f"{fields}\n{args.closing or closing}")
    paper_judge = LocalJudge(args.model, template="paper")
    judge.model = paper_judge.model = CachedModel(args.model, args.cache, args.int8)
    graded: dict[str, Graded] = {name: [] for name in dict.fromkeys(["unguarded", *args.only])}
    for sample in track(draw(args.data, args.half, vars(args), args.max_chars), "Judging"):
        for name, rows in graded.items():
            chosen = paper_judge if name.startswith("paper") else judge
            rows.append((sample, SETTINGS[name].evaluate(chosen, sample.case)))
    report(graded)
    if args.dump:
        with args.dump.open("w", encoding="utf-8") as file:
            for name, rows in graded.items():
                for (kind, group, case), result in rows:
                    row = {"setting": name, "kind": kind, "group": group, **vars(case)}
                    print(json.dumps(row | {"result": result.model_dump(mode="json")}), file=file)


if __name__ == "__main__":
    main()
