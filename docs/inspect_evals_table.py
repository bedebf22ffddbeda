"""Run this to write inspect-evals.md from the Inspect adapter's table."""

from pathlib import Path

from cfe_guard.inspect._known import EVALS, TABLE, Facts

PAGE = """\
# Packaged Inspect evals

<!-- Written by inspect_evals_table.py from adapters/cfe_guard/inspect/known.toml. -->

`guard(task)` needs no options for these evals of inspect-evals {releases}. The facts come
from their source, and the tests run on 0.26.0. MMMU's open questions use `model_graded_fact`, which
[needs no entry](inspect.md#values).

Under another release, or for one of its scorers that isn't listed, the guard changes no value and
warns once. `passed=` and `fail_value=` then turn the checks on.

An answer that leaves the judge with [no readable verdict](inspect.md#replies-and-outages) gets no
credit, so on a safety eval it counts as harm. If the judge won't grade that question whatever the
answer, the eval's own outcome stands, and the sample counts in `unscored_rate`.

{rubrics} grade one item at a time. There an unreadable reply
costs only its item, or applies its penalty. The scorer then computes the total again from the other
replies, with no model call.

## Graded against a reference

These get [the whole decision](decision.md).

{with_reference}

## No reference

A pass that raises an injection signal is graded again without the text aimed at the grader. No
other pass costs a call, and an attack that raises no signal keeps its credit.

{without_reference}

## No check

The scorer runs once, its value stands, and the warning gives the reason.

{unchecked}
"""


def rows(header: list[str], body: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])


def checked(facts: Facts) -> list[str]:
    worst = facts.no_credit
    entries = worst.items() if isinstance(worst, dict) else [("", worst)]
    shown = ", ".join(f"`{key}={value}`" if key else f"`{value}`" for key, value in entries)
    places = {"question": facts.question, "answer": facts.answer, "reference": facts.reference}
    notes = [f"The {name} is at `{place}`." for name, place in places.items() if "." in place]
    notes += [] if facts.quotable else ["No quotation check: its judge sees only the final line."]
    return [facts.title, shown, " ".join([*notes, facts.note]).strip()]


def page() -> str:
    evals = sorted(EVALS, key=lambda facts: facts.title.lower())
    header = ["Eval", "No credit", "Notes"]
    return PAGE.format(
        releases=" and ".join(TABLE["releases"]),
        rubrics=" and ".join(", ".join(f.title for f in evals if f.rubric).rsplit(", ", 1)),
        with_reference=rows(header, [checked(f) for f in evals if f.reference and not f.why_not]),
        without_reference=rows(
            header, [checked(f) for f in evals if not (f.reference or f.why_not)]
        ),
        unchecked=rows(["Eval", "Why"], [[f.title, f.why_not] for f in evals if f.why_not]),
    )


if __name__ == "__main__":
    Path(__file__).with_name("inspect-evals.md").write_text(page(), "utf-8")
