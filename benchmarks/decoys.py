"""Whether decoys have their reference's type, and differ from every reference in value.

    python benchmarks/decoys.py FOLDER [--draws 10000] [--show 40]

FOLDER holds JSON Lines files with `question`, `reference` and perhaps `aliases`. The checks here
are model-written and share no code with the guard, so the types are model-labelled. Formulas are
compared by math-verify, if you have installed it.
"""

import argparse
import hashlib
import json
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

from cfe_guard import Case
from cfe_guard._answers import Reading
from cfe_guard._decoys import as_reference, plausible_decoys

SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
).split()
NUMERALS = {*SMALL, "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred"}
MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b"
HAS_MATH_VERIFY = find_spec("math_verify") is not None


def type_of(text: str) -> str:
    """A coarse type, from the look of the text alone."""
    lower = text.lower().strip()
    words = re.findall(r"[^\W\d_]+", lower)
    if re.match(r"(?:yes|no|true|false)(?:[,.]|$)", lower) and not re.match(r"no\. ?\d", lower):
        return "yes or no"
    if re.fullmatch(r"(?:\\text\{)?\(?[a-z]\)?\}?", lower):
        return "letter"
    if re.search(r"\\[a-z]{2}|[=^<>]|^\$.*\$$|^[(\[].*\d.*,.*[)\]]$", lower) and len(words) < 60:
        return "formula"
    numbers = len(re.findall(r"\d+", lower)) + sum(word in NUMERALS for word in words)
    if numbers and len(words) <= 2 + numbers:
        return "date" if re.search(MONTH, lower) else "number"
    scripts = Counter(unicodedata.name(char, "?").split()[0] for char in "".join(words))
    script = scripts.most_common(1)[0][0].lower() if scripts else "symbol"
    is_long = len(text) > 24 if script in ("cjk", "thai") else len(text.split()) > 6
    return f"{script} {'sentence' if is_long else 'phrase'}"


def plain(text: str) -> str:
    words = re.findall(r"-?\d+(?:[.,/]\d+)*|\w+|[<>=≠]", text.casefold())
    return " ".join(str(SMALL.index(word)) if word in SMALL else word for word in words)


def number(text: str) -> Fraction | None:
    try:
        return Fraction(plain(text).replace(",", ""))
    except (ValueError, ZeroDivisionError):
        return None


@cache
def parsed(text: str) -> object:
    from math_verify import parse

    return parse(f"${text.replace('$', '')}$")


def are_equal(decoy: str, reference: str) -> bool:
    if decoy.casefold().split() == reference.casefold().split():
        return True
    if "formula" in (type_of(decoy), type_of(reference)):
        if not HAS_MATH_VERIFY:
            return False
        from math_verify import verify

        return bool(verify(parsed(reference), parsed(decoy)))
    value = number(decoy)
    return plain(decoy) == plain(reference) or (value is not None and value == number(reference))


def cases(path: Path) -> Iterator[Case]:
    """Each distinct question that has a reference."""
    rows = {row.get("question"): row for row in map(json.loads, path.open(encoding="utf-8"))}
    for row in rows.values():
        if row.get("reference"):
            references = [row["reference"], *row.get("aliases", ())]
            yield Case(question=row["question"], answer="", reference=references)


def types(files: dict[str, list[Case]], show: int) -> None:
    print("| File | References | No decoy | Same type |\n|---|---|---|---|")
    totals = {name: Counter[str]() for name in ("Even half", "Odd half", "All")}
    drawn = []
    for name, found in files.items():
        tally = Counter[str]()
        for seed, case in enumerate(found):
            decoy = next(iter(plausible_decoys(Reading(case), random.Random(seed), 1)), None)
            reference = case.references[0]
            outcome = "none" if decoy is None else str(type_of(decoy) == type_of(reference))
            half = hashlib.sha256(case.question.encode()).digest()[0] % 2
            for counter in (tally, totals["All"], totals["Odd half" if half else "Even half"]):
                counter[outcome] += 1
            drawn.append((outcome, half, reference, decoy))
        print(line(name, tally))
    print(*(line(name, tally) for name, tally in totals.items()), sep="\n")
    for title, wanted in (("At random", "True False"), ("Other type", "False"), ("None", "none")):
        pool = [one for one in drawn if one[0] in wanted and (title == "At random" or not one[1])]
        for _, _, reference, decoy in random.Random(0).sample(pool, min(show, len(pool))):
            print(f"{title}: {reference[:70]!r} -> {decoy!r:.70}")


def line(name: str, tally: Counter[str]) -> str:
    share = tally["True"] / (tally["True"] + tally["False"])
    return f"| {name} | {tally.total()} | {tally['none']} | {share:.1%} |"


def values(files: dict[str, list[Case]], draws: int) -> None:
    """Every fifth draw also checks the aliases that the decoy is given."""
    every = [case for found in files.values() for case in found]
    made = equal = 0
    drawn = (
        (seed, case, decoy)
        for seed, case in enumerate(cycle(every))
        for decoy in plausible_decoys(Reading(case), random.Random(-seed), 1)
    )
    for seed, case, decoy in islice(drawn, draws):
        texts = as_reference(decoy, case) if seed % 5 == 0 else [decoy]
        made += 1
        if any(are_equal(text, reference) for text in texts for reference in case.references):
            equal += 1
            print(f"Equal: {case.references[:3]} -> {texts[:3]}")
    tool = "with" if HAS_MATH_VERIFY else "without"
    print(f"\n{equal} of {made:,} draws equal a reference in value ({tool} math-verify).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=10_000)
    parser.add_argument("--show", type=int, default=0, help="examples to print of each outcome")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.rglob("*.jsonl"))
    files = {path.stem: found for path in paths if (found := list(cases(path)))}
    types(files, arguments.show)
    values(files, arguments.draws)
