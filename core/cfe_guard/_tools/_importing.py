"""Finding the user's own object from its name on the command line."""

import importlib
import os
import sys
from functools import reduce

from cfe_guard._base import MissingExtraError, error_summary, status_of
from cfe_guard._files import InputError
from cfe_guard._tools._plugins import require_host


def import_named(spec: str) -> object:
    """The object that `module:name` or `file.py:name` names. The working folder comes first."""
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise InputError(spec, None, "write it as module:name, such as my_judge:grade")
    folder, module_name = "", where
    if where.endswith(".py"):
        folder, module_name = os.path.split(where.removesuffix(".py"))
    for path in map(os.path.abspath, ("", folder)):
        if path not in sys.path[:2]:
            sys.path.insert(0, path)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except MissingExtraError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError):
            require_host(error.name or "")
        # An error with a status is a provider's, and may quote a key.
        cause = error_summary(error) + ("" if status_of(error) else f": {error}")
        raise InputError(where, None, f"can't be imported: {cause}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        origin = getattr(module, "__file__", where)
        raise InputError(origin or where, None, f"there is nothing named {name!r}") from None
