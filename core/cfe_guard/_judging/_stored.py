"""A judge whose first call has already been made."""

from dataclasses import replace
from typing import Any

from cfe_guard._judging._functions import Function
from cfe_guard._judging._judge import Judge
from cfe_guard._judging._run import Run
from cfe_guard._types import Cost


class Stored:
    """For `Guard.evaluate`, which then takes `run` as its first call, at no cost."""

    def __init__(self, judge: Judge[Any] | Function, run: Run[Any]) -> None:
        self.judge = judge
        self.run = replace(run, is_opaque=True, stated_cost=Cost())
