"""A real judge with no account: a Hugging Face model, run in this process. See `docs/local.md`."""

from cfe_guard._base import needs_extra

with needs_extra("local"):
    from cfe_guard.local._judge import LocalJudge
    from cfe_guard.local._model import LocalModel

__all__ = ["LocalJudge", "LocalModel"]
