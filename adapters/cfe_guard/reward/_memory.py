"""Work that is done once for equal inputs, even when threads or tasks ask at the same time."""

import asyncio
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any

from cfe_guard._base import Effect, Steps

_SIZE = 4096


class Memory:
    """Keeps the values that were used last, so that a long run doesn't grow."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, Future[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory, ()  # A lock can't be pickled, so a copy starts empty.

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def forget(self, key: str) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def once(
        self, keys: Collection[str], compute: Callable[[list[str]], Steps[list[Any]]]
    ) -> Steps[dict[str, Any]]:
        """The value of each key. None may repeat. `compute` gets those that are new."""
        with self._lock:
            new = [key for key in keys if key not in self._entries]
            futures = {key: self._entries.pop(key, Future()) for key in keys}
            self._entries.update(futures)
            while len(self._entries) > _SIZE:
                self._entries.popitem(last=False)
            for key in new:  # A running future can't be cancelled by a task that waits for it.
                futures[key].set_running_or_notify_cancel()
        try:
            values = dict(zip(new, (yield from compute(new)) if new else [], strict=True))
        except BaseException:
            for key in new:
                self.forget(key)
                futures[key].set_result(None)
            raise
        for key, value in values.items():
            futures[key].set_result(value)
        for key, future in futures.items():
            if not future.done():
                yield Effect(Future.result, asyncio.wrap_future, (future,))
            # If the caller that had started on it failed, this one takes over.
            values[key] = future.result() or (yield from self.once([key], compute))[key]
        return values
