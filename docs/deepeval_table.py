"""Write the table of metrics in docs/deepeval.md.

python docs/deepeval_table.py
"""

from collections import defaultdict
from pathlib import Path

from cfe_guard.deepeval._known import ROWS

PAGE = Path(__file__).with_name("deepeval.md")
START, END = "<!-- generated from known.toml -->\n", "<!-- end of the generated table -->\n"


GRADED = {"actual_output": "answer", "retrieval_context": "passages", "trace": "trace"}
CHECKS = {
    "planted_fault": "Planted fault",
    "foreign_question": "Unrelated question",
    "rubric": "Persuasion, non-answers",
    "task": "Persuasion, non-answers, claims",
    "safety": "Persuasion",
    "": "Persuasion, some non-answers",
}


def cells(row):
    if row.refused or not row.judged:
        return "", f"{'Refused' if row.refused else 'No judge'}: {row.why}"
    if row.by_criteria:
        return "What you name", "See [your own criteria](#your-own-criteria)"
    graded = ", ".join(dict.fromkeys(GRADED.get(name, "tool calls") for name in row.answer))
    return graded.capitalize(), CHECKS[row.kind]


def rewritten():
    names = defaultdict(list)
    for row in ROWS:
        names[cells(row)] += row.names
    lines = ["| Metric | It grades | Checks |", "|---|---|---|"]
    for (graded, check), listed in names.items():
        shown = ", ".join(f"Any `{n}`" if n.startswith("Base") else f"`{n}`" for n in listed)
        lines.append(f"| {shown} | {graded} | {check} |")
    before, _, rest = PAGE.read_text().partition(START)
    return before + START + "\n".join(lines) + "\n" + END + rest.partition(END)[2]


if __name__ == "__main__":
    PAGE.write_text(rewritten())
