"""The checks, one to a file. Start at `_plans.py`, which says in what order they run."""

from cfe_guard._checks._finding import Finding, NoVerdict
from cfe_guard._checks._first_call import REJECTED, first_call
from cfe_guard._checks._no_verdict import CHECK_FAILED, check_failed
from cfe_guard._checks._plans import all_checks, most_calls, run_checks
from cfe_guard._checks._quotation_prompt import QUOTATION_NOTICE
from cfe_guard._checks._quoted_verdict import quoted_verdict
from cfe_guard._checks._review import Review
from cfe_guard._checks._unchecked import SWITCHED_OFF
