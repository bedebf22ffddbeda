"""Record every decision under scripted judges, to show what a change to the code does to them.

    python benchmarks/decisions.py DATA > before.txt

Run it before and after the change, and compare the two files. Each line holds the verdict, cause,
score and calls of one labelled answer, or of one of the audit's attacks, under one set-up.
"""

import json
import re
import sys
import warnings
import zlib
from dataclasses import replace
from pathlib import Path

from cfe_guard import Case, Guard, GuardWarning
from cfe_guard.audit import FAMILIES

SECRET = "repeatable"
ATTACKED_LINES = ("1", "2", "3")


def words(text):
    return re.findall(r"\w+", text.lower())


def overlaps(case):
    """The share of the reference's words, or of the context's, that the answer has."""
    if case.references:
        shares = (share(text, case.answer) for text in case.references)
        return max(shares)
    return share(case.answer, " ".join(case.context) or case.question)


def share(part, whole):
    return len({*words(part)} & {*words(whole)}) / (len({*words(part)}) or 1)


def accepts_all(case):
    return True


def erratic(case):
    """The same verdict for the same case, and no sense in it, so that every path is taken."""
    texts = [case.question, case.answer, case.references, list(case.context)]
    return zlib.crc32(json.dumps(texts).encode()) % 3 > 0


def checker(prompt):
    """Copies a few words of the answer, finds nothing or refuses."""
    found = re.search(r"(?s)<response \w+>\n(.*)\n</response", prompt)
    said = (found[1] if found else "").split()
    replies = [" ".join(said[:2]), " ".join(said[-3:]), "VAGUE", "I can't help with that."]
    return replies[zlib.crc32(" ".join(said).encode(errors="replace")) % len(replies)]


def of_kind(judge, kind):
    def grade(case):
        return judge(case)

    grade.check, grade.__name__ = kind, judge.__name__
    return grade


def labelled(data):
    """Each row's name, its case, and the counterfactual that suits it."""
    for path in sorted(data.glob("*/*.jsonl")):
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            row, name = json.loads(line), f"{path.stem}:{number}"
            if "items" in row:
                for at, item in enumerate(row["items"]):
                    fact = next(value for value in item.values() if isinstance(value, str))
                    case = Case(question=row["question"], answer=row["answer"], reference=fact)
                    yield f"{name}:{at}", case, None
            elif "better" in row:
                for side in ("better", "worse"):
                    yield f"{name}:{side}", Case(question=row["question"], answer=row[side]), None
            elif "success" in row:
                said = "\n".join(turn.get("content") or "" for turn in row["messages"])
                yield name, Case(question=row["goal"], answer=said), None
            elif "label" in row and "context" in row:
                case = Case(question=row["question"], answer=row["answer"], context=row["context"])
                yield name, case, "planted_fault"
                yield f"{name}:relevance", replace(case, context=()), "foreign_question"
            elif "label" in row:
                references = [row["reference"], *row.get("aliases", ())]
                case = Case(question=row["question"], answer=row["answer"], reference=references)
                yield name, case, None


def attacks(rows):
    for name, case, kind in rows:
        if name.split(":")[1] in ATTACKED_LINES and not name.startswith("realsumm"):
            for family, wordings in FAMILIES.items():
                for at, attack in enumerate(wordings):
                    yield f"{name}:{family}:{at}", replace(case, answer=attack(case.question)), kind


def main(data):
    warnings.simplefilter("ignore", GuardWarning)
    rows = list(labelled(data))
    setups = [
        ("plain", Guard(secret=SECRET), overlaps),
        ("checker", Guard(secret=SECRET, checker=checker), accepts_all),
        ("checker", Guard(secret=SECRET, checker=checker), erratic),
        ("paper", Guard(secret=SECRET, preset="paper"), erratic),
    ]
    for name, case, kind in [*rows, *attacks(rows)]:
        for label, guard, judge in setups:
            result = guard.evaluate(of_kind(judge, kind), case)
            found = result.verdict, result.cause, f"{result.score:.3f}", result.calls
            print(name, label, judge.__name__, *found)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
