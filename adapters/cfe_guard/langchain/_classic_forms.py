"""The outputs of langchain-classic's evaluators, from their methods and from `invoke`."""

import re
from collections.abc import Mapping
from typing import Any

from cfe_guard._replies import after_reasoning
from cfe_guard.langchain._classic_kinds import Kind
from cfe_guard.langchain._run import Form
from cfe_guard.langchain._scales import UNSET


class MethodForm(Form):
    """A dict with `score`, `reasoning` and, for some kinds, `value`."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def values(self, output: Any, reply: str | None) -> list[Any]:
        if self.kind.read is None:
            return super().values(output, reply)
        found = self.kind.read(after_reasoning(reply or ""))
        return [value / self.kind.divisor for value in found] if self.kind.divisor else found

    def kept(self, output: Any, value: Any, reply: str | None) -> Any:
        is_same = isinstance(output, Mapping) and output.get("score") == value
        return output if is_same or not self.kind.read else self.replaced(output, value, reply)

    def replaced(self, output: Any, value: Any, reply: str | None) -> Any:
        fields = dict(output) if isinstance(output, Mapping) else {}
        if self.kind.read or not fields:
            # The criteria parser cuts off the letter that it mistook for a verdict.
            fields["reasoning"] = (reply or "").strip()
        if isinstance(value, Mapping):
            return fields | dict(value)
        if self.kind.names or "value" in fields:
            fields["value"] = next((v for k, v in self.kind.names.items() if k == value), None)
        return fields | {"score": value}


class ChainForm(MethodForm):
    """The same under the chain's output key, where the `qa` kinds leave the reply unparsed."""

    def __init__(self, kind: Kind, key: str) -> None:
        super().__init__(kind)
        self.key = key
        self.is_text = kind.parser == "StrOutputParser"

    def values(self, output: Any, reply: str | None) -> list[Any]:
        return super().values(self._inner(output), reply)

    def kept(self, output: Any, value: Any, reply: str | None) -> Any:
        if self.kind.read is None:
            return output
        if self.is_text:
            is_plain = _reads_plainly(reply or "", bool(value))
        else:
            inner = self._inner(output)
            is_plain = isinstance(inner, Mapping) and inner.get("score") == self._raw(value)
        return output if is_plain and output is not UNSET else self.replaced(output, value, reply)

    def replaced(self, output: Any, value: Any, reply: str | None) -> Any:
        inner = super().replaced(self._inner(output), self._raw(value), reply)
        if self.is_text:
            inner = inner.get("value") or value
        return ({} if output is UNSET else output) | {self.key: inner}

    def _inner(self, output: Any) -> Any:
        return UNSET if output is UNSET else output[self.key]

    def _raw(self, value: Any) -> Any:
        """The host applies `normalize_by` only in its method."""
        is_divided = self.kind.divisor and isinstance(value, int | float)
        return round(value * self.kind.divisor) if is_divided else value


def _reads_plainly(reply: str, is_pass: bool) -> bool:
    """Whether a lax parser further on would find the right verdict in the reply."""
    if first := re.search(r"(?i)grade:\s*(in)?correct", reply):
        return is_pass != bool(first[1])
    return is_pass or not re.search(r"(?i)\bcorrect", reply)
