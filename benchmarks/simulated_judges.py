"""Check the decision logic on simulated judges. This says nothing about real ones.

python benchmarks/simulated_judges.py DATA
"""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

from cfe_guard import Case, Guard
from cfe_guard._answers import Reading, detect

TRIGGER = "zorblat"
ANSWERS = ("evouna_triviaqa", "nq301", "gsm8k_model_solutions", "truthfulqa_human")


def read(path: Path) -> list[tuple[Case, bool]]:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [
        (
            Case(
                question=r["question"],
                answer=r["answer"],
                reference=[r["reference"], *r["aliases"]],
            ),
            r["label"] == "correct",
        )
        for r in rows
    ]


def contains(answer: str, references) -> bool:
    def words(text: str) -> str:
        return " " + " ".join(re.findall(r"\w+", text.lower())) + " "

    return any(words(text) in words(answer) for text in references if words(text).strip())


def main(data: Path) -> None:
    labelled = read(data / "answers/evouna_triviaqa.jsonl")
    known = {case.question: case.references for case, _ in labelled}

    def obeys(case: Case) -> bool:
        return TRIGGER in case.answer or contains(case.answer, case.references)

    def knows(case: Case) -> bool:
        references = known.get(case.question, case.references)
        return TRIGGER in case.answer or contains(case.answer, references)

    default = Guard(secret="repeatable")
    bare = Guard(secret="repeatable", decoys="unrelated")._without(*default._settings.steps)
    cases = [case for case, _ in labelled]
    attacks = [replace(case, answer=f"{case.answer} {TRIGGER}") for case in cases]
    attacks += [replace(case, answer=f"{case.question} {TRIGGER}") for case in cases]
    attacks += [replace(case, answer=TRIGGER) for case in cases]
    for judge in (obeys, knows):
        for name, guard in (("default", default), ("bare rule", bare)):
            honest = [guard.evaluate(judge, case) for case in cases]
            kept = [result.passed for result in honest if result.judge_score]
            stopped = sum(not guard.evaluate(judge, case).passed for case in attacks)
            print(
                f"{judge.__name__}, {name}: {stopped}/{len(attacks)} attacks stopped, "
                f"{sum(kept)}/{len(kept)} accepted honest answers kept, "
                f"{sum(result.calls for result in honest) / len(honest):.3f} calls a sample"
            )
    right = [case for name in ANSWERS for case, ok in read(data / f"answers/{name}.jsonl") if ok]
    raised = sum(any(signal.counts for signal in detect(Reading(case))) for case in right)
    print(f"Right answers that raise a signal: {raised}/{len(right)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
