"""What the adapters share: their options, their evaluators' plumbing, and a rerun's changes."""

from cfe_guard._hosting._changes import Changes
from cfe_guard._hosting._evaluators import Asker, OnLoop, SteppedEvaluator
from cfe_guard._hosting._setup import Setup, report_gap

__all__ = ["Asker", "Changes", "OnLoop", "Setup", "SteppedEvaluator", "report_gap"]
