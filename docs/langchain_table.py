"""Run this to write langchain-evaluators.md from the LangChain adapter's table."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from cfe_guard.langchain._known import CRITERIA, EVALUATORS, PROMPTS, Facts

PAGE = """\
# Built-in LangChain evaluators

<!-- Written by langchain_table.py from adapters/cfe_guard/langchain/known.toml. -->

What [`guard`](langchain.md) does with no options. [The decision](decision.md) explains each check.
Wherever the direction is known, a pass that raises an injection signal also gets a second opinion.

Criteria and prompts are recognised by their exact wording. One that you or a later release has
changed is [unknown](langchain.md#scales): its values stay as they are until you set `passed`.

## langchain-classic

{evaluators}

`normalize_by` divides the scores from 1 to 10. `trajectory` gets a decoy only if it is given a
reference. `context_qa` and `cot_qa` also take `counterfactual="planted_fault"`. A pairwise win that
changes on a second opinion, or that can't be read, becomes `None`: no win and no tie.

## Criteria

{criteria}

Several criteria together are known if they all run the same way. They get a decoy if one is
correctness, and no other check. Relevance gets its foreign question only where there is no
reference. The evaluators that score from 1 to 10 don't say which end a fault belongs to, so there
the faults are unknown.

An answer is as concise or as harmless against any reference, so a false one would accuse honest
answers. `counterfactual="rerun"` asks for it all the same.

## openevals prompts

The reference is `reference_outputs`.

{prompts}
"""
CHECKS = {
    "decoy": "Decoy",
    "planted_fault": "Planted fault",
    "foreign_question": "Foreign question",
}
DIRECTIONS = {"good": ("Good", "The lowest"), "bad": ("Bad", "The highest"), None: ("Unknown", "")}


def check(facts: Facts) -> str:
    if not facts.check:
        return f"None. {facts.why}" if facts.why else "By its criteria"
    return (
        CHECKS[facts.check] + ", quotation" * facts.quotable + ", as a rubric" * bool(facts.rubric)
    )


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def evaluator(facts: Facts) -> list[str]:
    places = [code([facts.keys[name]]) for name in ("prediction", "reference")]
    no_credit = "By its criteria" if facts.digests else facts.range[0] if facts.high else "`None`"
    scale = "{} to {}".format(*facts.range)
    return [code(facts.names), *places, scale, str(no_credit), check(facts)]


def grouped(entries: Mapping[str, Facts], *, with_answer: bool) -> list[list[str]]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, facts in entries.items():
        cells = (*[code([facts.answer])] * with_answer, *DIRECTIONS[facts.high], check(facts))
        groups.setdefault(cells, []).append(name)
    return [[code(names), *cells] for cells, names in groups.items()]


def page() -> str:
    shared = ["A high score", "No credit", "Check"]
    keys = ["Answer, for `invoke`", "Reference"]
    return PAGE.format(
        evaluators=table(
            ["Evaluator", *keys, "Scores", *shared[1:]], list(map(evaluator, EVALUATORS.values()))
        ),
        criteria=table(["Criterion", *shared], grouped(CRITERIA, with_answer=False)),
        prompts=table(["Prompt", "Answer", *shared], grouped(PROMPTS, with_answer=True)),
    )


if __name__ == "__main__":
    Path(__file__).with_name("langchain-evaluators.md").write_text(page(), "utf-8")
