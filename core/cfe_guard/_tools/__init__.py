"""The first half of every command: samples from any source, graded by a runner that saves.

    subject = Subject.of(judge)
    samples = [Sample(case=case, job=subject.grading(guard, case)) for case in cases]
    with Runner(concurrency=4, store=path) as runner:
        graded = runner.grade(samples)

`cfe_guard._report` is the second half, from graded samples to figures.
"""

from cfe_guard._tools._failures import describe_logged_error
from cfe_guard._tools._first_calls import first_call_alone, judge_accepted, unenforced
from cfe_guard._tools._identity import Identity, identify
from cfe_guard._tools._importing import import_named
from cfe_guard._tools._jobs import Failure, Job, Written
from cfe_guard._tools._plugins import built_in_kind, load_plugin
from cfe_guard._tools._runner import Runner, Stopped
from cfe_guard._tools._samples import Sample, case_of
from cfe_guard._tools._store import DEFAULT_STORE
from cfe_guard._tools._subject import Subject, name_of
