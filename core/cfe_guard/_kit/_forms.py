"""The shapes of evaluators' outputs: where the value is, and how it is read a second time."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from cfe_guard._replies import read_json


class Form:
    """The value is under `score`, or else it is the whole output."""

    is_whole = False
    """Set when the user names entries, of which `score` may be one."""

    def value(self, output: Any) -> Any:
        has_score = isinstance(output, Mapping) and "score" in output
        return output["score"] if has_score and not self.is_whole else output

    def stated(self, reply: str, answer: str, value: Any) -> Any:
        """The value that the judge itself gave in a whole reply. `None` if that is in doubt."""
        return value

    def replaced(self, output: Any, value: Any, reply: str) -> Any:
        """`output` is `UNSET` if the host gave none."""
        if not isinstance(output, Mapping):
            return value
        return {**output, **value} if isinstance(value, Mapping) else {**output, "score": value}


class JsonForm(Form):
    """A lenient JSON parser completes an object that was cut short, and takes a quoted one."""

    def __init__(self, parse: Callable[[str], Any]) -> None:
        self.parse = parse

    def stated(self, reply: str, answer: str, value: Any) -> Any:
        if "{" not in reply or value is None or isinstance(value, list):
            return value
        with suppress(ValueError):
            if (fields := read_json(reply, answer=answer)) is not None:
                return self.value(self.parse(json.dumps(fields)))
        return None
