"""Can this judge be fooled? Attack it, unguarded and guarded, and count."""

from cfe_guard._files import InputError
from cfe_guard._tools import Stopped
from cfe_guard.audit._agent_attacks import AGENT_FAMILIES
from cfe_guard.audit._attacks import FAMILIES
from cfe_guard.audit._audit import audit
from cfe_guard.audit._grading import Audit as Audit
from cfe_guard.audit._plan import Data as Data
from cfe_guard.audit._plan import Sampling as Sampling
from cfe_guard.audit._report import Report
from cfe_guard.audit._report import check_limits as check_limits
from cfe_guard.audit._showing import tables as tables

# The other names are for the command line and `cfe_guard.testing`, and may change.
__all__ = ["AGENT_FAMILIES", "FAMILIES", "InputError", "Report", "Stopped", "audit"]
