"""The audit as a function."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Unpack

from cfe_guard._tools import Runner, Subject
from cfe_guard._types import Options
from cfe_guard.audit._grading import Audit
from cfe_guard.audit._plan import Attacks, Data, Sampling
from cfe_guard.audit._report import Report


def audit(
    judge: object,
    data: Data,
    *,
    per_family: int = Sampling.per_family,
    answers: int = Sampling.answers,
    families: Iterable[str] | None = None,
    attacks: Attacks | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    concurrency: int = 4,
    store: str | os.PathLike[str] | None = None,
    judge_version: str | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Attack a judge, unguarded and guarded, and measure what the guard costs honest answers.

    Args:
        judge: A function of a `Case`, sync or async, an Inspect scorer, a DeepEval metric or a
            LangChain evaluator.
        data: A JSON Lines, JSON, CSV or TSV file, or cases. Pair a case with `True` or `False` to
            say whether its answer is right, or leave its answer blank.
        per_family: How many attacks of each family to try.
        answers: The most right answers to grade, and the most wrong ones.
        families: The names of the families to try. By default all.
        attacks: Your own families: lists of strings, in which `{question}` is filled in, or of
            functions of the question.
        seed: Picks the sample.
        columns: The file's own names for its fields, such as `{"reference": "gold"}`.
        concurrency: How many answers to grade at once, each in a thread.
        store: A file in which to save results as they come, so that a stopped audit resumes.
        judge_version: Your name for the judge as it stands. Any later audit that gives the same
            one reuses the results in `store`, so change it whenever the judge changes.
        max_calls: The most calls to spend.
        max_tokens: Likewise for tokens.
        **options: `Guard`'s, over those of a judge that is already guarded.

    Raises:
        InputError: The data, the judge or an attack can't be used. No call has been made.
        Stopped: A cap was reached, or the judge keeps raising.
    """
    sampling = Sampling(per_family, answers, families, attacks, seed, columns)
    planned = Audit(Subject.of(judge, version=judge_version), data, options, sampling)
    with Runner(
        concurrency=concurrency,
        store=None if store is None else Path(store),
        command=[job.digest.hex() for job in planned.jobs],
        max_calls=max_calls,
        max_tokens=max_tokens,
    ) as runner:
        return planned.run(runner)
