"""The shapes of evaluators' outputs: where the value is, and how it is read a second time."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from cfe_guard._replies import read_json
from cfe_guard._types import fields_of, with_fields


class Form:
    """The value is under `score`, or else it is the whole output."""

    passed: Any = None
    """The user's. It may be about the whole output, even one that has a `score`."""

    def value(self, output: Any) -> Any:
        fields = fields_of(output) or {}
        if "score" not in fields or isinstance(self.passed, Mapping):
            return output
        if isinstance(output, BaseModel) and self.passed is not None:
            # A scale finds the field itself, and the limits that the model declares for it.
            return fields["score"] if self._takes(fields["score"]) else output
        return fields["score"]

    def _takes(self, score: Any) -> bool:
        """Whether `passed` is a function of a bare score, and not of the model that holds it."""
        with suppress(AttributeError, TypeError):
            self.passed(score)
            return True
        return False

    def stated(self, reply: str, answer: str, value: Any) -> Any:
        """The value that the judge itself gave in a whole reply. `None` if that is in doubt."""
        return value

    def replaced(self, output: Any, value: Any, reply: str) -> Any:
        """`output` is `UNSET` if the host gave none."""
        if fields_of(output) is None or isinstance(value, BaseModel):
            return value
        return with_fields(output, value if isinstance(value, Mapping) else {"score": value})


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
