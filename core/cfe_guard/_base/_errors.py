"""What the guard raises and warns with."""

from collections.abc import Iterator
from contextlib import contextmanager


class GuardError(RuntimeError):
    """Raised under `strict=True` or `on_error="raise"`."""


class GuardWarning(UserWarning):
    """Some of the guard's protection did not apply."""


class JudgeError(Exception):
    """Raise this from a judge or its model when a case has no readable verdict.

    It becomes the verdict `error`. Any other exception reaches the caller unchanged.
    """


class BudgetExceeded(RuntimeError):
    """The next call would pass `max_calls` or `max_tokens`. This stops a run: it is no score."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of a host into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the '{extra}' extra ({error.name} is missing): "
            f"pip install 'cfe-guard[{extra}]'",
            name=error.name,
        ) from error
