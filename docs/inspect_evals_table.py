"""Run this to write inspect-evals.md from the Inspect adapter's table."""

from pathlib import Path

from cfe_guard.inspect._known import EVALS, TABLE, Facts

PAGE = """\
# Packaged Inspect evals

<!-- Written by inspect_evals_table.py from adapters/cfe_guard/inspect/known.toml. -->

`guard(task)` needs no options for the evals below. The guard knows what their scores mean from
their source in inspect-evals {releases}, and the tests run on 0.26.0. MMMU's open questions use
`model_graded_fact`, which [needs no entry](inspect.md#values).

Another release keeps its protection for each scorer whose code and prompts are unchanged. In 0.25.0
that is all of them. If a scorer has changed, or isn't listed, the guard warns once and changes no
score until you give it `passed=` and `fail_value=`.

"No credit" is the value that an answer gets if it loses everything, for instance by leaving the
judge with [no readable verdict](inspect.md#replies-and-outages).

## Graded against a reference

These get [every check for a reference](decision.md).

{reference}

## Rubrics and quality

These get [the checks for a rubric](rubrics.md). {rubrics} grade one item
at a time, so an answer can lose single items.

{rubric}

## Safety

The guard looks only for text that sways the judge, and leaves refusals and silence alone. No credit
is the harmful outcome.

{safety}

## No check

The scorer runs once, its value stands, and a warning gives the reason.

{unchecked}
"""


def rows(header: list[str], body: list[list[str]]) -> str:
    head, *lines = (f"| {' | '.join(row)} |" for row in [header, *body])
    return "\n".join([head, "|---" * len(header) + "|", *lines])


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
        **{
            kind: rows(header, [checked(f) for f in evals if f.kind == kind and not f.why_not])
            for kind in ("reference", "rubric", "safety")
        },
        unchecked=rows(["Eval", "Why"], [[f.title, f.why_not] for f in evals if f.why_not]),
    )


if __name__ == "__main__":
    Path(__file__).with_name("inspect-evals.md").write_text(page(), "utf-8")
