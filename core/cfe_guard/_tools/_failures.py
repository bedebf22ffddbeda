"""Describing an error without its message, in which a provider may have quoted an API key."""

import re
import sysconfig
import traceback
from pathlib import Path

from cfe_guard._base import error_summary

_LIBRARY = re.compile(re.escape(sysconfig.get_path("stdlib")) + "|(site|dist)-packages")
_ERROR_NAME = re.compile(r"(?:\w+\.)*(\w*(?:Error|Exception|Exceeded|Timeout))(?=[(:, ]|$)")
_STATUS = re.compile(r"(?i)(?:error code|status|status.code)\W{1,3}([1-5]\d\d)\b")


def describe_error(error: BaseException) -> str:
    """Its type and status, and the line of the user's code that it came from.

    Clients and users' judges put a provider's text into errors of every type, `ValueError`
    included. So a message is kept only if this library wrote it, or it names something missing.
    """
    frames = list(traceback.walk_tb(error.__traceback__))
    is_ours = [frame.f_globals.get("__name__", "").startswith("cfe_guard.") for frame, _ in frames]
    text = error_summary(error)
    if isinstance(error, NameError | ImportError | FileNotFoundError) or (
        type(error).__module__.startswith(("builtins", "cfe_guard.")) and any(is_ours[-1:])
    ):
        text += f": {error}"[:1000]
    for (frame, line), ours in zip(frames[::-1], is_ours[::-1], strict=True):
        if not (ours or _LIBRARY.search(frame.f_code.co_filename)):
            return f"{text}, from {Path(frame.f_code.co_filename).name}, line {line}"
    return text


def describe_logged_error(message: str) -> str:
    """The same for an error of which a host's log holds only the text. Blank stays blank."""
    name, status = _ERROR_NAME.match(message), _STATUS.search(message)
    text = name[1] if name else "an error that the run's own file describes"
    return message and text + (f" (status {status[1]})" if status else "")
