"""Why a saved run couldn't be read, in one line."""

from pydantic import ValidationError

from cfe_guard._tools import one_line


def describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or error.title}: {first['msg']}"
    elif isinstance(error, KeyError):
        cause = f"{error} is missing"
    else:
        cause = str(error) or type(error).__name__
    return f"can't be read as a saved run: {one_line(cause, 400)}"
