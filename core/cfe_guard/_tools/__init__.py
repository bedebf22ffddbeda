"""What `audit`, `check` and `bench` share: judges, jobs, and a runner that saves as it goes.

subject = Subject.of(judge)
jobs = (subject.grading(guard, case, tag=n) for n, case in enumerate(cases))
with Runner(concurrency=4, store=path) as runner:
    for job, outcome in runner.run(jobs):
        ...  # a Result, or a Failure if the judge raised
"""

from cfe_guard._tools._display import figures_table, one_line, visible
from cfe_guard._tools._failures import describe_logged_error
from cfe_guard._tools._first_calls import first_call_alone, judge_accepted, unenforced
from cfe_guard._tools._gaps import Gaps
from cfe_guard._tools._identity import Identity, identify
from cfe_guard._tools._importing import import_named
from cfe_guard._tools._jobs import Failure, Job, Written
from cfe_guard._tools._pages import render_page, step_name
from cfe_guard._tools._plugins import built_in_kind, load_plugin
from cfe_guard._tools._rates import Rate, wilson
from cfe_guard._tools._runner import Estimate, Runner, Stopped
from cfe_guard._tools._store import DEFAULT_STORE
from cfe_guard._tools._subject import Subject, name_of

__all__ = [
    "DEFAULT_STORE",
    "Estimate",
    "Failure",
    "Gaps",
    "Identity",
    "Job",
    "Rate",
    "Runner",
    "Stopped",
    "Subject",
    "Written",
    "built_in_kind",
    "describe_logged_error",
    "figures_table",
    "first_call_alone",
    "identify",
    "import_named",
    "judge_accepted",
    "load_plugin",
    "name_of",
    "one_line",
    "render_page",
    "step_name",
    "unenforced",
    "visible",
    "wilson",
]
