"""A cap on model calls or tokens, shared by every thread and task of a run."""

import threading
from typing import Any

from cfe_guard._base import BudgetExceeded


class Budget:
    """Call `reserve` before each call, or each job of several calls, and `spend` after it.

    A pickled copy carries on from the same counts, on its own.

    Attributes:
        calls: Calls let through so far.
        tokens: Tokens spent so far, sent and received.
    """

    def __init__(self, max_calls: int | None = None, max_tokens: int | None = None) -> None:
        for name, cap in (("max_calls", max_calls), ("max_tokens", max_tokens)):
            if cap is not None and (type(cap) is not int or cap < 0):
                raise ValueError(f"{name} must be a whole number of at least 0, not {cap!r}")
        self.max_calls, self.max_tokens = max_calls, max_tokens
        self.calls = self.tokens = self._held = 0
        self._lock = threading.Lock()

    def reserve(self, expected: int = 0, calls: int = 1) -> None:
        """Count some calls, or raise `BudgetExceeded`.

        Args:
            expected: Tokens to hold until `spend`. Without it, any number of concurrent calls
                can start before the first of them is paid for.
            calls: The most that the work may make.
        """
        with self._lock:
            for unit, cap, used, needed in (
                ("calls", self.max_calls, self.calls, calls),
                ("tokens", self.max_tokens, self.tokens + self._held, max(expected, 1)),
            ):
                if cap is not None and used + needed > cap:
                    raise BudgetExceeded(
                        f"{used:,} of the {cap:,} {unit} allowed are spent or under way "
                        f"(max_{unit}), and the next step may need {needed:,}."
                    )
            self.calls += calls
            self._held += expected

    def spend(self, tokens: int, expected: int = 0, unused_calls: int = 0) -> None:
        """Record what the work cost, and release what was reserved for it."""
        with self._lock:
            self.calls -= unused_calls
            self.tokens += tokens
            self._held -= expected

    def __reduce__(self) -> tuple[Any, ...]:
        counts = {"calls": self.calls, "tokens": self.tokens}
        return type(self), (self.max_calls, self.max_tokens), counts
