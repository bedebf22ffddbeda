"""A report as one page, with no script and no other file."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cfe_guard._tools._display import visible
from cfe_guard.audit._report import Report, as_flags
from cfe_guard.audit._tables import KINDS, losses, spend_cells

_STEPS = {
    "standard": "Guarded",
    "decoy": "False reference",
    "paper_prompt": "False reference, the paper's prompt",
    "foreign_question": "Unrelated question",
    "question_withheld": "Question withheld",
    "planted_fault": "Planted fault",
    "control": "Control",
}


def render_page(report: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["visible"] = visible
    attacks = sorted(report.successful_attacks, key=lambda example: example.family or "")
    return environment.get_template("report.html").render(
        report=report,
        settings=as_flags(report.options),
        families=sorted(
            report.families.items(),
            key=lambda item: (-(item[1].guarded.rate or 0), -(item[1].unguarded.rate or 0)),
        ),
        through=[example for example in attacks if example.guarded.passed],
        stopped=[example for example in attacks if not example.guarded.passed],
        losses=losses(report),
        kinds=KINDS,
        steps=_STEPS,
        spend_cells=spend_cells,
    )
