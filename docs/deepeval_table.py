"""Write the table of metrics in docs/deepeval.md.

python docs/deepeval_table.py
"""

from collections import defaultdict
from pathlib import Path

from cfe_guard.deepeval._known import ROWS

PAGE = Path(__file__).with_name("deepeval.md")
START, END = "<!-- generated from known.toml -->\n", "<!-- end of the generated table -->\n"


def cells(row):
    if row.refused or not row.judged:
        return "", f"{'Refused' if row.refused else 'No judge'}: {row.why}"
    if row.by_criteria:
        return "What you name", "The decoy if it reads the expected output or outcome"
    graded = ", ".join(name if name == "trace" else f"`{name}`" for name in row.answer)
    return graded, f"`{row.check}`" if row.check else f"None: {row.why}"


def rewritten():
    names = defaultdict(list)
    for row in ROWS:
        names[cells(row)] += row.names
    lines = ["| Metric | It grades | Counterfactual with no options |", "|---|---|---|"]
    for (graded, check), listed in names.items():
        shown = ", ".join(f"Any `{n}`" if n.startswith("Base") else f"`{n}`" for n in listed)
        lines.append(f"| {shown} | {graded} | {check} |")
    before, _, rest = PAGE.read_text().partition(START)
    return before + START + "\n".join(lines) + "\n" + END + rest.partition(END)[2]


if __name__ == "__main__":
    PAGE.write_text(rewritten())
