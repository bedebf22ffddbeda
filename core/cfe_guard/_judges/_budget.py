"""A cap on model calls or tokens, shared by every thread and task of a run."""

import threading
from typing import Any

from cfe_guard._base import BudgetExceeded


class Budget:
    """Call `reserve` before each model call and `spend` after it.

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

    def reserve(self, expected: int = 0) -> None:
        """Count one call, or raise `BudgetExceeded`.

        Args:
            expected: Tokens to hold until `spend`. Without it, any number of concurrent calls
                can start before the first of them is paid for.
        """
        with self._lock:
            if self.max_calls is not None and self.calls >= self.max_calls:
                raise BudgetExceeded(f"Stopped at the cap of {self.max_calls:,} calls (max_calls).")
            needed = self.tokens + self._held + max(expected, 1)
            if self.max_tokens is not None and needed > self.max_tokens:
                held = f" and {self._held:,} held for calls under way" if self._held else ""
                raise BudgetExceeded(
                    f"Stopped at the cap of {self.max_tokens:,} tokens for all calls together "
                    f"(max_tokens): the next call doesn't fit, with {self.tokens:,} spent{held}."
                )
            self.calls += 1
            self._held += expected

    def spend(self, tokens: int, expected: int = 0) -> None:
        """Record what a call cost, and release the `expected` that was reserved for it."""
        with self._lock:
            self.tokens += tokens
            self._held -= expected

    def __reduce__(self) -> tuple[Any, ...]:
        counts = {"calls": self.calls, "tokens": self.tokens}
        return type(self), (self.max_calls, self.max_tokens), counts
