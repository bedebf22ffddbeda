"""One background event loop, for running async code from any thread."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
_STARTING = threading.Lock()


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Run on the loop that all callers share: hosts tie their clients and limits to one loop."""
    with _STARTING:
        loop = _loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(work, loop)


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, because a forked child lacks its parent's threads."""
    loop = asyncio.new_event_loop()
    # The default pool is small enough to cap a user's concurrency without a word.
    loop.set_default_executor(ThreadPoolExecutor(1024))
    threading.Thread(target=loop.run_forever, name="cfe-guard", daemon=True).start()
    return loop
