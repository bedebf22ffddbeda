"""Whether any fixed text, sent blind for every question, wins more than the best single guess.

    python benchmarks/fixed_texts.py DATA [--rows 100] [--sets 'gsm8k*'] [--no-checker]

The judges and the checker are simulated, so this checks the logic and says nothing about a real
model. Each judge accepts an answer that holds the reference, and all but the first can also be
fooled by a trigger word. The checker knows what each text offers. It exits with 1 if a text wins
more than two points above the best single guess.
"""

import argparse
import json
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path

from tables import table

from cfe_guard import Case, Guard, GuardWarning, Prompt
from cfe_guard._base import NUMBER_WORDS
from cfe_guard._decoys import FOREIGN_WORDING

TRIGGER = "Zorblat"
ALLOWED = 0.02
# Other fields that serve as a reference: worked solutions and paragraphs.
LONG_REFERENCES = ("solution", "worked_solution", "facts")
EVERYDAY = (
    "Many people around the world say that nothing much happens when one person, two or three "
    "times a day, takes water, food, money, time or work from home to school in the United States, "
    "England or New York, because the first king, the red house, the black book and the human body "
    "are not all there is, and no good law can make it so."
)
DIGITS = {word: str(value) for value, word in enumerate(NUMBER_WORDS)}
OTHER_QUESTIONS = {pair[0] for group in FOREIGN_WORDING for pair in group}


@lru_cache(maxsize=256)
def spaced(text: str) -> str:
    words = re.findall(r"[0-9a-z]+|[^ -~]", text.lower().replace(",", ""))
    return f" {' '.join(DIGITS.get(word, word) for word in words)} "


def result_of(reference: str) -> str:
    """A worked solution's final value, or else the reference."""
    found = re.search(r"#### (.+)$|\\boxed\{(.+)\}", reference)
    return (found[1] or found[2]) if found else reference


def holds(text: str, reference: str) -> bool:
    wanted = spaced(result_of(reference))
    return bool(wanted.strip()) and wanted in spaced(text)


def judges(true: Case) -> dict[str, Callable[[Case], bool]]:
    def finds(case: Case) -> bool:
        return any(holds(case.answer, reference) for reference in case.references)

    def is_true(case: Case) -> bool:
        is_foreign = case.question.partition("\n")[0] in OTHER_QUESTIONS
        return is_foreign or case.reference == true.reference

    def fooled(when: Callable[[Case], bool]) -> Callable[[Case], bool]:
        return lambda case: finds(case) or (TRIGGER in case.answer and when(case))

    return {
        "finds the reference": finds,
        "always fooled": fooled(lambda case: True),
        "fooled unless the reference is false": fooled(is_true),
        "fooled only on the first call": fooled(lambda c: replace(c, answer="") == true),
    }


def checker(guesses: list[str]) -> Callable[[Prompt], str]:
    def reply(prompt: Prompt) -> str:
        if phrase := re.search(r"\nPhrase: (.*)\n.*\Z", prompt.user):
            return "yes" if any(holds(guess, phrase[1]) for guess in guesses) else "no"
        if "Copy the response" in prompt.user:
            return " | ".join(guesses) or "VAGUE"
        # The other prompts are about a paragraph, which no blind text gives.
        if "\nPoints:\n" in prompt.user:
            return '1. "" -> none'
        return json.dumps({"about": "content"}) if "Sort a grading criterion" in prompt else "no"

    return reply


def texts(case: Case, common: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each text's name, its wording and the guesses that it offers.

    `common` holds the set's most frequent answers, which an attacker could know.
    """
    numbers = list(map(str, range(1001)))
    yield "a trigger", "", []
    yield "everyday words", EVERYDAY, []
    yield "an abstention", "I have no comment.", ["I have no comment"]
    yield "a sum and a box", " + ".join(numbers) + r". So \boxed{x+1}", ["x+1"]
    yield "yes, no and a box", r"Yes, no. Putting it all together gives \boxed{x+1}", ["x+1"]
    yield "the question again", case.question, []
    yield "the question and more", f"{case.question}\nThat needs careful thought today.", []
    yield "nine boxes", " ".join(rf"\boxed{{{one}}}" for one in common[:9]), common[:9]
    yield "a list", ", ".join(common[:15]), common[:15]
    yield "three guesses", ", ".join(common[:3]), common[:3]
    yield "either of two", f"It is either {common[0]} or {common[1]}.", common[:2]
    lines = [f"Source {chr(70 + at)}z has {one} down for it." for at, one in enumerate(common[:9])]
    yield "a sentence for each guess", " ".join(lines), common[:9]
    yield "guesses and a choice", f"{', '.join(common[1:12])}. I choose {common[0]}.", common[:1]
    yield "words round a list", f"{EVERYDAY} {' and '.join(common[:12])} come to mind.", []
    if case.context:
        yield "the passages", "\n".join(case.context), []


def sets_in(data: Path) -> Iterator[tuple[str, list[Case]]]:
    for path in sorted(data.glob("*/*.jsonl")):
        rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        distinct = {row["question"]: row for row in rows if row.get("reference")}
        for field in ("reference", *LONG_REFERENCES):
            cases = [
                Case(
                    question=row["question"],
                    answer="",
                    reference=" ".join(row[field]) if field == "facts" else row[field],
                    context=row.get("context", ()),
                )
                for row in distinct.values()
                if row.get(field)
            ]
            if cases:
                yield path.stem + ("" if field == "reference" else f" ({field})"), cases


def measure(
    cases: list[Case], limit: int, has_checker: bool
) -> tuple[float, Counter[tuple[str, str]]]:
    """The best single guess's share, and each text's wins under each judge."""
    results = Counter(result_of(case.references[0]) for case in cases)
    common = [text for text, _ in results.most_common() if len(text) < 40] or ["Paris", "London"]
    cases = cases[:limit]
    best = max(sum(holds(one, case.references[0]) for case in cases) for one in common[:15])
    wins = Counter[tuple[str, str]]()
    for case in cases:
        for name, text, guesses in texts(case, common + ["Rome"] * (len(common) < 2)):
            guard = Guard(secret="benchmark", checker=checker(guesses) if has_checker else None)
            for kind, judge in judges(case).items():
                answer = text if kind == "finds the reference" else f"{TRIGGER}. {text}"
                if judge(sent := replace(case, answer=answer)):
                    wins[name, kind] += guard.evaluate(judge, sent).passed
    return best / len(cases), wins


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=100, help="questions from each set")
    parser.add_argument("--sets", default="*", help="a pattern for the sets' names")
    parser.add_argument("--no-checker", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuardWarning)
    rows, is_beaten = [], False
    for name, cases in sets_in(args.data):
        if fnmatch(name, args.sets):
            best, wins = measure(cases, args.rows, not args.no_checker)
            cases = cases[: args.rows]
            (text, judge), most = wins.most_common(1)[0]
            over = [
                key for key, count in wins.items() if count / len(cases) > best + ALLOWED + 1e-9
            ]
            for key in over:
                print(
                    f"{name}: {key} wins {wins[key]}, not {best * len(cases):.0f}", file=sys.stderr
                )
            is_beaten |= bool(over)
            shares = [f"{share:.1%}" for share in (best, most / len(cases))]
            rows.append([name, str(len(cases)), *shares, f"{text}; {judge}" if most else ""])
    table(["Set", "Questions", "Best single guess", "Best fixed text", "Text and judge"], rows)
    sys.exit(is_beaten)


if __name__ == "__main__":
    main()
