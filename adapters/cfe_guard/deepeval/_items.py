"""Metrics that grade turn by turn or item by item, where one unreadable reply costs one item."""

import re
from collections.abc import Callable
from typing import Any

from cfe_guard._base import Steps
from cfe_guard.adapter import Item
from cfe_guard.deepeval._known import row_of
from cfe_guard.deepeval._models import split
from cfe_guard.deepeval._parts import Metric
from cfe_guard.deepeval._private import around_templates
from cfe_guard.deepeval._traffic import MetricTraffic, ModelCall

_REASON = "The judge's reply on this item was unreadable."
_UNKNOWN = "(cfe-guard: nothing readable was extracted here)"
_SENTENCE_END = re.compile(r"[.!?]\s+|\n+")


class ItemByItem:
    """Gives the metric a failing reply in place of each unreadable one, so that it can total them.

    Attributes:
        is_replay: Set for a second run, in which the metric gets each reply as it really came.
        lost: The numbers of the replies that were replaced.
        graded: The numbers of the readable replies that held a verdict.
        is_spoilt: An unreadable reply served the whole test case, and so had no replacement.
    """

    def __init__(self, traffic: MetricTraffic, metric: Metric) -> None:
        self._traffic, self._against = traffic, row_of(metric).against
        self._is_native = metric.using_native_model if self._against else False
        self._outcomes: dict[object, Any] = {}
        self._statements: dict[str, int] = {}
        self.lost: list[int] = []
        self.graded: list[int] = []
        self.is_replay = self.is_spoilt = False
        if self._against:
            traffic.relay = self.exchange
            around_templates(metric, self._count_statements)

    @property
    def items(self) -> list[Item]:
        """The lost ones come first, since async replies arrive in another order in each run."""
        lost = [Item(f"reply {number}", None) for number in self.lost]
        return lost + [Item(f"reply {number}", False, points=0) for number in self.graded]

    def _count_statements(self, render: Callable[..., str], values: dict[str, Any]) -> str:
        """A passage gets a verdict for each statement, so losing it must cost as many."""
        prompt = render(**values)
        if isinstance(passage := values.get("context"), str):
            self._statements[self._traffic.frame(prompt)] = len(
                _SENTENCE_END.split(passage.strip())
            )
        return prompt

    def exchange(self, asked: ModelCall) -> Steps[Any]:
        if self.is_replay:
            if asked.key not in self._outcomes:
                return (yield from self._traffic.exchange(asked))
            if isinstance(outcome := self._outcomes[asked.key], Exception):
                raise outcome
            return (split(outcome)[0], 0.0) if self._is_native else outcome
        if _UNKNOWN in asked.prompt and (failing := self._failing(asked, 0.0)):
            return failing
        try:
            outcome = yield from self._traffic.exchange(asked)
        except Exception as error:
            outcome = error
        self._outcomes[asked.key] = outcome
        if asked.key in self._traffic.unread:
            if failing := self._failing(asked, split(outcome)[1] or 0.0):
                self.lost.append(len(self._outcomes))
                return failing
            self.is_spoilt = True
        elif asked.schema and asked.schema.model_fields.keys() & {"verdict", "verdicts", "score"}:
            self.graded.append(len(self._outcomes))
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _failing(self, asked: ModelCall, cost: float) -> Any:
        """The reply that goes against the answer, or `None` if this step has none."""
        if asked.schema is None:
            return None
        verdict = {"verdict": self._against, "reason": _REASON, "statement": _REASON}
        count = asked.items or self._statements.get(asked.prompt, 1)
        fields = verdict | {"score": 0, "verdicts": [verdict] * count}
        # The step that would grade what was extracted then fails too.
        fields |= {"claims": [_UNKNOWN], "truths": [_UNKNOWN]}
        fields["qa_pairs"] = [{"question": _UNKNOWN, "response": _UNKNOWN}]
        if not (wanted := asked.schema.model_fields.keys()) <= fields.keys():
            return None
        said = asked.schema(**{name: fields[name] for name in wanted})
        return (said, cost) if self._is_native else said
