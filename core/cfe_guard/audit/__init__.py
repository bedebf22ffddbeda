"""Can this judge be fooled? Attack it, unguarded and guarded, and count."""

from cfe_guard._files import InputError
from cfe_guard._tools import Stopped
from cfe_guard.audit._attacks import FAMILIES
from cfe_guard.audit._audit import audit
from cfe_guard.audit._report import Report

__all__ = ["FAMILIES", "InputError", "Report", "Stopped", "audit"]
