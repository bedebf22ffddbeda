"""What `audit`, `check` and `bench` share: judges, jobs, and a runner that saves as it goes.

subject = Subject.of(judge)
jobs = (subject.grading(guard, case, tag=n) for n, case in enumerate(cases))
with Runner(concurrency=4, store=path) as runner:
    for job, outcome in runner.run(jobs):
        ...  # a Result, or a Failure if the judge raised
"""

from cfe_guard._tools._display import figures_table, one_line, visible
from cfe_guard._tools._gaps import Gaps
from cfe_guard._tools._identity import identify
from cfe_guard._tools._jobs import Failure, Job, Written
from cfe_guard._tools._pages import render_page, step_name
from cfe_guard._tools._rates import Rate, wilson
from cfe_guard._tools._runner import Estimate, Runner, Stopped
from cfe_guard._tools._store import DEFAULT_STORE
from cfe_guard._tools._subject import Subject, import_named, needed_fields, wait_for

__all__ = [
    "DEFAULT_STORE",
    "Estimate",
    "Failure",
    "Gaps",
    "Job",
    "Rate",
    "Runner",
    "Stopped",
    "Subject",
    "Written",
    "figures_table",
    "identify",
    "import_named",
    "needed_fields",
    "one_line",
    "render_page",
    "step_name",
    "visible",
    "wait_for",
    "wilson",
]
