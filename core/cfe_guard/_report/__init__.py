"""What the guard found in finished runs. Nothing here calls a judge."""

from cfe_guard._report._building import build_report
from cfe_guard._report._figures import Report
from cfe_guard._report._gates import violations
from cfe_guard._report._page import to_html
from cfe_guard._report._tables import tables

__all__ = ["Report", "build_report", "tables", "to_html", "violations"]
