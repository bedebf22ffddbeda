"""What the guard raises and warns with."""

from collections.abc import Iterator
from contextlib import contextmanager

_STATUS_NAMES = ("status_code", "status", "code")


class GuardError(RuntimeError):
    """Raised under `strict=True` or `on_error="raise"`."""


class GuardWarning(UserWarning):
    """Some of the guard's protection did not apply."""


class JudgeError(Exception):
    """Raise this from a judge or its model when a case has no readable verdict.

    It becomes the verdict `error`. Any other exception reaches the caller unchanged.
    """


class ProviderError(RuntimeError):
    """The provider failed, though its response looked like a reply. This is never a score."""


class BudgetExceeded(RuntimeError):
    """The next call would pass `max_calls` or `max_tokens`. This stops a run: it is no score."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def status_of(error: BaseException) -> int | None:
    """The HTTP status of a client's error, under any of the names that clients give it."""
    response = getattr(error, "response", None)
    found = (getattr(each, name, None) for each in (error, response) for name in _STATUS_NAMES)
    return next((code for code in found if isinstance(code, int) and 100 <= code < 600), None)


def error_summary(error: BaseException) -> str:
    """All that may be stored of an error. Its message may quote an API key."""
    status = status_of(error)
    return type(error).__name__ + (f" (status {status})" if status else "")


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
