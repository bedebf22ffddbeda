"""A report as one page, with no script and no other file."""

from pathlib import Path

from cfe_guard._tools import render_page
from cfe_guard.audit._report import Report, as_flags
from cfe_guard.audit._tables import KINDS, losses, spend_cells


def as_page(report: Report) -> str:
    attacks = sorted(report.successful_attacks, key=lambda example: example.family or "")
    return render_page(
        Path(__file__).with_name("templates") / "report.html",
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
        spend_cells=spend_cells,
    )
