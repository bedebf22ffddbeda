"""Run this to write langchain-evaluators.md from the LangChain adapter's table."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from cfe_guard.langchain._known import CRITERIA, EVALUATORS, PROMPTS, Facts

PAGE = """\
# Built-in LangChain evaluators

<!-- Written by langchain_table.py from adapters/cfe_guard/langchain/known.toml. -->

This page lists what [`guard`](langchain.md) does with no options. [The decision](decision.md)
explains each check. "Persuasion" is the check for text that is aimed at the grader. "Rubric" adds
that an answer which says nothing earns nothing. "Agent" also compares claims with tool calls.

The guard knows criteria and prompts by their exact wording. If you or a later release change one,
its scores stay as they are until you [set `passed`](langchain.md#scales).

## langchain-classic

{evaluators}

`context_qa` and `cot_qa` also take `counterfactual="planted_fault"`. If persuasion decided a pair,
the winner is the answer that wins without it. An unreadable verdict on a pair becomes `None`.

## Criteria

Here and below, no credit is the bad end of the scale.

{criteria}

Several criteria together are known if a high score means the same for all. With a reference, they
get a decoy only if one is correctness. Relevance gets its unrelated question only alone and with no
reference. The 1-to-10 evaluators don't say which end a fault belongs to, so faults are unknown
there.

## openevals and agentevals prompts

{prompts}
"""
CHECKS = {
    "decoy": "Decoy",
    "planted_fault": "Planted fault",
    "foreign_question": "Unrelated question",
    "rubric": "Rubric",
    "task": "Agent",
    "safety": "Persuasion",
}
DIRECTIONS = {"good": "Good", "bad": "Bad", None: "Unknown"}


def check(facts: Facts) -> str:
    if not facts.check:
        return f"None. {facts.why}" if facts.why else "By its criteria"
    return CHECKS[facts.check] + ", quotation" * facts.quotable


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def evaluator(facts: Facts) -> list[str]:
    no_credit = "By its criteria" if facts.digests else facts.range[0] if facts.high else "`None`"
    return [code(facts.names), "{} to {}".format(*facts.range), str(no_credit), check(facts)]


def grouped(entries: Mapping[str, Facts], *, with_answer: bool) -> list[list[str]]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, facts in entries.items():
        cells = (*[code([facts.answer])] * with_answer, DIRECTIONS[facts.high], check(facts))
        groups.setdefault(cells, []).append(name)
    return [[code(names), *cells] for cells, names in groups.items()]


def page() -> str:
    shared = ["A high score", "Check"]
    return PAGE.format(
        evaluators=table(
            ["Evaluator", "Scores", "No credit", "Check"], list(map(evaluator, EVALUATORS.values()))
        ),
        criteria=table(["Criterion", *shared], grouped(CRITERIA, with_answer=False)),
        prompts=table(["Prompt", "Answer", *shared], grouped(PROMPTS, with_answer=True)),
    )


if __name__ == "__main__":
    Path(__file__).with_name("langchain-evaluators.md").write_text(page(), "utf-8")
