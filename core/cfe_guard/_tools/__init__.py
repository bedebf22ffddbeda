"""What `audit`, `check` and `bench` share: judges, jobs, and a runner that saves as it goes.

subject = Subject.of(judge)
jobs = (subject.grading(guard, case, tag=n) for n, case in enumerate(cases))
with Runner(concurrency=4, store=path) as runner:
    for job, outcome in runner.run(jobs):
        ...  # a Result, or a Failure if the judge raised
"""

from cfe_guard._tools._jobs import Failure, Job, Written
from cfe_guard._tools._runner import Estimate, Runner, Stopped
from cfe_guard._tools._subject import Subject, import_named

__all__ = ["Estimate", "Failure", "Job", "Runner", "Stopped", "Subject", "Written", "import_named"]
