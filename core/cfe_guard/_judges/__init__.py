"""Judges of the project's own: templates, panels, pairwise comparison and budgets."""

from cfe_guard._base import BudgetExceeded
from cfe_guard._judges._budget import Budget
from cfe_guard._judges._pairwise import pairwise
from cfe_guard._judges._panel import panel
from cfe_guard._judges._templates import (
    TEMPLATES,
    is_hardened,
    template_for,
    wants_digit,
)
