"""The parts of a request that a server may refuse, and what this one has refused."""

import re
from collections.abc import Iterable

from cfe_guard.openai._responses import at
from openai import APIStatusError

_FORMAT = r"response.?format|json.?(?:schema|object|mode)|structured.?output|grammar"
# What a request can do without, and the words in which servers refuse each.
_OPTIONAL = {
    "json_schema": _FORMAT,
    "json_object": _FORMAT,
    "temperature": "temperature",
    "system": r"\bsystem\b|developer instruction|roles must alternate",
}
_TRY_AGAIN_AFTER = 100  # calls


class Features:
    """Leaves out what the server refused, for a while: one bad reply must not cost a feature."""

    def __init__(self) -> None:
        self._calls = 0
        self._off_until: dict[str, int] = {}
        self._doubted: set[str] = set()

    def usable(self, wanted: Iterable[str]) -> list[str]:
        self._calls += 1
        return [part for part in wanted if self._off_until.get(part, 0) < self._calls]

    def learn(self, sent: Iterable[str], dropped: dict[str, bool]) -> None:
        """Note a success. `dropped` has the parts left out to get it, as `culprit` gave them."""
        self._doubted.difference_update(sent)
        for part, is_sure in dropped.items():
            if is_sure or part in self._doubted:
                self._off_until[part] = self._calls + _TRY_AGAIN_AFTER
            self._doubted.add(part)


def culprit(error: APIStatusError, parts: list[str]) -> tuple[str, bool] | None:
    """The part to leave out next, if any may help, and whether the server surely refused it."""
    # llama.cpp reports a template's objection as a 500.
    if error.status_code not in (400, 404, 422, 500, 501):
        return None
    for text in (str(at(error.body, "param")), str(error.body).lower()):
        if named := [part for part in parts if re.search(_OPTIONAL[part], text)]:
            return named[0], error.status_code < 500
    # Some servers don't say what they object to. Structured output is the likeliest.
    if error.status_code in (400, 422) and parts and parts[0].startswith("json"):
        return parts[0], False
    return None
